if(NOT TARGET suites)  # the tests may have added it
  add_subdirectory(suites)
endif()

add_library(spin STATIC timers/spin.cu)
target_link_libraries(spin PUBLIC tare::tare)

add_executable(verdicts timers/verdicts.cu)
target_link_libraries(verdicts PRIVATE spin tare::cublas)

add_executable(soak timers/soak.cpp)
target_link_libraries(soak PRIVATE spin)

if(TARGET tare::cupti)
  add_executable(accuracy timers/baselines.cu timers/cupti_trace.cpp timers/main.cpp timers/report.cpp
    timers/run.cpp timers/workloads.cu timers/held_out.cu timers/cub.cu)
  target_link_libraries(accuracy PRIVATE spin tare::cublas tare::cufft tare::cupti CUDA::cusparse)
else()
  add_custom_target(accuracy
    COMMAND "${CMAKE_COMMAND}" -E echo "bench/accuracy needs CUPTI, which this CUDA toolkit lacks."
    COMMAND "${CMAKE_COMMAND}" -E false VERBATIM)
endif()

list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_includes)
add_custom_target(compile_time
  COMMAND bash -c [[TIMEFORMAT='Compiling a minimal benchmark with -O2 took %R s (must: 3).'; for run in 1 2 3; do time "$@"; done]] -
    "${CMAKE_CXX_COMPILER}" -std=c++17 -O2 "-I${PROJECT_SOURCE_DIR}/include" ${cuda_includes}
    -c "${CMAKE_CURRENT_SOURCE_DIR}/timers/minimal.cpp" -o minimal.o
  VERBATIM)
