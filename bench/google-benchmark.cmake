# Defines benchmark::benchmark for the project's own programs where none is installed: a pinned
# Google Benchmark, from upstream or through a package manager's own client.
if(NOT TARGET benchmark::benchmark)
  find_package(benchmark 1.7.1 QUIET)
endif()
if(TARGET benchmark::benchmark)
  message(STATUS "Google Benchmark ${benchmark_VERSION}: ${benchmark_DIR}")
  return()
endif()

set(fetched "${PROJECT_BINARY_DIR}/google-benchmark")
execute_process(COMMAND bash "${CMAKE_CURRENT_LIST_DIR}/fetch" benchmark "${fetched}"
                RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "Google Benchmark is not installed and could not be fetched. Install 1.7.1 or "
                      "later (libbenchmark-dev), or name its folder in CMAKE_PREFIX_PATH.")
endif()
find_package(benchmark REQUIRED PATHS "${fetched}/benchmark" NO_DEFAULT_PATH)
