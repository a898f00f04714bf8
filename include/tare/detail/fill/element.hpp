#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector_types.h>

#include <complex>
#include <tare/detail/base/standard.hpp>

namespace tare::detail {

/// How an element type is stored: `parts` scalars of `bytes` each.
struct encoding {
  std::uint64_t bytes;
  /// Both are 0 for an integer.
  std::uint64_t mantissa_bits;
  std::uint64_t bias;
  /// A scalar with all of these bits set is an infinity or a NaN.
  std::uint64_t not_finite;
  std::uint64_t parts = 1;
};

template <class T, class... Any>
inline constexpr bool is_one_of = (std::is_same_v<T, Any> || ...);

template <class T>
constexpr encoding encoding_of() noexcept {
  if constexpr (is_one_of<T, double, double2, std::complex<double>>) {
    return {8, 52, 1023, 0x7ff0'0000'0000'0000, sizeof(T) / 8};
  } else if constexpr (is_one_of<T, float, float2, float4, std::complex<float>>) {
    return {4, 23, 127, 0x7f80'0000, sizeof(T) / 4};
  } else if constexpr (is_one_of<T, __half, __half2>) {
    return {2, 10, 15, 0x7c00, sizeof(T) / 2};
  } else if constexpr (is_one_of<T, __nv_bfloat16, __nv_bfloat162>) {
    return {2, 7, 127, 0x7f80, sizeof(T) / 2};
  } else if constexpr (std::is_same_v<T, __nv_fp8_e4m3>) {
    return {1, 3, 7, 0x7f};  // no infinities: the top exponent holds numbers, and one NaN
  } else if constexpr (std::is_same_v<T, __nv_fp8_e5m2>) {
    return {1, 2, 15, 0x7c};
  } else {
    static_assert(std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                  "the element must be an integer, or a real or complex floating-point type");
    return {sizeof(T), 0, 0, 0};
  }
}

/// SplitMix64's finalizer.
constexpr std::uint64_t mix(std::uint64_t x) noexcept {
  x = (x ^ (x >> 30U)) * 0xbf58'476d'1ce4'e5b9;
  x = (x ^ (x >> 27U)) * 0x94d0'49bb'1331'11eb;
  return x ^ (x >> 31U);
}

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
