# Defines tare::tare, and a target for each opt-in header whose dependency is there. The source tree
# and an installed package both use this, so that the targets are the same either way.
# The caller has found CUDAToolkit and Threads, and set tare_include_dir.
cmake_policy(VERSION 3.18...3.25)

function(tare_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GLOBAL" "" "LINK;INCLUDE;SYSTEM_INCLUDE")
  if(TARGET tare::${name})
    return()
  elseif(arg_GLOBAL)
    set(target tare::${name})
    add_library(${target} INTERFACE IMPORTED GLOBAL)
  elseif(tare_is_installed)
    set(target tare::${name})
    add_library(${target} INTERFACE IMPORTED)
  else()
    set(target tare_${name})
    add_library(${target} INTERFACE)
    add_library(tare::${name} ALIAS ${target})
  endif()
  target_link_libraries(${target} INTERFACE ${arg_LINK})
  target_include_directories(${target} INTERFACE ${arg_INCLUDE})
  target_include_directories(${target} SYSTEM INTERFACE ${arg_SYSTEM_INCLUDE})
  # Asking for it is an error in a directory that hasn't enabled C++, such as a CUDA-only parent.
  target_compile_features(${target} INTERFACE "$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>")
  if(CMAKE_CUDA_COMPILER_LOADED)
    target_compile_features(${target} INTERFACE cuda_std_17)
  endif()
endfunction()

# The runtime that CMake links for .cu files: a program with two has two "last errors".
string(TOLOWER "${CMAKE_CUDA_RUNTIME_LIBRARY}" tare_runtime)
if(tare_runtime STREQUAL "shared")
  set(tare_runtime CUDA::cudart)
else()
  set(tare_runtime CUDA::cudart_static)
endif()
tare_add_target(tare INCLUDE "${tare_include_dir}" LINK ${tare_runtime} Threads::Threads ${CMAKE_DL_LIBS})

foreach(tare_library cublas cufft)
  if(TARGET CUDA::${tare_library})
    tare_add_target(${tare_library} LINK tare::tare CUDA::${tare_library})
  endif()
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/gbench.cmake")

# Toolkits keep CUPTI in either of two places, and CMake 3.25 doesn't always find it.
find_library(TARE_CUPTI_LIBRARY cupti
  HINTS "${CUDAToolkit_LIBRARY_DIR}" "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/lib64")
find_path(TARE_CUPTI_INCLUDE_DIR cupti.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")
if(TARE_CUPTI_LIBRARY AND TARE_CUPTI_INCLUDE_DIR)
  tare_add_target(cupti SYSTEM_INCLUDE "${TARE_CUPTI_INCLUDE_DIR}" LINK tare::tare "${TARE_CUPTI_LIBRARY}")
endif()
