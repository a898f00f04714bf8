# These run as several processes. On a card, they all share it.
if(NOT TARGET MPI::MPI_CXX OR NOT MPIEXEC_EXECUTABLE)
  message(WARNING "There is no MPI, so the tests of tare::mpi are left out.")
  return()
endif()

set(open_mpi "${CMAKE_COMMAND}" -E env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
  ASAN_OPTIONS=detect_leaks=0)  # MPI keeps memory until the end
set(ranks ${open_mpi} "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG})

target_sources(simulated_tests PRIVATE contract.cpp simulated.cpp)
target_link_libraries(simulated_tests PRIVATE MPI::MPI_CXX)
add_test(NAME simulated.ranks COMMAND ${ranks} 4 $<TARGET_FILE:simulated_tests> "[ranks]")
add_test(NAME simulated.absent_rank COMMAND ${ranks} 4 $<TARGET_FILE:simulated_tests> "[absent_rank]")
set_tests_properties(simulated.ranks simulated.absent_rank PROPERTIES PROCESSORS 4 COST 100)  # so, first

if(NOT TARGET nccl)
  return()
endif()
target_sources(gpu_tests PRIVATE contract.cpp nccl.cpp)
target_link_libraries(gpu_tests PRIVATE MPI::MPI_CXX)
add_gpu_test(gpu.two_ranks ${ranks} 2 $<TARGET_FILE:gpu_tests> "[ranks],[nccl]~[late_rank]")
share_the_card(gpu.two_ranks)
add_gpu_test(gpu.four_ranks ${ranks} 4 $<TARGET_FILE:gpu_tests> "[late_rank]")

add_subdirectory(../../bench/collectives collectives)
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  set(check "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_suite.py")
  add_test(NAME collectives.flags COMMAND ${check} flags ${ranks} 2 $<TARGET_FILE:collectives>)
  add_gpu_test(collectives.gpu ${check} rows ${ranks} 2 $<TARGET_FILE:collectives>)
  share_the_card(collectives.gpu)
endif()
