#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

// Only declared, since their headers would double every user's compile time.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)
struct double2;
struct float2;
struct float4;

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
  bool is_signed = true;

  [[nodiscard]] constexpr bool is_integer() const noexcept { return bias == 0; }
  /// Kernels compute such types in FP32, so their own rounding is most of their error.
  [[nodiscard]] constexpr bool is_narrow() const noexcept { return bytes <= 2; }
  [[nodiscard]] constexpr std::uint64_t sign_bit() const noexcept {
    return std::uint64_t{1} << (8 * bytes - 1);
  }
  [[nodiscard]] constexpr std::uint64_t mantissa_mask() const noexcept {
    return (std::uint64_t{1} << mantissa_bits) - 1;
  }
  [[nodiscard]] constexpr bool has_scalars_of(const encoding& other) const noexcept {
    return bytes == other.bytes && bias == other.bias && is_signed == other.is_signed;
  }
};

template <class T, class... Any>
inline constexpr bool is_one_of = (std::is_same_v<T, Any> || ...);

/// Whether `T` has the shape of `std::complex<Real>`.
template <class T, class Real, class = void>
inline constexpr bool is_complex_of = false;

template <class T, class Real>
inline constexpr bool is_complex_of<
    T, Real, std::void_t<typename T::value_type, decltype(std::declval<const T&>().imag())>> =
    std::is_same_v<typename T::value_type, Real> && sizeof(T) == 2 * sizeof(Real);

template <class T>
constexpr encoding encoding_of() noexcept {
  if constexpr (is_one_of<T, double, double2> || is_complex_of<T, double>) {
    return {8, 52, 1023, 0x7ff0'0000'0000'0000, sizeof(T) / 8};
  } else if constexpr (is_one_of<T, float, float2, float4> || is_complex_of<T, float>) {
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
                  "the element must be an integer, or a real or complex floating-point type; "
                  "for any other, cast the pointer to its scalars and count those");
    return {sizeof(T), 0, 0, 0, 1, std::is_signed_v<T>};
  }
}

/// SplitMix64's finalizer.
constexpr std::uint64_t mix(std::uint64_t x) noexcept {
  x = (x ^ (x >> 30U)) * 0xbf58'476d'1ce4'e5b9;
  x = (x ^ (x >> 27U)) * 0x94d0'49bb'1331'11eb;
  return x ^ (x >> 31U);
}

}  // namespace tare::detail
