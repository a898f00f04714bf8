#pragma once

#include <cublasLt.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <tare/cublas.hpp>
#include <tare/tare.hpp>
#include <vector>

#include "cases.hpp"
#include "reference.hpp"

namespace suites {

using algorithm = cublasLtMatmulHeuristicResult_t;

/// What a program must set to get that algorithm.
std::string settings_of(const algorithm& chosen);

/// A GEMM with its operands on the device.
class product {
 public:
  explicit product(const gemm_call& call);

  [[nodiscard]] tare::work work() const;
  /// Up to `count` of cuBLASLt's, in the order that it suggests them.
  [[nodiscard]] std::vector<algorithm> algorithms(int count, std::size_t workspace);
  /// False if the call needs cuBLASLt, which has no algorithm for it.
  [[nodiscard]] bool supported() const { return !call_.lt_workspace || !default_.empty(); }

  /// By the `chosen` algorithm, or else as the program's own call would go.
  void enqueue(cudaStream_t stream, const algorithm* chosen = nullptr);
  /// Checks such a call on a fresh output, and throws if it is wrong.
  std::optional<tare::output_error> check(const algorithm* chosen = nullptr);

 private:
  template <class Pointer>
  using owner = std::unique_ptr<std::remove_pointer_t<Pointer>, cublasStatus_t (*)(Pointer)>;

  struct operand {
    operand(const matrix& shape, int batch, std::uint64_t seed);

    [[nodiscard]] tare::operand as_input() const;

    suites::element element;
    tare::device_buffer<std::byte> bytes;
    /// What was written there.
    scalars values;
    owner<cublasLtMatrixLayout_t> layout;
  };

  void describe();
  /// The manual allows this cast: a cuBLAS handle holds a cuBLASLt one.
  cublasLtHandle_t lt(cudaStream_t stream) {
    return reinterpret_cast<cublasLtHandle_t>(blas_.on(stream));
  }

  gemm_call call_;
  tare::cublas::handle blas_;
  operand a_;
  operand b_;
  operand c_;
  operand bias_;
  reference right_;
  tare::device_buffer<float> scale_;
  owner<cublasLtMatmulDesc_t> description_;
  std::vector<algorithm> default_;
};

}  // namespace suites
