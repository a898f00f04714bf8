# Each folder holds programs written against one release, which every later one must build and pass.
# Their files never change: only this file may, and a new release adds a folder and its checksums.
add_test(NAME released.unchanged WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMAND bash -c [[find ./*/ -type f | LC_ALL=C sort | xargs sha256sum | diff SHA256SUMS -]])

# Builds a source against the runtime double, and header-only for a real card with the given targets.
function(add_twins release name)
  add_executable(released_${name} ${release}/${name}.cpp)
  target_link_libraries(released_${name} PRIVATE double_engine)
  add_executable(released_${name}_gpu ${release}/${name}.cpp)
  target_link_libraries(released_${name}_gpu PRIVATE ${ARGN})
  set_target_properties(released_${name}_gpu PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # one lint is enough
endfunction()

add_twins(0.1.0 core tare::tare)
foreach(test core profile)
  add_test(NAME released.simulated.${test} COMMAND released_core)
  add_gpu_test(released.gpu.${test} $<TARGET_FILE:released_core_gpu>)
endforeach()
set_tests_properties(released.simulated.profile released.gpu.profile PROPERTIES ENVIRONMENT TARE_PROFILE=1)

file(STRINGS 0.1.0/headers.cpp headers REGEX "defined\\(ALONE_")
list(TRANSFORM headers REPLACE ".*ALONE_(.+)\\)" "\\1")
foreach(header IN LISTS headers)
  add_test(NAME released.alone.${header} COMMAND "${CMAKE_CXX_COMPILER}" -std=c++17 -fsyntax-only
    -DALONE_${header} "-I${PROJECT_SOURCE_DIR}/include" ${cuda_includes}
    "${CMAKE_CURRENT_SOURCE_DIR}/0.1.0/headers.cpp")
endforeach()

add_executable(released_libraries 0.1.0/libraries.cpp)
target_link_libraries(released_libraries PRIVATE tare::cublas tare::cufft)
foreach(library cusparse cusolver curand)
  if(TARGET CUDA::${library})
    target_compile_definitions(released_libraries PRIVATE WITH_${library})
    target_link_libraries(released_libraries PRIVATE CUDA::${library})
  endif()
endforeach()
if(NCCL_LIBRARY AND NCCL_INCLUDE_DIR)
  target_compile_definitions(released_libraries PRIVATE WITH_nccl)
  target_include_directories(released_libraries SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
  target_link_libraries(released_libraries PRIVATE "${NCCL_LIBRARY}")
endif()
add_gpu_test(released.gpu.libraries $<TARGET_FILE:released_libraries>)

if(TARGET tare::cupti)
  add_executable(released_cupti 0.1.0/cupti.cpp)
  target_link_libraries(released_cupti PRIVATE tare::cupti)
  add_gpu_test(released.gpu.cupti $<TARGET_FILE:released_cupti>)
endif()

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_twins(0.1.0 gbench tare::gbench)
  target_link_libraries(released_gbench PRIVATE double_adapter)
  set(driver "${Python3_EXECUTABLE}" -E "${CMAKE_CURRENT_SOURCE_DIR}/0.1.0/gbench.py")
  add_test(NAME released.simulated.gbench COMMAND ${driver} $<TARGET_FILE:released_gbench>)
  add_gpu_test(released.gpu.gbench ${driver} $<TARGET_FILE:released_gbench_gpu>)
endif()

add_twins(0.2.0 names tare::tare)
foreach(component cupti gbench)
  if(TARGET tare::${component})
    target_compile_definitions(released_names_gpu PRIVATE WITH_${component})
    target_link_libraries(released_names_gpu PRIVATE tare::${component})
  endif()
endforeach()
if(TARGET MPI::MPI_CXX)
  target_compile_definitions(released_names_gpu PRIVATE WITH_mpi)
  target_link_libraries(released_names_gpu PRIVATE tare::mpi)
endif()
add_test(NAME released.simulated.names COMMAND released_names)
add_gpu_test(released.gpu.names $<TARGET_FILE:released_names_gpu>)
