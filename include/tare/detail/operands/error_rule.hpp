#pragma once

// How large an error is rounding. docs/method.md explains the rule, and bench/checks tests it.
//
// Errors are counted in units. An element's unit is its last place, and how far it moves when every
// input is moved by one last place of the output's type. A body's noise is the part of its answer
// that doesn't follow such nudges smoothly. Rounding errors are noise. A bug's error is not.

#include <tare/detail/operands/declaration.hpp>

namespace tare::detail {

inline double precision_of(const encoding& type) noexcept {
  return type.is_integer() ? 0 : power_of_two(-static_cast<std::int64_t>(type.mantissa_bits));
}

/// A nudge must be large enough to make every rounding fall anew, those of TF32 included, and so
/// small that its square is lost in rounding.
inline std::uint64_t nudge_bits_for(const encoding& output) noexcept {
  constexpr std::uint64_t of_bf16 = 7;
  return std::max(output.mantissa_bits / 2, of_bf16);
}

/// For a call that has underflowed, or flushed to zero as FP32 arithmetic may.
inline double least_unit(const encoding& type) noexcept {
  const auto normal = 1 - static_cast<std::int64_t>(type.bias);
  if (type.is_integer()) return 0;
  return power_of_two(normal) * (type.bias < encoding_of<float>().bias ? precision_of(type) : 1);
}

/// Nudges say nothing of an answer whose second differences are this share of its size, as with a
/// sort's permutation, a race, or random numbers.
inline constexpr double scrambled_share = 0.125;

enum class grade { right, less_accurate, wrong };

/// By this factor one body's errors exceed another's, if it is clearly less accurate.
inline constexpr double clearly_worse = 3;

/// In units, for one type of output.
struct error_limits {
  /// What noise needn't explain: rounded constants, approximate functions, and sums that truncate.
  double systematic;
  /// How many times their noise two answers may differ by beyond that.
  double noise_margin;
  /// No answer within this is called less accurate, however exact the baseline is.
  double accurate;
  /// The worst element may be off by this many times what the root mean square may.
  double worst_margin;
  /// The noise taken for a user's reference of this type: that of a few roundings.
  double reference_noise;
  /// Where nudges tell nothing, these stand for `accurate`, and for all that may be explained.
  double unmeasured_accurate;
  double unmeasured_most;
  /// There, an error of this share of the values' root mean square may be that of a sum that has
  /// cancelled, however small its own value is.
  double cancelled_share;

  /// One figure for the errors of `scalars` values. One unit among them all is free, since a lone
  /// value may round the other way. So is an error like the largest `jump` that a nudge has caused.
  [[nodiscard]] double size_of(const pass_figures& errors, std::uint64_t scalars,
                               double jump) const noexcept {
    constexpr double alike = 1.25;
    return std::max(
        (std::sqrt(errors.in_units) - 1) / std::sqrt(static_cast<double>(scalars)),
        std::min(errors.worst, errors.worst > alike * jump ? HUGE_VAL : 1) / worst_margin);
  }

  /// The sizes up to which an answer is accurate, and up to which it isn't wrong.
  [[nodiscard]] std::pair<double, double> measured(double their_noise,
                                                   double own_noise) const noexcept {
    const double most = systematic + noise_margin * std::hypot(their_noise, own_noise);
    return {std::min(most, accurate + clearly_worse * their_noise), most};
  }

  /// With `has_many_roundings`, it may be what a whole model of 16-bit layers gives.
  [[nodiscard]] std::pair<double, double> unmeasured(const pass_figures& errors,
                                                     std::uint64_t scalars,
                                                     bool has_many_roundings) const noexcept {
    const double typical = std::sqrt(errors.values / static_cast<double>(scalars));
    return {has_many_roundings ? unmeasured_most : std::min(unmeasured_accurate, unmeasured_most),
            errors.largest_error <= cancelled_share * typical ? HUGE_VAL : unmeasured_most};
  }
};

inline error_limits limits_for(const encoding& type) noexcept {
  if (type.is_integer()) return {0.2, 1.5, 1, 8, 0, 1, 1, 0};
  const double half_the_digits = std::sqrt(1 / precision_of(type)) / 2;
  const double of_sums = 128 * precision_of(type.is_narrow() ? encoding_of<float>() : type);
  if (type.is_narrow()) return {0.2, 1.5, 0.3, 8, 0.12, 2, half_the_digits, of_sums};
  return {128, 8, 32, 16, 0, 128, half_the_digits, of_sums};
}

}  // namespace tare::detail
