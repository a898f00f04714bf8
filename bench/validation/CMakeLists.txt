# Each check of bench/validate that has a program to build is a target of the same name.
set(tests "${PROJECT_SOURCE_DIR}/tests")
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # a static library need not wait for those that it links
set(left_out "${CMAKE_CURRENT_BINARY_DIR}/left-out")
file(REMOVE_RECURSE "${left_out}")

# bench/validate skips the check, and gives this reason.
function(leave_out check reason)
  add_custom_target(${check})
  file(WRITE "${left_out}/${check}" "${reason}")
endfunction()

add_library(test_workloads STATIC "${tests}/gpu/workloads.cu")
target_include_directories(test_workloads PUBLIC "${tests}")
target_link_libraries(test_workloads PUBLIC tare::compiled)

add_executable(check_card card.cpp)  # bench/run --check
target_link_libraries(check_card PRIVATE test_workloads $<TARGET_NAME_IF_EXISTS:tare::cupti>)

if(NOT TARE_BUILD_BENCH)  # the tests run only the program above
  return()
endif()

add_executable(checks checks/main.cpp checks/problem.cu
  checks/cub_sums.cu checks/elementwise.cu checks/matrices.cu checks/rows.cu checks/signals.cu
  checks/held_out_matrices.cu checks/held_out_sequences.cu checks/held_out_training.cu)
target_link_libraries(checks PRIVATE tare::compiled tare::cublas tare::cufft)

if(TARGET tare::cupti)
  add_executable(explain explain/main.cpp explain/cases.cu explain/costs.cpp
    explain/held_out.cpp explain/held_out_kernels.cu explain/held_out_libraries.cpp explain/cub_calls.cu)
  target_link_libraries(explain PRIVATE test_workloads tare::cublas tare::cufft tare::cupti)
else()
  leave_out(explain "no CUPTI")
endif()

add_library(workloads STATIC workloads/reference.cu workloads/varied.cu workloads/assorted.cu
  workloads/cub.cu workloads/held_out.cu)
target_link_libraries(workloads PUBLIC test_workloads tare::cublas tare::cufft CUDA::cusparse)

if(TARGET tare::cupti)
  add_executable(accuracy accuracy/main.cpp accuracy/baselines.cu accuracy/cupti_trace.cpp
    accuracy/report.cpp accuracy/run.cpp)
  target_link_libraries(accuracy PRIVATE workloads tare::cupti)
else()
  leave_out(accuracy "no CUPTI")
endif()

add_executable(verdicts verdicts.cu)
target_link_libraries(verdicts PRIVATE test_workloads tare::cublas)

add_executable(ranking ranking.cu)
target_link_libraries(ranking PRIVATE tare::compiled)

add_executable(sound sound/main.cpp sound/cases.cu)
target_link_libraries(sound PRIVATE workloads)

add_executable(soak soak.cpp)
target_link_libraries(soak PRIVATE test_workloads)

set(generator describe generate judge measure schedule survey truth)
list(TRANSFORM generator REPLACE ".+" "${tests}/generated/\\0.cpp")
add_library(generator STATIC ${generator} "${tests}/gpu/other_thread.cpp")
target_link_libraries(generator PUBLIC test_workloads)
set_target_properties(generator PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)  # one lint is enough
add_executable(generated generated.cpp)
target_link_libraries(generated PRIVATE generator)

foreach(build old new)
  add_executable(rows_${build} regressions/rows.cu)
  target_link_libraries(rows_${build} PRIVATE tare::compiled tare::gbench tare::cublas)
endforeach()
target_compile_definitions(rows_new PRIVATE WORK_PERCENT=103)
set_target_properties(rows_new PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(regressions)
add_dependencies(regressions rows_old rows_new)

if(TARGET tare_trace)
  add_library(whole_program_code OBJECT programs/program.cu)
  target_link_libraries(whole_program_code PUBLIC tare::cublas tare::cufft)
  target_include_directories(whole_program_code SYSTEM PRIVATE "${TARE_NVTX_INCLUDE_DIR}")
  set_target_properties(whole_program_code PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_executable(whole_program)
  add_library(whole_program_module MODULE)  # the same as a library, which torch.profiler can time
  target_link_libraries(whole_program PRIVATE whole_program_code)
  target_link_libraries(whole_program_module PRIVATE whole_program_code)
  add_custom_target(programs)
  add_dependencies(programs whole_program whole_program_module tare_trace)
else()
  leave_out(programs "no CUPTI or NVTX")
endif()

add_custom_target(replay)
add_dependencies(replay suites)
