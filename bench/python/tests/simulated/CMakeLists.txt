# tare._engine over the runtime double, with the double's kernels for Python to launch.
set(tests "${CMAKE_CURRENT_SOURCE_DIR}/../../../../tests")
set(double driver machine memory nvml pointers queue runtime stream_calls workloads)
list(TRANSFORM double REPLACE ".+" "${tests}/double/\\0.cpp")
find_package(CUDAToolkit REQUIRED)

nanobind_add_module(simulated NB_SUPPRESS_WARNINGS simulated.cpp ${double} "${tests}/gbench/simulated_card.cpp"
  $<TARGET_OBJECTS:job> $<TARGET_OBJECTS:engine> $<TARGET_OBJECTS:tare_compiled>)
target_include_directories(simulated PRIVATE "${tests}" ../../library/include)
target_compile_options(simulated PRIVATE -O0)
target_link_libraries(simulated PRIVATE CUDA::toolkit ${CMAKE_DL_LIBS}
  -Wl,--wrap=nanosleep,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv,--wrap=qsort,--wrap=dlopen,--wrap=dlsym)
