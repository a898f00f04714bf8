# A project that takes the steps in STEPS, in which it gets tare and Google Benchmark and links them.
# Steps in parentheses run in a subdirectory. .ci/packaging reads its link commands.
cmake_minimum_required(VERSION 3.25)
project(copies LANGUAGES ${LANGUAGE})
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

function(program library)
  string(RANDOM name)
  add_executable(${name} "${SOURCE}")
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

separate_arguments(steps UNIX_COMMAND "${STEPS}")
set_property(GLOBAL PROPERTY steps ${steps})
include(steps/CMakeLists.txt)
