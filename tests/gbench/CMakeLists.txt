# check.py runs the benchmarks of rows.cpp and reads what they write: against the runtime double,
# and on a real card.
find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(WARNING "There is no Python 3, so the Google Benchmark adapter's tests are left out.")
  return()
endif()

add_executable(gbench_simulated crashes.cpp namesakes.cpp rows.cpp sweeps.cpp)
target_link_libraries(gbench_simulated PRIVATE double_adapter)

add_executable(gbench_gpu crashes.cpp rows.cpp sweeps.cpp ../gpu/workloads.cu)
target_include_directories(gbench_gpu PRIVATE ..)
target_compile_definitions(gbench_gpu PRIVATE WITH_LIBRARIES)
target_link_libraries(gbench_gpu PRIVATE tare::compiled tare::gbench tare::cublas tare::cufft)
if(TARGET tare::cupti)
  target_link_libraries(gbench_gpu PRIVATE tare::cupti)
endif()
set_target_properties(gbench_gpu PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # one lint of rows.cpp is enough
set_target_properties(gbench_simulated gbench_gpu PROPERTIES UNITY_BUILD ON)

set(check "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py" ${PROJECT_VERSION})
foreach(part AnyCard Flags Failures Formats Registration)
  add_test(NAME gbench.simulated.${part} COMMAND ${check} $<TARGET_FILE:gbench_simulated> ${part})
endforeach()
add_gpu_test(gbench.gpu ${check} $<TARGET_FILE:gbench_gpu> AnyCard RealCard)

set(check_sweeps "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check_sweeps.py" ${PROJECT_VERSION})
add_test(NAME gbench.simulated.Sweeps COMMAND ${check_sweeps} $<TARGET_FILE:gbench_simulated>)
add_gpu_test(gbench.gpu.sweeps ${check_sweeps} $<TARGET_FILE:gbench_gpu> AnyCard)

set(check_clusters "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check_clusters.py" ${PROJECT_VERSION})
add_test(NAME gbench.simulated.Clusters COMMAND ${check_clusters} $<TARGET_FILE:gbench_simulated>)
add_gpu_test(gbench.gpu.clusters ${check_clusters} $<TARGET_FILE:gbench_gpu> AnyCard)

set(check_crashes "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check_crashes.py" ${PROJECT_VERSION})
add_test(NAME gbench.simulated.Crashes COMMAND ${check_crashes} $<TARGET_FILE:gbench_simulated>)
add_gpu_test(gbench.gpu.crashes ${check_crashes} $<TARGET_FILE:gbench_gpu> AnyCard)

add_test(NAME gbench.simulated.Namesakes COMMAND "${Python3_EXECUTABLE}" -B
  "${CMAKE_CURRENT_SOURCE_DIR}/check_namesakes.py" ${PROJECT_VERSION} $<TARGET_FILE:gbench_simulated>)

add_test(NAME gbench.example_lists_its_rows COMMAND google_benchmark --benchmark_list_tests)
set_tests_properties(gbench.example_lists_its_rows PROPERTIES
  ENVIRONMENT CUDA_VISIBLE_DEVICES= PASS_REGULAR_EXPRESSION "saxpy/1048576")

add_test(NAME gbench.lists_the_largest_sweep
  COMMAND gbench_gpu --benchmark_list_tests --tare_axis=j=1:100000 --benchmark_filter=j:100000/)
set_tests_properties(gbench.lists_the_largest_sweep PROPERTIES PASS_REGULAR_EXPRESSION "^late/j:100000/")
