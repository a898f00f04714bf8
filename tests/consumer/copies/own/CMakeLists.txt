# Stands in for a project's own copy of Google Benchmark, as source or as a package.
add_library(benchmark INTERFACE)
add_library(benchmark::benchmark ALIAS benchmark)
target_link_libraries(benchmark INTERFACE -lown_copy)
