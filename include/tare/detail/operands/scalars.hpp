#pragma once

// Reading scalars of any encoding on the host.

#include <tare/detail/base/text.hpp>
#include <tare/detail/operands/encoding.hpp>

namespace tare::detail {

/// Operands go through the host in chunks of this many scalars.
inline constexpr std::size_t chunk_scalars = std::size_t{1} << 18U;

/// Consecutive scalars of an operand, on the host.
struct chunk {
  const unsigned char* data;
  std::size_t size;
  /// The place of the first in the operand.
  std::uint64_t first;
  encoding type;

  [[nodiscard]] std::size_t bytes() const noexcept { return size * type.bytes; }
  [[nodiscard]] std::uint64_t bits(std::size_t index) const noexcept {
    std::uint64_t value = 0;  // CUDA's hosts are all little-endian
    std::memcpy(&value, data + index * type.bytes, type.bytes);
    return value;
  }
};

template <class T>
T load_as(const void* data, std::size_t index = 0) noexcept {
  T value;
  std::memcpy(&value, static_cast<const unsigned char*>(data) + index * sizeof value, sizeof value);
  return value;
}

/// Calls `act` with a zero of the unsigned type that has `bytes` bytes.
template <class Act>
void with_unsigned(std::uint64_t bytes, const Act& act) {
  if (bytes == 1) return act(std::uint8_t{});
  if (bytes == 2) return act(std::uint16_t{});
  if (bytes == 4) return act(std::uint32_t{});
  act(std::uint64_t{});
}

// These go by the bits, since -ffast-math makes std::isnan false for everything.

inline constexpr std::uint64_t infinity_bits = 0x7ff0'0000'0000'0000;

inline bool is_finite(double value) noexcept {
  return load_as<std::uint64_t>(&value) << 1U < infinity_bits << 1U;
}

inline bool is_nan(double value) noexcept {
  return load_as<std::uint64_t>(&value) << 1U > infinity_bits << 1U;
}

/// For the floating-point types of one and two bytes.
template <class Bits>
void widen_small(const encoding type, const unsigned char* data, std::size_t count, double* out) {
  // In a double's own fields, the exponent and the mantissa give the value but for the bias.
  const double rebias = std::ldexp(1.0, 1023 - static_cast<int>(type.bias));
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t bits = load_as<Bits>(data, i);
    std::uint64_t wide = (bits & ~type.sign_bit()) << (52 - type.mantissa_bits);
    if ((bits & type.not_finite) == type.not_finite) wide |= infinity_bits;
    wide |= bits >> (8 * sizeof(Bits) - 1) << 63U;
    out[i] = load_as<double>(&wide) * rebias;
  }
}

/// Writes the exact values of `count` floating-point scalars, from `begin` on.
inline void widen(const chunk& from, std::size_t begin, std::size_t count, double* out) {
  const unsigned char* data = from.data + begin * from.type.bytes;
  if (from.type.bytes == 1) return widen_small<std::uint8_t>(from.type, data, count, out);
  if (from.type.bytes == 2) return widen_small<std::uint16_t>(from.type, data, count, out);
  if (from.type.bytes == 4) {
    for (std::size_t i = 0; i < count; ++i) out[i] = load_as<float>(data, i);
  } else {
    std::memcpy(out, data, count * sizeof(double));
  }
}

/// Few enough doubles to stay in the CPU's first cache.
using double_block = std::array<double, 1024>;

/// Calls `visit(index, value)` for each floating-point scalar.
template <class Visit>
void for_each_value(const chunk& from, const Visit& visit) {
  double_block block;
  double* const values = block.data();
  for (std::size_t begin = 0; begin < from.size; begin += block.size()) {
    const std::size_t count = std::min(block.size(), from.size - begin);
    widen(from, begin, count, values);
    for (std::size_t i = 0; i < count; ++i) visit(begin + i, values[i]);
  }
}

/// The same for two chunks of one size: `visit(index, value, other_value)`.
template <class Visit>
void for_each_pair(const chunk& one, const chunk& other, const Visit& visit) {
  double_block block;
  double* const others = block.data();
  for_each_value(one, [&](std::size_t i, double value) {
    const std::size_t place = i % std::tuple_size_v<double_block>;
    if (place == 0) widen(other, i, std::min(block.size(), other.size - i), others);
    visit(i, value, others[place]);
  });
}

/// With enough digits to tell any two values of the type apart.
inline std::string value_text(const chunk& from, std::size_t index) {
  if (from.type.is_integer()) {
    const std::uint64_t bits = from.bits(index);
    const std::uint64_t sign = from.type.sign_bit();
    if (!from.type.is_signed) return format("%llu", static_cast<unsigned long long>(bits));
    return format("%lld", static_cast<long long>((bits ^ sign) - sign));
  }
  double value = 0;
  widen(from, index, 1, &value);
  if (is_nan(value)) return "NaN";
  return format("%.*g", from.type.bytes == 8 ? 17 : from.type.bytes == 4 ? 9 : 5, value);
}

}  // namespace tare::detail
