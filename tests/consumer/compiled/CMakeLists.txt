# A project whose program links tare::compiled and opens a plug-in, and which exports a library that
# links tare::tare. It gets tare from the source tree that FROM names, or else from a package.
cmake_minimum_required(VERSION 3.25)
project(compiled LANGUAGES ${LANGUAGE})
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)

if(FROM)
  add_subdirectory("${FROM}" tare)
endif()
add_subdirectory(plugin)
if(NOT FROM)
  find_package(tare REQUIRED COMPONENTS compiled)
  find_package(tare REQUIRED)
  add_library(exported INTERFACE)
  target_link_libraries(exported INTERFACE tare::tare)
  install(TARGETS exported EXPORT exported)
  install(EXPORT exported DESTINATION share)
endif()

add_executable(program EXCLUDE_FROM_ALL program.cpp)
set_source_files_properties(program.cpp PROPERTIES LANGUAGE ${LANGUAGE})
target_link_libraries(program PRIVATE tare::compiled tare::gbench)
add_dependencies(program plugin)
