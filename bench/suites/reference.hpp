#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "cases.hpp"

// Each reference computes sampled outputs from their definition, in FP64 on the host.

namespace suites {

/// An array of scalars: a complex element takes two indices.
using scalars = std::function<double(std::uint64_t)>;

/// The right values of some of an output's scalars.
struct reference {
  void add(std::uint64_t place, double value) {
    places.push_back(place);
    values.push_back(value);
  }

  std::vector<std::uint64_t> places;
  std::vector<double> values;
};

/// Indices below `count` to check: all of a few, or both ends and a fixed random choice of many.
/// Both ends take two `samples`.
inline std::vector<std::uint64_t> sample_of(std::uint64_t count, std::uint64_t samples = 64) {
  std::vector<std::uint64_t> chosen;
  std::mt19937_64 random(count);
  for (std::uint64_t i = 0; i < count && i < samples; ++i) {
    chosen.push_back(count <= samples || i == 0 ? i : random() % count);
  }
  if (!chosen.empty()) chosen.back() = count - 1;
  return chosen;
}

/// `before` is what C held, and `bias` has a value for each of its rows. GEMV is the case n = 1,
/// and DOT the case m = n = 1.
reference gemm_reference(const gemm_call& call, const scalars& a, const scalars& b,
                         const scalars& before = {}, const scalars& bias = {});

/// `alpha` x + `before`.
reference axpy_reference(std::uint64_t n, double alpha, const scalars& x, const scalars& before);

/// `alpha` x x' + `before` in the lower triangle, and `before` above it.
reference syr_reference(std::uint64_t n, double alpha, const scalars& x, const scalars& before);

/// `in` and the places are laid out as cuFFT has them, padding included. C2C is forward.
reference fft_reference(const fft_case& fft, const scalars& in);

/// The circular convolution of two complex cubes of side `n`.
reference convolution_reference(std::uint64_t n, const scalars& a, const scalars& b);

/// The columns of a C2R input that are their own mirror images: 0, and n / 2 for an even n.
std::vector<std::uint64_t> mirrored_columns(const fft_case& fft);

/// `raw`, changed in those columns into the spectrum of a real signal. cuFFT's result for any other
/// input is undefined.
scalars hermitian(const fft_case& fft, scalars raw);

}  // namespace suites
