add_subdirectory(../../bench/suites suites)

add_executable(suites_host_tests elements.cpp references.cpp requests.cpp shapes.cpp)
target_compile_definitions(suites_host_tests PRIVATE LOGS="${CMAKE_CURRENT_SOURCE_DIR}/logs/")
target_link_libraries(suites_host_tests PRIVATE suites_host test_main runtime_double)
foreach(file elements references requests shapes)
  add_test(NAME suites.${file} COMMAND suites_host_tests --filenames-as-tags "[#${file}]")
endforeach()
add_test(NAME suites.command_line
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/command-line" $<TARGET_FILE:suites>)

add_executable(suites_gpu_tests helpers.cpp ../gpu/workloads.cu ../../bench/suites/kernels.cu)
target_link_libraries(suites_gpu_tests PRIVATE suites_host test_main tare::compiled tare::cublas tare::cufft)
add_gpu_test(gpu.helpers $<TARGET_FILE:suites_gpu_tests>)
# A wrong output fails its row, and so the program.
add_gpu_test(gpu.suites $<TARGET_FILE:suites> --full --gemm=48x80x112x3 --fft=16x32:3,15
  --tare_samples=2)
foreach(part checks tuning)
  add_gpu_test(gpu.workloads.${part} bash "${CMAKE_CURRENT_SOURCE_DIR}/workloads" $<TARGET_FILE:suites> ${part})
endforeach()
share_the_card(gpu.suites gpu.workloads.checks)
