#pragma once

#include <tare/detail/cuda/failure.hpp>

/// Throws `tare::error` unless the call succeeds. It takes a status of the CUDA runtime or driver,
/// cuBLAS, cuFFT, cuSPARSE, cuSOLVER, cuRAND or NCCL.
#define TARE_CHECK(...) ::tare::detail::checker(#__VA_ARGS__, __FILE__, __LINE__)((__VA_ARGS__))
