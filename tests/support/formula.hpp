#pragma once

// FP32 arithmetic for the tests of outputs. A card and the runtime double compute it alike.

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace workload {

/// `y[i]` becomes `scale` times the sum of row `i` of `x`, each term times that of `weights`, plus
/// `added[i]`.
struct formula {
  float* y;
  std::size_t count;
  const float* x;
  std::size_t terms = 1;
  const float* weights = nullptr;
  const float* added = nullptr;
  float scale = 1;
  /// The last terms that are left out.
  std::size_t dropped = 0;
  /// Partial sums have this many terms.
  std::size_t block = SIZE_MAX;
  /// Of the terms' mantissas.
  unsigned bits = 23;

  __host__ __device__ void compute(std::size_t i) const {
    float sum = 0;
    float partial = 0;
    for (std::size_t k = 0; k + dropped < terms; ++k) {
      const std::size_t at = i * terms + k;
      partial += rounded(x[at]) * (weights != nullptr ? weights[at] : 1);
      if ((k + 1) % block != 0) continue;
      sum += partial;
      partial = 0;
    }
    y[i] = scale * (sum + partial) + (added != nullptr ? added[i] : 0);
  }

  [[nodiscard]] __host__ __device__ float rounded(float value) const {
    const std::uint32_t step = 1U << (23 - bits);
    std::uint32_t word = 0;
    memcpy(&word, &value, sizeof word);
    word = (word + step / 2) & ~(step - 1);
    memcpy(&value, &word, sizeof word);
    return value;
  }
};

void compute(cudaStream_t stream, const formula& what);

}  // namespace workload
