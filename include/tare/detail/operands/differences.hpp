#pragma once

// Holding a chunk of an output against the same chunk of its reference.

#include <tare/detail/operands/poison.hpp>

namespace tare::detail {

struct differences {
  tolerance allowed;
  /// What the output held before the call; null if it wasn't poisoned.
  const unsigned char* poison = nullptr;
  /// The reference is the baseline's, and where an integer of it equals the poison, it is not yet
  /// known whether the baseline wrote it.
  bool reference_may_be_unwritten = false;
  tally found{};

  void add(const chunk& got, const chunk& expected) {
    if (!got.type.is_integer()) return add_floats(got, expected);
    with_unsigned(got.type.bytes, [&](auto zero) { add_integers<decltype(zero)>(got, expected); });
  }

 private:
  void add_floats(const chunk& got, const chunk& expected) {
    const tolerance limits = allowed;
    for_each_pair(got, expected, [&](std::size_t i, double value, double wanted) {
      if (is_finite(value) && is_finite(wanted)) {
        const double limit = limits.absolute + limits.relative * std::abs(wanted);
        if (std::abs(value - wanted) > limit) note(got, expected, i, limit);
      } else if (!is_same_kind(value, wanted) || is_poison(got, i, poison)) {
        note(got, expected, i, 0);
      }
    });
  }

  /// Where one of the two is not finite: both are NaN, or both the same infinity.
  static bool is_same_kind(double a, double b) noexcept {
    return (is_nan(a) && is_nan(b)) || load_as<std::uint64_t>(&a) == load_as<std::uint64_t>(&b);
  }

  template <class Bits>
  void add_integers(const chunk& got, const chunk& expected) {
    // With the sign bit flipped, signed integers are in the order of their bits.
    const std::uint64_t zero = got.type.is_signed ? got.type.sign_bit() : 0;
    const auto distance = [](std::uint64_t a, std::uint64_t b) {
      return static_cast<double>(a > b ? a - b : b - a);
    };
    for (std::size_t i = 0; i < got.size; ++i) {
      const std::uint64_t value = load_as<Bits>(got.data, i) ^ zero;
      const std::uint64_t wanted = load_as<Bits>(expected.data, i) ^ zero;
      if (value == wanted) continue;
      if (reference_may_be_unwritten && is_poison(expected, i, poison)) continue;
      const double limit = allowed.absolute + allowed.relative * distance(wanted, zero);
      if (distance(value, wanted) > limit) note(got, expected, i, limit);
    }
  }

  void note(const chunk& got, const chunk& expected, std::size_t index, double limit) {
    if (found.add(got.first + index, got.type)) describe_first(got, expected, index, limit);
  }

  void describe_first(const chunk& got, const chunk& expected, std::size_t index, double limit) {
    const bool unwritten = is_poison(got, index, poison);
    found.detail = format("is %s%s where %s was expected", value_text(got, index).c_str(),
                          unwritten ? " (tare's poison, so it was not written)" : "",
                          value_text(expected, index).c_str());
    if (limit > 0 && !unwritten) append(found.detail, ", with a tolerance of %.3g", limit);
  }
};

/// Adds the scalars whose bits are not what they were.
inline void find_changes(const chunk& now, const chunk& before, tally& changed) {
  with_unsigned(now.type.bytes, [&](auto zero) {
    using bits = decltype(zero);
    for (std::size_t i = 0; i < now.size; ++i) {
      if (load_as<bits>(now.data, i) == load_as<bits>(before.data, i)) continue;
      if (!changed.add(now.first + i, now.type)) continue;
      changed.detail =
          format("went from %s to %s", value_text(before, i).c_str(), value_text(now, i).c_str());
    }
  });
}

inline bool are_identical(const chunk& a, const chunk& b) noexcept {
  return a.type.has_scalars_of(b.type) && std::memcmp(a.data, b.data, a.bytes()) == 0;
}

}  // namespace tare::detail
