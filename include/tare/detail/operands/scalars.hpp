#pragma once

// The bits of one scalar of any encoding. This is compiled for the device too: see passes.hpp.

#include <tare/detail/operands/encoding.hpp>

namespace tare::detail {

template <class To, class From>
To same_bits(From from) noexcept {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

inline double power_of_two(std::int64_t exponent) noexcept {
  return same_bits<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

/// These three go by the bits, since -ffast-math takes all values for finite.
inline bool is_finite(const encoding& type, std::uint64_t bits) noexcept {
  return type.is_integer() || (bits & type.not_finite) != type.not_finite;
}

inline bool is_nan(const encoding& type, std::uint64_t bits) noexcept {
  return !is_finite(type, bits) && (bits & type.mantissa_mask()) != 0;
}

inline bool is_zero(const encoding& type, std::uint64_t bits) noexcept {
  return (type.is_integer() ? bits : bits & ~type.sign_bit()) == 0;
}

inline std::uint64_t exponent_field(const encoding& type, std::uint64_t bits) noexcept {
  return (bits & ~type.sign_bit()) >> type.mantissa_bits;
}

/// Exact, but for integers of more than 53 bits.
inline double value_of(const encoding& type, std::uint64_t bits) noexcept {
  const std::uint64_t sign = type.sign_bit();
  if (type.is_integer()) {
    return type.is_signed ? static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign))
                          : static_cast<double>(bits);
  }
  // In a double's own fields, the exponent and the mantissa give the value but for the bias.
  std::uint64_t wide = (bits & ~sign) << (52 - type.mantissa_bits);
  if (!is_finite(type, bits)) wide |= encoding_of<double>().not_finite;
  if ((bits & sign) != 0) wide |= encoding_of<double>().sign_bit();
  return same_bits<double>(wide) * power_of_two(1023 - static_cast<std::int64_t>(type.bias));
}

/// SplitMix64.
inline std::uint64_t draw(std::uint64_t key, std::uint64_t index) noexcept {
  return mix(key + (index + 1) * 0x9e37'79b9'7f4a'7c15);
}

/// A scalar in (-1, 1) from one draw, halved `more` times. The mantissa comes from the low 52 bits,
/// the sign from the next, and the exponent from the leading zeros of the top 11. Each binade is
/// then half as likely as the one above, which is a uniform distribution whose small values have
/// full mantissas too. It stops above the subnormals, so that no value is zero.
inline std::uint64_t random_bits(const encoding& type, std::uint64_t drawn,
                                 std::uint64_t more = 0) noexcept {
  if (type.is_integer()) return drawn;
  const auto halvings = more + static_cast<std::uint64_t>(__builtin_clzll(drawn | 1ULL << 52U));
  const std::uint64_t exponent = halvings + 2 < type.bias ? type.bias - 1 - halvings : 1;
  return exponent << type.mantissa_bits | (drawn & type.mantissa_mask()) |
         ((drawn >> 52U & 1U) != 0 ? type.sign_bit() : 0);
}

/// What an output is filled with. For floating-point types it is a NaN that no arithmetic makes.
/// Integers get random bits, or their `inverse`.
inline std::uint64_t poison_bits(const encoding& type, std::uint64_t index, bool inverse) noexcept {
  if (!type.is_integer())
    return type.sign_bit() | type.not_finite | (0xa5a5'a5a5'a5a5'a5a5 & type.mantissa_mask());
  return (inverse ? ~mix(index + 1) : mix(index + 1)) & (2 * type.sign_bit() - 1);
}

/// Of a floating-point type, rounded towards zero. The value must be within its range.
inline std::uint64_t bits_of(const encoding& type, double value) noexcept {
  const auto wide =
      same_bits<std::uint64_t>(value * power_of_two(static_cast<std::int64_t>(type.bias) - 1023));
  return wide << 1U >> (53 - type.mantissa_bits) | (wide >> 63U != 0 ? type.sign_bit() : 0);
}

/// Moves it by up to `steps` in its last place, and by just as much if it is `outward` or not. They
/// may be at most a quarter of a binade.
inline std::uint64_t nudged(const encoding& type, std::uint64_t bits, std::uint64_t steps,
                            bool outward) noexcept {
  const std::uint64_t mantissa = bits & type.mantissa_mask();
  if (mantissa + steps > type.mantissa_mask()) steps = type.mantissa_mask() + 1 - mantissa;
  if (exponent_field(type, bits) < 2 || !is_finite(type, bits) || !is_finite(type, bits + steps))
    return bits;
  if (outward) return bits + steps;
  return bits - steps - (steps > mantissa ? steps - mantissa : 0);  // the steps below are half
}

}  // namespace tare::detail
