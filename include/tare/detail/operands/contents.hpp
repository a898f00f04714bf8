#pragma once

#include <tare/detail/operands/tally.hpp>

namespace tare::detail {

/// What an input or a reference holds, gathered chunk by chunk.
class contents {
 public:
  void add(const chunk& part) {
    scalars_ += part.size;
    if (part.type.is_integer()) {
      const auto is_set = [](unsigned char byte) { return byte != 0; };
      any_set_ = any_set_ || std::any_of(part.data, part.data + part.bytes(), is_set);
      return;
    }
    double_block block;
    for (std::size_t begin = 0; begin < part.size; begin += block.size()) {
      const std::size_t count = std::min(block.size(), part.size - begin);
      if (count < block.size()) block.fill(0);
      widen(part, begin, count, block.data());
      if (add_if_ordinary(block)) continue;
      for (std::size_t i = 0; i < count; ++i) {
        if (is_finite(block[i])) {
          sizes_.add(std::abs(block[i]));
        } else if (not_finite_.add(part.first + begin + i, part.type)) {
          not_finite_.detail = "is " + value_text(part, begin + i);
        }
      }
    }
  }

  [[nodiscard]] bool all_zero() const noexcept {
    return !any_set_ && sizes_.largest == 0 && not_finite_.count == 0;
  }
  [[nodiscard]] const tally& not_finite() const noexcept { return not_finite_; }
  [[nodiscard]] std::uint64_t scalars() const noexcept { return scalars_; }

  /// The root mean square of the finite values; 0 for integers. A huge value that stands for
  /// infinity, as the -1e9 of a mask does, says nothing of the others' size and counts as 0.
  [[nodiscard]] double typical_size() const noexcept {
    const auto all = static_cast<double>(scalars_);
    const bool is_mask =
        sizes_.largest >= 1e30 || (sizes_.largest >= least_mask && 64 * sizes_.times_largest > all);
    return std::sqrt((sizes_.other_squares + (is_mask ? 0 : sizes_.largest_squares())) / all);
  }

 private:
  static constexpr double least_mask = 1e4;

  /// The quick way, for a block whose squares add up to so little that all of its values are finite
  /// and none is a mask.
  bool add_if_ordinary(const double_block& block) noexcept {
    const double* values = block.data();
    double even = 0;
    double odd = 0;
    for (std::size_t i = 0; i < std::tuple_size_v<double_block>; i += 2) {
      even += values[i] * values[i];
      odd += values[i + 1] * values[i + 1];
    }
    const double squares = even + odd;
    // Squares of tiny values underflow to 0.
    if (!is_finite(squares) || squares == 0 || squares >= least_mask * least_mask) return false;
    sizes_.other_squares += squares;
    any_set_ = true;
    return true;
  }

  struct sizes {
    double largest = 0;
    double times_largest = 0;
    double other_squares = 0;

    /// Bounded, so that no sum overflows.
    static double square(double size) noexcept { return size < 1e140 ? size * size : 1e280; }
    [[nodiscard]] double largest_squares() const noexcept {
      return times_largest * square(largest);
    }

    void add(double size) noexcept {
      if (size < largest) {
        other_squares += square(size);
      } else if (size == largest) {
        times_largest += 1;
      } else {
        *this = {size, 1, other_squares + largest_squares()};
      }
    }
  };

  std::uint64_t scalars_ = 0;
  bool any_set_ = false;
  sizes sizes_;
  tally not_finite_;
};

}  // namespace tare::detail
