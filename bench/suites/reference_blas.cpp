#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace suites {
namespace {

double roundoff(type element) { return element == type::fp64 ? 0x1p-53 : 0x1p-24; }

/// The error allowed in a sum of `k` products, as a share of the sum's scale.
double sum_tolerance(type element, double k) {
  // Rounding errors add up like a random walk. This is tight enough to tell TF32 from FP32.
  const double rounded = roundoff(element) * (6 * std::sqrt(k) + 8);
  // Tensor cores truncate as they accumulate, so their errors all have one sign.
  const double accumulated = rounded + 0x1p-25 * k;
  if (element == type::fp64 || element == type::fp32) return rounded;
  // Eight roundings to a 16-bit output allow for split-K, which stores partial sums in that type.
  // TF32 has the mantissa of FP16, and FP8's output is BF16.
  const double stored = 8 * (element == type::tf32 || element == type::fp16 ? 0x1p-11 : 0x1p-8);
  // Past a few million products the worst case would admit any output, even zeros.
  return std::min(accumulated + stored, 0.125);
}

void compare_update(verdict& seen, type element, std::uint64_t at, double before, double added,
                    double after) {
  seen.compare(at, after, before + added,
               4 * roundoff(element) * (std::abs(before) + std::abs(added)));
}

}  // namespace

verdict check_gemm(const gemm_case& gemm, const scalars& a, const scalars& b, const scalars& c) {
  const auto m = static_cast<std::uint64_t>(gemm.m);
  const auto n = static_cast<std::uint64_t>(gemm.n);
  const auto k = static_cast<std::uint64_t>(gemm.k);
  const double share = sum_tolerance(gemm.type, gemm.k);
  const double subnormal_step = gemm.type == type::fp16 ? 0x1p-24 : 0;
  verdict seen;
  for (const std::uint64_t at : sample_of(m * n * static_cast<std::uint64_t>(gemm.batch))) {
    const std::uint64_t row = at % m;
    const std::uint64_t column = at / m % n;
    const std::uint64_t matrix = at / (m * n);
    double sum = 0;
    double squares = 0;
    for (std::uint64_t i = 0; i < k; ++i) {
      const double product =
          a(matrix * m * k + (gemm.transpose_a ? row * k + i : i * m + row)) *
          b(matrix * k * n + (gemm.transpose_b ? i * n + column : column * k + i));
      sum += product;
      squares += product * product;
    }
    // A sum that cancels is no more accurate for being small, so the scale is that of its terms.
    seen.compare(at, c(at), sum, share * (std::sqrt(squares) + std::abs(sum)) + subnormal_step);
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
