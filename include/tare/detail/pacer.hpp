#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <tare/detail/device.hpp>
#include <tare/detail/rig.hpp>
#include <tare/duration.hpp>
#include <thread>

namespace tare::detail {

TARE_DETAIL_COLD inline void rest(double seconds) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(nanoseconds(seconds)));
}

/// Burst load: rests the card, but only as far as its clock asks for it. Times are in seconds.
class pacer {
 public:
  /// Waits for a card that earlier work has left slow.
  TARE_DETAIL_COLD explicit pacer(rig& scale) : rig_(scale), rested_(scale.state().rested_clock) {
    if (rested_ == 0) rested_ = 1e3 * device_attribute(cudaDevAttrClockRate);
    if (sags(read_clock())) recover(HUGE_VAL);
    reference_ = rested_;
  }

  /// The clock that samples should have had, in hertz.
  [[nodiscard]] double reference() const noexcept { return reference_; }

  /// The clock, given a reading from right after a sample. A heavy kernel's current draw stretches
  /// the clock for a moment, which no rest prevents; a power cap lasts for milliseconds.
  TARE_DETAIL_COLD double lasting(double clock) {
    return sags(clock) ? rig_.look(200e-6).clock : clock;
  }

  /// After a sample that kept the GPU `busy` and left it at `clock`.
  TARE_DETAIL_COLD void pace(double clock, double busy, double deadline) {
    if (clock > rested_ * (1 + margin)) {  // many cards boost beyond their rated clock
      rested_ = std::max(rested_, std::min(clock, read_clock()));
      reference_ = std::max(reference_, rested_);
    }
    if (sags(clock)) {
      rest_ratio_ = std::clamp(2 * rest_ratio_, 2.0, 8.0);
      recover(deadline);
    }
    if (rest_ratio_ > 0) {
      rest(std::clamp(deadline - host_now(), 0.0, std::min(rest_ratio_ * busy, longest_rest)));
    }
  }

 private:
  static constexpr double margin = 0.025;
  static constexpr double longest_rest = 0.1;

  [[nodiscard]] bool sags(double clock) const noexcept {
    return clock > 0 && clock < rested_ * (1 - margin);
  }

  double read_clock() { return rig_.look(4 * watch::glance).clock; }

  /// An H100 is back in under 0.1 s. A clock that stops rising is where this card rests: it is
  /// locked, or warm, or never reaches its rating.
  TARE_DETAIL_COLD void recover(double deadline) {
    constexpr double stalled_after = 0.1;
    double best = 0;
    double last_rise = host_now();
    while (host_now() < deadline) {
      rest(2e-3);
      const double clock = read_clock();
      if (clock >= rested_ * (1 - margin / 2)) return;
      if (clock > best * (1 + margin / 2)) {
        best = clock;
        last_rise = host_now();
      } else if (host_now() - last_rise > stalled_after) {
        if (best > 0) rested_ = best;
        return;
      }
    }
  }

  rig& rig_;
  double& rested_;
  double reference_ = 0;
  double rest_ratio_ = 0;
};

}  // namespace tare::detail
