#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace suites {
namespace {

double activated(activation kind, double x) {
  if (kind != activation::gelu) return kind == activation::relu ? std::max(x, 0.0) : x;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

}  // namespace

reference gemm_reference(const gemm_call& call, const scalars& a, const scalars& b,
                         const scalars& before, const scalars& bias) {
  const auto k = static_cast<std::uint64_t>(call.k);
  reference right;
  const std::uint64_t each = call.c.rows * call.c.columns;
  for (const std::uint64_t dense : sample_of(each * static_cast<std::uint64_t>(call.batch))) {
    const std::uint64_t row = dense % call.c.rows;
    const std::uint64_t column = dense % each / call.c.rows;
    const std::uint64_t at = call.c.place_of(dense);
    const std::uint64_t first_a =
        dense / each * call.a.stride + row * (call.transpose_a ? call.a.pitch : 1);
    const std::uint64_t first_b =
        dense / each * call.b.stride + column * (call.transpose_b ? 1 : call.b.pitch);
    long double sum = 0;  // in FP64, a long sum would be less accurate than the card's
    for (std::uint64_t i = 0; i < k; ++i) {
      sum += a(first_a + i * (call.transpose_a ? 1 : call.a.pitch)) *
             b(first_b + i * (call.transpose_b ? call.b.pitch : 1));
    }
    if (call.beta) sum += gemm_call::beta_value * before(at);
    if (call.bias) sum += bias(row);
    right.add(at, activated(call.activation, static_cast<double>(sum)));
  }
  return right;
}

reference axpy_reference(std::uint64_t n, double alpha, const scalars& x, const scalars& before) {
  reference right;
  for (const std::uint64_t at : sample_of(n)) right.add(at, before(at) + alpha * x(at));
  return right;
}

reference syr_reference(std::uint64_t n, double alpha, const scalars& x, const scalars& before) {
  reference right;
  for (const std::uint64_t at : sample_of(n * n, 128))
    right.add(at, before(at) + (at % n >= at / n ? alpha * x(at % n) * x(at / n) : 0));
  return right;
}

}  // namespace suites
