add_executable(kernel_checks main.cpp problem.cu
  cub_sums.cu elementwise.cu matrices.cu rows.cu signals.cu
  held_out_matrices.cu held_out_sequences.cu held_out_training.cu)
target_link_libraries(kernel_checks PRIVATE tare::compiled tare::cublas tare::cufft)
