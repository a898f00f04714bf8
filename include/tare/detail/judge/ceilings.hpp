#pragma once

#include <tare/detail/base/standard.hpp>

namespace tare::detail {

/// The most that a card can do. A rate of 0 is unknown.
struct ceilings {
  /// Bytes a second.
  double memory = 0;
  double l2_bytes = 0;
  double sm_count = 0;
  double rated_clock = 0;
  /// Such as 90 for 9.0.
  int capability = 0;

  /// Bytes a second from any cache, at an SM clock in hertz. L1 delivers 128 a cycle.
  [[nodiscard]] double cache(double clock) const noexcept { return 128 * cycles(clock); }

  /// Dense operations a second on the card's narrowest type of 8 bits or a float, since tare
  /// doesn't know the body's. Where cards of one capability differ, it is the best one's.
  [[nodiscard]] double flops(double clock) const noexcept {
    double a_cycle = 0;
    if (capability < 75)
      a_cycle = 1024;
    else if (capability < 80)
      a_cycle = 2048;
    else if (capability < 90)
      a_cycle = 4096;
    else if (capability < 100 || capability / 10 == 12)
      a_cycle = 8192;
    else if (capability < 120)
      a_cycle = capability == 103 ? 49152 : 32768;
    return a_cycle * cycles(clock);
  }

 private:
  [[nodiscard]] double cycles(double clock) const noexcept {
    return sm_count * std::max(clock, rated_clock);
  }
};

}  // namespace tare::detail
