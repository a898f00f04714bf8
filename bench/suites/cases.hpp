#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tare/cufft.hpp>
#include <vector>

// What each row computes. Nothing here needs a GPU.

namespace suites {

enum class type { fp64, fp32, tf32, fp16, bf16, fp8 };

inline const char* to_string(type value) {
  constexpr std::array names{"fp64", "fp32", "tf32", "fp16", "bf16", "fp8"};
  return names.at(static_cast<std::size_t>(value));
}

/// C = op(A) op(B), column-major and dense. C is m by n.
struct gemm_case {
  suites::type type;
  int m;
  int n;
  int k;
  int batch = 1;
  bool transpose_a = false;
  bool transpose_b = false;
};

enum class element { fp64, fp32, fp16, bf16, e4m3, e5m2 };

inline const char* to_string(element value) {
  constexpr std::array names{"fp64", "fp32", "fp16", "bf16", "e4m3", "e5m2"};
  return names.at(static_cast<std::size_t>(value));
}

/// A batch of column-major matrices, as stored. Distances are in elements.
struct matrix {
  suites::element element;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint64_t pitch;
  std::uint64_t stride;

  /// Where an element is, by its index in dense storage.
  [[nodiscard]] std::uint64_t place_of(std::uint64_t dense) const {
    return dense / rows / columns * stride + dense / rows % columns * pitch + dense % rows;
  }
};

enum class activation { none, relu, gelu };

/// A GEMM as a program asks for it: C = activation(op(A) op(B) + beta C + bias).
struct gemm_call : gemm_case {
  /// Dense, in the type's usual elements, and nothing but the product.
  explicit gemm_call(const gemm_case& plain);

  /// The value of a beta that isn't 0. Repeated calls then keep C bounded.
  static constexpr double beta_value = 0.5;

  matrix a;
  matrix b;
  matrix c;
  bool beta = false;
  bool bias = false;
  suites::activation activation = activation::none;
  /// For FP8: A and B each have a scale on the device, here 1.
  bool scales = false;
  bool fast_accumulation = false;
  /// If set, the call goes to cuBLASLt with this many bytes, and not to cuBLAS.
  std::optional<std::uint64_t> lt_workspace;
};

using fft_case = tare::cufft::transform;

enum class route { h2d, d2h, d2d };

/// "pow2", "smooth", "prime" or "other".
std::string size_class(const std::vector<std::int64_t>& sizes);

/// Sizes that are no smaller on any side and have only small factors, the nearest first.
std::vector<std::vector<std::int64_t>> padded_sizes(const std::vector<std::int64_t>& sizes);

/// Such as 512x512.
std::string size_text(const std::vector<std::int64_t>& sizes);

/// The "key:value/..." part of a row's name.
std::string keys_of(const gemm_case& gemm);
std::string keys_of(const fft_case& fft);
/// For a GEMM that is a linear layer: n is its tokens, m its outputs and k its inputs.
std::string linear_keys_of(const gemm_case& gemm);
std::string replay_keys_of(const gemm_call& call);

}  // namespace suites
