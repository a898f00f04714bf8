#pragma once

#include <tare/detail/operands/declaration.hpp>
#include <tare/detail/operands/tally.hpp>

namespace tare::detail {

/// Finds floating-point `in_out` data that a call left as it was, where the reference has moved. A
/// small update, such as a gradient step, is within any tolerance that follows the data's size.
class lost_updates {
 public:
  void add(const chunk& got, const chunk& before, const chunk& expected) {
    const double roundings = std::ldexp(
        4.0, -static_cast<int>(std::min(got.type.mantissa_bits, expected.type.mantissa_bits)));
    double_block old_block;
    double_block expected_block;
    double* const old = old_block.data();
    double* const wanted = expected_block.data();
    for (std::size_t begin = 0; begin < got.size; begin += old_block.size()) {
      const std::size_t count = std::min(old_block.size(), got.size - begin);
      widen(before, begin, count, old);
      widen(expected, begin, count, wanted);
      for (std::size_t i = 0; i < count; ++i) {
        if (!(std::abs(wanted[i] - old[i]) > roundings * std::abs(old[i]))) continue;
        const std::size_t index = begin + i;
        if (got.bits(index) != before.bits(index) || !lost_.add(got.first + index, got.type))
          continue;
        lost_.detail = format("is still %s where %s was expected", value_text(got, index).c_str(),
                              value_text(expected, index).c_str());
      }
    }
  }

  /// A few may be sums that cancel in one order and not in another.
  [[nodiscard]] tally found(const elements& data) const {
    return 50 * lost_.count > data.count ? lost_ : tally{};
  }

 private:
  tally lost_;
};

}  // namespace tare::detail
