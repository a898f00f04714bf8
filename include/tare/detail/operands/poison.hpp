#pragma once

// What an output is filled with before a call, and how to tell afterwards what is left of that.

#include <tare/detail/operands/declaration.hpp>
#include <tare/detail/operands/tally.hpp>

namespace tare::detail {

/// What each chunk of an output is filled with. For floating-point types it is a NaN that no
/// arithmetic makes. Integers get random bits, and before the late call the opposite bits, so that
/// no value that a body writes in both calls equals the poison in both.
inline std::vector<unsigned char> make_poison(const elements& output, bool late) {
  const encoding& type = output.type;
  std::uint64_t nans =
      type.sign_bit() | type.not_finite | (0xa5a5'a5a5'a5a5'a5a5 & type.mantissa_mask());
  for (std::uint64_t bytes = type.bytes; bytes < 8; bytes *= 2) nans |= nans << 8 * bytes;
  const std::size_t words =
      (std::min<std::uint64_t>(output.scalars(), chunk_scalars) * type.bytes + 7) / 8;
  std::vector<unsigned char> poison(8 * words);
  for (std::size_t i = 0; i < words; ++i) {
    const std::uint64_t word = !type.is_integer() ? nans : late ? ~mix(i + 1) : mix(i + 1);
    std::memcpy(poison.data() + 8 * i, &word, 8);
  }
  return poison;
}

/// `poison` is null for data that has none.
inline bool is_poison(const chunk& part, std::size_t index, const unsigned char* poison) noexcept {
  const std::size_t at = index * part.type.bytes;
  return poison != nullptr && std::memcmp(part.data + at, poison + at, part.type.bytes) == 0;
}

/// For floating-point types: adds what is still poison to `unwritten`, and other NaNs to `nans`.
inline void find_nans(const chunk& part, const unsigned char* poison, tally& unwritten,
                      tally& nans) {
  for_each_value(part, [&](std::size_t i, double value) {
    if (is_nan(value))
      (is_poison(part, i, poison) ? unwritten : nans).add(part.first + i, part.type);
  });
}

/// Finds the integers that one body leaves unwritten. Any of them may equal the poison by chance,
/// so it takes 64 bits of evidence: eight bytes in a row, or the same element in both calls.
class unwritten_integers {
 public:
  /// Before the chunks of the early call, and again before those of the late one.
  void begin(const elements& output, bool late) {
    late_ = late;
    scalars_ = output.scalars();
    bytes_ = output.type.bytes;
    if (!late) early_poison_ = std::vector<unsigned char>(scalars_ / 8 + 1);
    early_digest_ = std::exchange(digest_, 0);
    run_ = 0;
    in_runs_ = in_both_ = {};
  }

  void add(const chunk& part, const unsigned char* poison) {
    with_unsigned(bytes_, [&](auto zero) { scan<decltype(zero)>(part, poison); });
  }

  [[nodiscard]] const tally& found() const noexcept {
    // Narrow values that differ from call to call do match both poisons now and then.
    const double by_chance =
        std::ldexp(static_cast<double>(scalars_), -16 * static_cast<int>(bytes_));
    const bool certain = bytes_ >= 4 || digest_ == early_digest_ ||
                         static_cast<double>(in_both_.count) > 12 + 2 * by_chance;
    return certain && in_both_.count > in_runs_.count ? in_both_ : in_runs_;
  }

 private:
  template <class Bits>
  void scan(const chunk& part, const unsigned char* poison) {
    std::uint64_t digest = digest_;
    for (std::size_t i = 0; i < part.size; ++i) {
      const Bits value = load_as<Bits>(part.data, i);
      const Bits pattern = load_as<Bits>(poison, i);
      if (value == pattern) add_match(part.first + i, part.type);
      if constexpr (sizeof(Bits) < 4) {
        const bool either = value == pattern || value == static_cast<Bits>(~pattern);
        digest = digest * 0x9e37'79b9'7f4a'7c15 + (either ? 0 : value + 1U);
      }
    }
    digest_ = digest;
  }

  void add_match(std::uint64_t index, const encoding& type) {
    const std::uint64_t enough = 8 / bytes_;
    run_ = index == run_end_ ? run_ + 1 : 1;
    run_end_ = index + 1;
    if (run_ >= enough) {
      for (std::uint64_t i = run_ == enough ? run_end_ - enough : index; i < run_end_; ++i)
        in_runs_.add(i, type);
    }
    const auto bit = static_cast<unsigned char>(1U << index % 8);
    if (!late_) early_poison_[index / 8] |= bit;
    if (late_ && (early_poison_[index / 8] & bit) != 0) in_both_.add(index, type);
  }

  bool late_ = false;
  std::uint64_t scalars_ = 0;
  std::uint64_t bytes_ = 0;
  /// A bit for each element.
  std::vector<unsigned char> early_poison_;
  /// Of all but the poisons. If the two are equal, the body has written the same in both calls.
  std::uint64_t digest_ = 0;
  std::uint64_t early_digest_ = 0;
  std::uint64_t run_ = 0;
  std::uint64_t run_end_ = 0;
  tally in_runs_;
  tally in_both_;
};

}  // namespace tare::detail
