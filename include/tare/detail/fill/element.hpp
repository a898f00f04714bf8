#pragma once

// <tare/fill.hpp> brings its users the element types, which the core only declares.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector_types.h>

#include <complex>
#include <tare/detail/operands/encoding.hpp>

namespace tare::detail {

// A scalar is made from one draw of 64 bits: the mantissa from the low 52, the sign from the next,
// and the exponent from the leading zeros of the top 11. Each binade is then half as likely as the
// one above, which is a uniform distribution whose small values have full mantissas too.
// tare_fill in kernels.hpp does the same on the device, bit for bit.

constexpr std::uint64_t draw(std::uint64_t seed, std::uint64_t index) noexcept {
  return mix(mix(seed) + (index + 1) * 0x9e37'79b9'7f4a'7c15);
}

/// Stops above the subnormals, so that no value is zero.
constexpr std::uint64_t most_halvings(const encoding& type) noexcept {
  return type.bias < 2 ? 0 : std::min<std::uint64_t>(11, type.bias - 2);
}

inline double value_of_draw(const encoding& type, std::uint64_t bits) noexcept {
  const std::uint64_t stop = std::uint64_t{1} << (63 - most_halvings(type));
  const auto halvings = static_cast<std::uint64_t>(__builtin_clzll(bits | stop));
  const std::uint64_t mantissa = bits & ((std::uint64_t{1} << type.mantissa_bits) - 1);
  const std::uint64_t wide =
      (bits >> 52U << 63U) | (1022 - halvings) << 52U | mantissa << (52 - type.mantissa_bits);
  double value = 0;
  std::memcpy(&value, &wide, sizeof value);
  return value;
}

}  // namespace tare::detail
