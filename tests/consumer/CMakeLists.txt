# A user's project, which gets tare in the way that WAY names. .ci/packaging builds it.
cmake_minimum_required(VERSION 3.25)
set(LANGUAGE CXX CACHE STRING "The project's only language")
project(consumer LANGUAGES ${LANGUAGE})

if(WAY STREQUAL "package")
  find_package(tare 0.1 REQUIRED COMPONENTS cublas ${ALSO})
elseif(WAY STREQUAL "subdirectory")
  add_subdirectory("${FROM}" tare)
else()
  include(FetchContent)
  FetchContent_Declare(tare GIT_REPOSITORY "file://${FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(tare)
endif()

add_executable(consumer "${SOURCE}")
target_link_libraries(consumer PRIVATE tare::tare tare::cublas ${LINK})
