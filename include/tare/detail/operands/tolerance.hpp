#pragma once

// The tolerance of an output whose user has given none. docs/operands.md has the reasons.

#include <tare/detail/operands/contents.hpp>
#include <tare/detail/operands/declaration.hpp>

namespace tare::detail {

/// About half of the digits of the wide types, and a step or a few of the narrow ones.
inline double relative_tolerance(const encoding& type) noexcept {
  switch (type.mantissa_bits) {
    case 52:
      return 1e-8;
    case 23:
      return 3e-4;
    case 10:
      return 0.02;
    case 7:
      return 0.03;
    case 3:
      return 0.125;
    case 2:
      return 0.25;
    default:
      return 0;
  }
}

/// If `output` could be sums over `input`: what their order may change, however small they come
/// out. Sums of narrow types are taken to be made in FP32.
inline double reordering_error(const contents& input, const elements& output) noexcept {
  constexpr double roundings = 64;
  const double terms = static_cast<double>(input.scalars()) / static_cast<double>(output.scalars());
  if (terms < 4) return 0;
  const double epsilon = output.type.bytes == 8 ? std::numeric_limits<double>::epsilon()
                                                : double{std::numeric_limits<float>::epsilon()};
  return roundings * epsilon * std::sqrt(terms) * input.typical_size();
}

/// For floating-point types. An element that has cancelled to nearly nothing has the same error as
/// its neighbours, so the absolute part follows the reference's `typical_size`.
inline tolerance default_tolerance(const encoding& output, const encoding& reference,
                                   double typical_size, double reordering) noexcept {
  const auto smallest_step = [](const encoding& type) {
    return std::ldexp(1.0, 1 - static_cast<int>(type.bias + type.mantissa_bits));
  };
  const double relative = std::max(relative_tolerance(output), relative_tolerance(reference));
  return {relative, std::max({relative * typical_size, reordering, smallest_step(output),
                              smallest_step(reference)})};
}

}  // namespace tare::detail
