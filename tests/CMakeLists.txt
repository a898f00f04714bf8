include(catch2.cmake)
include(double/double.cmake)

# Each file of contracts runs on a real card, and against the runtime double, watched and unwatched.
set(contracts measure gate errors iteration memory audits graph compare awkward shared_libraries
  operands answers other_inputs votes operand_memory
  own_evidence witnesses host_program rank report watching loops)
list(TRANSFORM contracts REPLACE ".+" "contract/\\0.cpp")

# The headers without the real runtime.
add_library(test_base INTERFACE)
target_include_directories(test_base INTERFACE . ../include)
target_link_libraries(test_base INTERFACE CUDA::toolkit Threads::Threads ${CMAKE_DL_LIBS} tare_catch2)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC test_base)

add_library(sanitized INTERFACE)
option(TARE_SANITIZE "Build the tests that run on the runtime double with sanitizers" ON)
if(TARE_SANITIZE)
  target_compile_options(sanitized INTERFACE -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(sanitized INTERFACE -fsanitize=address,undefined)
endif()

add_library(double_per_thread OBJECT double/stream_calls.cpp)
target_compile_definitions(double_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
target_link_libraries(double_per_thread PRIVATE test_base sanitized)

add_library(runtime_double STATIC ${double_sources} $<TARGET_OBJECTS:double_per_thread>)
target_link_libraries(runtime_double PUBLIC test_base sanitized)
target_compile_options(runtime_double PRIVATE -O1)  # most of the generated bodies' time is spent in it
target_link_libraries(runtime_double INTERFACE ${double_link_flags})

# tare::compiled, for the programs that run on the double.
add_library(double_engine STATIC support/engine.cpp gbench/simulated_card.cpp)
target_link_libraries(double_engine PUBLIC runtime_double)
target_compile_definitions(double_engine PUBLIC TARE_COMPILED)
add_library(double_adapter STATIC support/adapter.cpp)
target_link_libraries(double_adapter PUBLIC double_engine benchmark::benchmark)

# Two libraries with hidden visibility and a copy of tare each, for `program` to open.
function(add_libraries_for program)
  add_library(${program}_library OBJECT support/library.cpp)
  target_include_directories(${program}_library PRIVATE .)
  target_link_libraries(${program}_library PUBLIC ${ARGN})
  set_target_properties(${program}_library PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  foreach(which FIRST SECOND)
    add_library(${program}_${which} MODULE)
    target_link_libraries(${program}_${which} PRIVATE ${program}_library)
    target_compile_definitions(${program} PRIVATE ${which}_LIBRARY="$<TARGET_FILE:${program}_${which}>")
    add_dependencies(${program} ${program}_${which})
  endforeach()
endfunction()

add_executable(simulated_tests contract/per_thread.cpp $<TARGET_OBJECTS:double_engine>)
target_link_libraries(simulated_tests PRIVATE test_main double_engine)
set_target_properties(simulated_tests PROPERTIES ENABLE_EXPORTS ON)  # its libraries use its double
add_libraries_for(simulated_tests test_base ${double_link_flags})

add_executable(neighbour gpu/neighbour.cpp gpu/workloads.cu)
target_include_directories(neighbour PRIVATE .)
target_link_libraries(neighbour PRIVATE tare::tare)

add_executable(gpu_tests contract/per_thread.cpp gpu/other_thread.cpp gpu/workloads.cu)
set_source_files_properties(gpu/debug_build.cu PROPERTIES COMPILE_OPTIONS -G)
target_link_libraries(gpu_tests PRIVATE test_main tare::compiled CUDA::cublas CUDA::cufft)
add_dependencies(gpu_tests neighbour)
add_libraries_for(gpu_tests tare::tare)
set_target_properties(gpu_tests_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # one lint is enough

# Each of these files is one test.
set(simulated_files ${contracts} simulated/batches.cpp simulated/busy_bus.cpp simulated/clocks.cpp
  simulated/copies.cpp simulated/cycles.cpp
  simulated/engine.cpp simulated/faults.cpp simulated/host_programs.cpp simulated/hosts.cpp simulated/machines.cpp
  simulated/operand_faults.cpp simulated/other_cards.cpp simulated/races.cpp unit/energy_windows.cpp
  unit/limits.cpp unit/operand_values.cpp unit/sinks.cpp unit/statistics.cpp unit/values.cpp)
set(gpu_files gpu/card.cpp gpu/debug_build.cu gpu/dependent.cpp gpu/energy.cpp gpu/kernels.cu gpu/libraries.cpp
  gpu/surroundings.cpp)
if(TARGET nccl)
  target_link_libraries(gpu_tests PRIVATE nccl)
  list(APPEND gpu_files gpu/collectives.cpp)
endif()
if(TARGET tare::cupti)
  target_sources(simulated_tests PRIVATE double/cupti.cpp)
  target_include_directories(simulated_tests SYSTEM PRIVATE "${TARE_CUPTI_INCLUDE_DIR}")
  list(APPEND simulated_files simulated/cupti.cpp unit/cupti_declarations.cpp)
  target_link_libraries(gpu_tests PRIVATE tare::cupti)
  list(APPEND gpu_files gpu/trace.cpp)
  if(EXISTS "${TARE_CUPTI_INCLUDE_DIR}/cupti_range_profiler.h")
    list(APPEND simulated_files simulated/explain.cpp)
    list(APPEND gpu_files gpu/counters.cpp)
  endif()
endif()
target_sources(simulated_tests PRIVATE ${simulated_files})
target_sources(gpu_tests PRIVATE ${contracts} ${gpu_files})

# Reading these again for each file would be a third of the build.
foreach(program simulated_tests gpu_tests)
  target_precompile_headers(${program} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/testing.hpp>")
endforeach()
set_source_files_properties(contract/per_thread.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

function(add_gpu_test name)
  add_test(NAME "${name}" COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/needs-gpu" ${ARGN})
  set_tests_properties("${name}" PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endfunction()

# For tests that hold no time against a bound.
function(share_the_card)
  set_tests_properties(${ARGN} PROPERTIES RUN_SERIAL OFF)
endfunction()

foreach(path IN LISTS simulated_files)
  cmake_path(GET path STEM file)
  add_test(NAME simulated.${file} COMMAND simulated_tests --filenames-as-tags "[#${file}]")
  if(path IN_LIST contracts)
    set_tests_properties(simulated.${file} PROPERTIES ENVIRONMENT DOUBLE_NOISE=1)
  endif()
  if(path IN_LIST contracts AND NOT file MATCHES "watching|answers|other_inputs|votes|operand_memory")
    add_test(NAME unwatched.${file} COMMAND simulated_tests --filenames-as-tags "[#${file}]~[watched]")
    set_tests_properties(unwatched.${file} PROPERTIES ENVIRONMENT "DOUBLE_NOISE=1;TARE_WATCH=0")
  endif()
endforeach()
# A process takes a second to start on a card, so the contracts share one.
list(TRANSFORM contracts REPLACE "contract/(.+).cpp" "[#\\1]~[.]" OUTPUT_VARIABLE filters)
list(JOIN filters , filters)
add_gpu_test(gpu.contracts $<TARGET_FILE:gpu_tests> --filenames-as-tags "${filters}")
foreach(path IN LISTS gpu_files)
  cmake_path(GET path STEM file)
  add_gpu_test(gpu.${file} $<TARGET_FILE:gpu_tests> --filenames-as-tags "[#${file}]~[.]")
endforeach()
# These need a process of their own.
foreach(tag fatal fatal_candidate fresh first_graph reset blocking)
  add_gpu_test(gpu.${tag} $<TARGET_FILE:gpu_tests> "[${tag}]")
endforeach()
add_subdirectory(../bench/validation validation)
if(TARGET tare::cupti)
  add_gpu_test(gpu.other_clock $<TARGET_FILE:gpu_tests> "[other_clock]")
endif()
set_tests_properties(gpu.blocking PROPERTIES ENVIRONMENT CUDA_LAUNCH_BLOCKING=1)

if(TARGET tare::cupti)  # a kernel that launches another needs separable compilation
  add_executable(untraced_tests gpu/untraced.cu gpu/workloads.cu)
  target_link_libraries(untraced_tests PRIVATE test_main tare::compiled tare::cupti)
  set_target_properties(untraced_tests PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  add_gpu_test(gpu.untraced $<TARGET_FILE:untraced_tests>)
endif()

get_property(examples DIRECTORY ../examples PROPERTY BUILDSYSTEM_TARGETS)
# On a shared card, these would sample until their time is up.
set(softmax_arguments --tare_axis=cols=32,2048 --tare_samples=6)
set(cub_sweep_arguments --tare_samples=6)
set(google_benchmark_arguments --tare_samples=6)
foreach(example IN LISTS examples)
  add_gpu_test(example.${example} $<TARGET_FILE:${example}> ${${example}_arguments})
  if(NOT example MATCHES "leaking_loop|phantom_out_of_memory")  # these look at the whole card's memory
    share_the_card(example.${example})
  endif()
endforeach()

list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE cuda_includes)
foreach(mistake RUNTIME_STATUS CUBLAS_STATUS CUFFT_STATUS)
  add_test(NAME refused.${mistake} COMMAND "${CMAKE_CXX_COMPILER}" -std=c++17 -fsyntax-only
    -D${mistake} -DTARE_COMPILED "-I${PROJECT_SOURCE_DIR}/include" ${cuda_includes}
    "${CMAKE_CURRENT_SOURCE_DIR}/compile/returned_status.cpp")
  set_tests_properties(refused.${mistake} PROPERTIES
    PASS_REGULAR_EXPRESSION "wrap the call in TARE_CHECK")
endforeach()

add_subdirectory(mpi)
add_subdirectory(suites)
add_subdirectory(gbench)
add_subdirectory(generated)
add_subdirectory(programs)
add_subdirectory(released)

# Other machines. tests/machines runs all tests with this label on each; here each gets a few bodies.
list(TRANSFORM contracts REPLACE "contract/(.+).cpp" "simulated.\\1" OUTPUT_VARIABLE portable)
set_tests_properties(${portable} PROPERTIES LABELS any_machine)
add_gpu_test(gpu.check $<TARGET_FILE:check_card>)
add_executable(check_double ../bench/validation/card.cpp)
target_link_libraries(check_double PRIVATE double_engine)
set_target_properties(check_double PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # one lint is enough
set(seed 3000)
foreach(machine t4 a100 rtx4090 rtx5090 b200 orin mig wsl)
  math(EXPR seed "${seed} + 10")
  add_test(NAME ${machine}.bodies COMMAND generated_bodies 10 ${seed})
  add_test(NAME ${machine}.check COMMAND check_double)
  set_tests_properties(${machine}.bodies ${machine}.check PROPERTIES
    ENVIRONMENT "DOUBLE_NOISE=1;DOUBLE_MACHINE=${machine}")
endforeach()
