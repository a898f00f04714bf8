#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "cases.hpp"
#include "verdict.hpp"

// Each check computes sampled outputs from their definition, in FP64 on the host.

namespace suites {

/// GEMV is the case n = 1, and DOT the case m = n = 1.
verdict check_gemm(const gemm_case& gemm, const scalars& a, const scalars& b, const scalars& c);

/// `before` is what C held, and `bias` has a value for each of its rows.
verdict check_call(const gemm_call& call, const scalars& a, const scalars& b, const scalars& before,
                   const scalars& bias, const scalars& c);

/// `after` = `alpha` x + `before`.
verdict check_axpy(type element, std::uint64_t n, double alpha, const scalars& x,
                   const scalars& before, const scalars& after);

/// `after` = `alpha` x x' + `before` in the lower triangle, and `before` above it.
verdict check_syr(type element, std::uint64_t n, double alpha, const scalars& x,
                  const scalars& before, const scalars& after);

/// `in` and `out` are laid out as cuFFT has them, padding included. C2C is forward.
verdict check_fft(const fft_case& fft, const scalars& in, const scalars& out);

/// `out` is the circular convolution of two complex FP32 cubes of side `n`.
verdict check_convolution(std::uint64_t n, const scalars& a, const scalars& b, const scalars& out);

/// The columns of a C2R input that are their own mirror images: 0, and n / 2 for an even n.
std::vector<std::uint64_t> mirrored_columns(const fft_case& fft);

/// `raw`, changed in those columns into the spectrum of a real signal. cuFFT's result for any other
/// input is undefined.
scalars hermitian(const fft_case& fft, scalars raw);

}  // namespace suites
