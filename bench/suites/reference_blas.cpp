#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace suites {
namespace {

double roundoff(type element) { return element == type::fp64 ? 0x1p-53 : 0x1p-24; }

/// The error allowed in a sum of `k` products, as a share of the sum's scale.
double sum_tolerance(const gemm_call& call) {
  const type element = call.type;
  const double k = call.k;
  // Rounding errors add up like a random walk. This is tight enough to tell TF32 from FP32.
  const double rounded = roundoff(element) * (6 * std::sqrt(k) + 8);
  // Tensor cores truncate as they accumulate, so their errors all have one sign.
  const double accumulated = rounded + (call.fast_accumulation ? 0x1p-18 : 0x1p-25) * k;
  if (element == type::fp64 || element == type::fp32) return rounded;
  // Eight roundings to a 16-bit output allow for split-K, which stores partial sums in that type.
  // TF32 has the mantissa of FP16, and FP8's output is BF16.
  const double stored = 8 * (element == type::tf32 || element == type::fp16 ? 0x1p-11 : 0x1p-8);
  // Past a few million products the worst case would admit any output, even zeros.
  return std::min(accumulated + stored, 0.125);
}

double activated(activation kind, double x) {
  if (kind != activation::gelu) return kind == activation::relu ? std::max(x, 0.0) : x;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

void compare_update(verdict& seen, type element, std::uint64_t at, double before, double added,
                    double after) {
  seen.compare(at, after, before + added,
               4 * roundoff(element) * (std::abs(before) + std::abs(added)));
}

}  // namespace

verdict check_gemm(const gemm_case& gemm, const scalars& a, const scalars& b, const scalars& c) {
  return check_call(gemm_call(gemm), a, b, {}, {}, c);
}

verdict check_call(const gemm_call& call, const scalars& a, const scalars& b, const scalars& before,
                   const scalars& bias, const scalars& c) {
  const auto k = static_cast<std::uint64_t>(call.k);
  const double share = sum_tolerance(call);
  const double subnormal_step = call.c.element == element::fp16 ? 0x1p-24 : 0;
  verdict seen;
  const std::uint64_t each = call.c.rows * call.c.columns;
  for (const std::uint64_t dense : sample_of(each * static_cast<std::uint64_t>(call.batch))) {
    const std::uint64_t row = dense % call.c.rows;
    const std::uint64_t column = dense % each / call.c.rows;
    const std::uint64_t at = call.c.place_of(dense);
    const std::uint64_t first_a =
        dense / each * call.a.stride + row * (call.transpose_a ? call.a.pitch : 1);
    const std::uint64_t first_b =
        dense / each * call.b.stride + column * (call.transpose_b ? 1 : call.b.pitch);
    double sum = 0;
    double squares = 0;
    const auto add = [&](double term) {
      sum += term;
      squares += term * term;
    };
    for (std::uint64_t i = 0; i < k; ++i) {
      add(a(first_a + i * (call.transpose_a ? 1 : call.a.pitch)) *
          b(first_b + i * (call.transpose_b ? call.b.pitch : 1)));
    }
    if (call.beta) add(gemm_call::beta_value * before(at));
    if (call.bias) add(bias(row));
    // A sum that cancels is no more accurate for being small, so the scale is that of its terms.
    const double scale = std::sqrt(squares) + std::abs(sum);
    // The card's GELU has a tanh that is good to 2^-11.
    const double inexact = call.activation == activation::gelu ? 0x1p-10 : 0;
    seen.compare(at, c(at), activated(call.activation, sum),
                 (share + inexact) * scale + subnormal_step);
  }
  return seen;
}

verdict check_axpy(type element, std::uint64_t n, double alpha, const scalars& x,
                   const scalars& before, const scalars& after) {
  verdict seen;
  for (const std::uint64_t at : sample_of(n)) {
    compare_update(seen, element, at, before(at), alpha * x(at), after(at));
  }
  return seen;
}

verdict check_syr(type element, std::uint64_t n, double alpha, const scalars& x,
                  const scalars& before, const scalars& after) {
  verdict seen;
  for (const std::uint64_t at : sample_of(n * n, 128)) {
    const double added = at % n >= at / n ? alpha * x(at % n) * x(at / n) : 0;
    compare_update(seen, element, at, before(at), added, after(at));
  }
  return seen;
}

}  // namespace suites
