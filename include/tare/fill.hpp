#pragma once

#include <tare/detail/fill/element.hpp>
#include <tare/detail/fill/kernels.hpp>
#include <tare/memory.hpp>

// The functions that touch memory take the current device's, or pinned memory. They wait for the
// device before and after, so they belong off the clock.

namespace tare {

/// Floating-point scalars become uniform in (-1, 1), with full mantissas and no zeros: a card draws
/// less power on plainer data, and so runs faster. Integers get random bits.
template <class T>
void fill_random(T* data, std::size_t count, std::uint64_t seed) {
  constexpr detail::encoding type = detail::encoding_of<T>();
  detail::run_fill_kernel(
      "tare_fill", {detail::address_of(data), checked_size(count, type.parts), type.bytes,
                    detail::mix(seed), type.mantissa_bits, type.bias, detail::most_halvings(type)});
}

template <class T>
[[nodiscard]] device_buffer<T> random_buffer(std::size_t count, std::uint64_t seed) {
  device_buffer<T> buffer(count);
  fill_random(buffer.data(), count, seed);
  return buffer;
}

/// Exactly what `fill_random` writes at `index`, so that a reference on the host needs no download.
/// The index counts scalars, of which a complex element has two.
template <class T>
[[nodiscard]] double random_value(std::uint64_t seed, std::uint64_t index) noexcept {
  constexpr detail::encoding type = detail::encoding_of<T>();
  static_assert(type.bias != 0, "random_value is for floating-point types");
  return detail::value_of_draw(type, detail::draw(seed, index));
}

/// Poisons an output, so that `count_not_finite` finds whatever a call leaves unwritten.
template <class T>
void fill_nan(T* data, std::size_t count) {
  static_assert(detail::encoding_of<T>().bias != 0, "an integer has no NaN");
  if (count == 0) return;
  TARE_CHECK(cudaDeviceSynchronize());
  TARE_CHECK(cudaMemset(data, 0xff, checked_size(count, sizeof(T))));
  TARE_CHECK(cudaDeviceSynchronize());
}

/// How many scalars of `count` elements are infinite or NaN.
template <class T>
[[nodiscard]] std::uint64_t count_not_finite(const T* data, std::size_t count) {
  constexpr detail::encoding type = detail::encoding_of<T>();
  static_assert(type.bias != 0, "an integer is always finite");
  const device_buffer<std::uint64_t> total(std::vector<std::uint64_t>(1));
  detail::run_fill_kernel("tare_count",
                          {detail::address_of(data), checked_size(count, type.parts), type.bytes,
                           type.not_finite, detail::address_of(total.data())});
  return total.to_host().front();
}

}  // namespace tare
