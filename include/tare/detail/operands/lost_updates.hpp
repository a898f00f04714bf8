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
    for_each_pair(before, expected, [&](std::size_t i, double old, double wanted) {
      if (!(std::abs(wanted - old) > roundings * std::abs(old))) return;
      if (got.bits(i) != before.bits(i) || !lost_.add(got.first + i, got.type)) return;
      lost_.detail = format("is still %s where %s was expected", value_text(got, i).c_str(),
                            value_text(expected, i).c_str());
    });
  }

  /// A few may be sums that cancel in one order and not in another.
  [[nodiscard]] tally found(const elements& data) const {
    return 50 * lost_.count > data.count ? lost_ : tally{};
  }

 private:
  tally lost_;
};

}  // namespace tare::detail
