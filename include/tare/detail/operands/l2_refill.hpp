#pragma once

#include <tare/detail/operands/pass_runner.hpp>

namespace tare::detail {

/// For hot mode. The saved copy of `in_out` data passes through L2 when it is restored, and can
/// evict what the last call left there. This reads the operands back in.
class l2_refill {
 public:
  l2_refill() = default;

  explicit l2_refill(span<const declaration> all) {
    double bytes = 0;
    for (const declaration& each : all) {
      if (!is_on_current_device(each.data)) continue;
      operands_.push_back(each.data);
      bytes += static_cast<double>(each.data.bytes());
    }
    const double share = bytes / device_attribute(cudaDevAttrL2CacheSize);
    falls_short_ = share > surely_fits && share < streams_through;
    if (share > 1) operands_.clear();
  }

  void run(pass_runner& passes) const {
    for (const elements& each : operands_) passes.run(pass_over(pass::step::touch, each));
  }

  /// Whether a call may still find L2 otherwise than the call before it would have left it.
  [[nodiscard]] bool falls_short() const noexcept { return falls_short_; }

 private:
  /// As shares of L2. Between the two, which lines a call finds there depends on the order of its
  /// own reads and writes. Outside them, an H200 reads within 0.2 µs or 2% of its time without.
  static constexpr double surely_fits = 0.3;
  static constexpr double streams_through = 1.25;

  std::vector<elements> operands_;
  bool falls_short_ = false;
};

}  // namespace tare::detail
