# Defines the target tare_catch2: an installed Catch2 (v3 or v2.13) if there is one, or else the
# single header of a pinned v2.13.
add_library(tare_catch2 INTERFACE)

find_package(Catch2 QUIET)
if(Catch2_FOUND AND Catch2_VERSION VERSION_GREATER_EQUAL 2.13.5)
  message(STATUS "Catch2 ${Catch2_VERSION}: ${Catch2_DIR}")
  target_link_libraries(tare_catch2 INTERFACE Catch2::Catch2)
  if(Catch2_VERSION VERSION_LESS 3)
    target_compile_definitions(tare_catch2 INTERFACE TARE_CATCH2_V2)
  endif()
  return()
endif()

tare_download("Catch2 v3 or v2.13 (catch2)"
  https://github.com/catchorg/Catch2/releases/download/v2.13.10/catch.hpp
  3725c0f0a75f376a5005dde31ead0feb8f7da7507644c201b814443de8355170
  "${PROJECT_BINARY_DIR}/downloads/catch2/catch.hpp")
target_include_directories(tare_catch2 SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/downloads")
target_compile_definitions(tare_catch2 INTERFACE TARE_CATCH2_V2)
