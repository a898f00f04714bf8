#pragma once

#include <cuda_runtime.h>

#include <tare/detail/cuda/failure.hpp>
#include <tare/error.hpp>

/// Throws `tare::error` unless the call succeeds. It takes a status of the CUDA runtime or driver,
/// cuBLAS, cuFFT, cuSPARSE, cuSOLVER, cuRAND or NCCL.
#define TARE_CHECK(...) ::tare::detail::checker(#__VA_ARGS__, __FILE__, __LINE__)((__VA_ARGS__))
