add_library(benchmark::benchmark INTERFACE IMPORTED)
target_link_libraries(benchmark::benchmark INTERFACE -lown_copy)
