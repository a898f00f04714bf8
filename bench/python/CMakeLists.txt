cmake_minimum_required(VERSION 3.25)
project(tare_python LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
add_subdirectory(library EXCLUDE_FROM_ALL)  # links to the C++ library, so that an sdist has it

nanobind_build_library(nanobind-static AS_SYSINCLUDE)
add_library(bindings INTERFACE)
target_link_libraries(bindings INTERFACE nanobind-static)
target_compile_options(bindings INTERFACE -Os -Wall -Wextra -Wshadow -Wconversion)
target_compile_definitions(bindings INTERFACE TARE_COMPILED)

add_library(job OBJECT source/job.cpp source/operands.cpp source/returned.cpp)
add_library(engine OBJECT source/engine.cpp source/results.cpp)
foreach(part job engine)
  target_link_libraries(${part} PRIVATE bindings tare::tare)
endforeach()

# A CUPTI that is loaded already is used; then PyTorch's, from pip; then the toolkit's.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_cupti/lib")
if(TARGET tare::cupti)
  get_filename_component(toolkits "${TARE_CUPTI_LIBRARY}" DIRECTORY)
  list(APPEND CMAKE_INSTALL_RPATH "${toolkits}")
endif()

# Each has a CUDA runtime of its own, which it hides from the frameworks'.
function(add_module name)
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS ${ARGN} $<TARGET_OBJECTS:job>)
  target_link_libraries(${name} PRIVATE bindings tare::compiled)
  target_link_options(${name} PRIVATE -Wl,--exclude-libs,libcudart_static.a)
  install(TARGETS ${name} LIBRARY DESTINATION tare)
endfunction()

add_module(_engine $<TARGET_OBJECTS:engine>)
nanobind_add_stub(stub MODULE _engine OUTPUT _engine.pyi PYTHON_PATH $<TARGET_FILE_DIR:_engine>
  DEPENDS _engine)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/_engine.pyi" DESTINATION tare)

# A module apart, so that only `explain` needs CUPTI in order to load.
if(TARGET tare::cupti)
  add_module(_cupti source/cupti.cpp)
  target_link_libraries(_cupti PRIVATE tare::cupti)
endif()

option(TARE_PYTHON_TESTS "Also build the engine over the runtime double, for pytest" OFF)
if(TARE_PYTHON_TESTS)
  add_subdirectory(tests/simulated)
endif()
