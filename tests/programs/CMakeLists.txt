# check.py runs `tare-report` and the real tracing library on program.cpp, whose CUPTI is cupti.cpp.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT TARGET tare_trace)
  message(WARNING "The tests of the tracing library need Python 3.10, CUPTI and NVTX, and are left out.")
  return()
endif()

add_library(scripted_cupti SHARED cupti.cpp)
target_link_libraries(scripted_cupti PUBLIC CUDA::toolkit Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(scripted_cupti SYSTEM PUBLIC "${TARE_CUPTI_INCLUDE_DIR}" "${TARE_NVTX_INCLUDE_DIR}")
target_compile_options(scripted_cupti PRIVATE -O1)
set_target_properties(scripted_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)

add_executable(scripted_program program.cpp)
target_link_libraries(scripted_program PRIVATE scripted_cupti)
add_dependencies(scripted_program tare_trace)

add_test(NAME programs COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
  $<TARGET_FILE:tare_trace> $<TARGET_FILE:scripted_program>)
# A user's path to the real CUPTI would win over the program's own path to the scripted one.
set_tests_properties(programs PROPERTIES ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=unset:)
