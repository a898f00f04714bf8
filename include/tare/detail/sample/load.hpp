#pragma once

#include <tare/detail/sample/event_timer.hpp>

namespace tare::detail {

/// Burst load: rests the card, but only as far as its clock asks for it. Times are in seconds.
class cooldown {
 public:
  /// Waits for a card that earlier work, or the lack of any, has left slow.
  explicit cooldown(event_timer& timer)
      : timer_(timer),
        healthy_(timer.state().healthy_clock),
        rested_(timer.state().rested_clock),
        needs_load_(timer.state().clock_needs_load) {
    if (rested_ == 0) healthy_ = rested_ = 1e3 * device_attribute(cudaDevAttrClockRate);
    if (!is_slowed_by_heat()) rested_ = healthy_;
    if (is_low(read_clock())) recover(HUGE_VAL);
    if (!is_slowed_by_heat()) healthy_ = rested_;  // it is locked, or never reaches its rating
  }

  /// The clock that samples should have had, in hertz.
  [[nodiscard]] double reference() const noexcept { return healthy_; }

  /// All that NVML has said while the clock was low.
  [[nodiscard]] std::uint64_t reasons() const noexcept { return reasons_; }

  /// The clock, given a reading from right after a sample. A heavy kernel's current draw stretches
  /// the clock for a moment, which no rest prevents; a power cap lasts for milliseconds.
  double lasting_clock(double clock) { return is_low(clock) ? exact_clock() : clock; }

  /// After a sample that kept the GPU `busy` and left it at `clock`.
  void after_sample(double clock, double busy, double deadline) {
    if (clock > rested_ * (1 + margin)) {  // many cards boost beyond their rated clock
      rested_ = std::max(rested_, std::min(clock, exact_clock()));
      healthy_ = std::max(healthy_, rested_);
    }
    if (is_low(clock)) {
      ask_why();
      rest_ratio_ = std::clamp(2 * rest_ratio_, least_rest_ratio, most_rest_ratio);
      recover(deadline);
    }
    if (rest_ratio_ > 0) {
      pause(std::clamp(deadline - host_now(), 0.0, std::min(rest_ratio_ * busy, longest_rest)));
    }
  }

  /// The same after calls in a loop, which read no clock. Less work than this can't lower it.
  void after_chunk(double busy, double deadline) {
    constexpr double too_short_to_heat = 1e-3;
    after_sample(busy > too_short_to_heat ? lasting_clock(read_clock()) : 0, busy, deadline);
  }

 private:
  /// A clock that is within this share of the rested one counts as that.
  static constexpr double margin = 0.025;
  /// A rest is so many times the work before it, and doubles whenever the clock has dropped again.
  static constexpr double least_rest_ratio = 2;
  static constexpr double most_rest_ratio = 8;
  static constexpr double longest_rest = 0.1;

  [[nodiscard]] bool is_low(double clock) const noexcept {
    return clock > 0 && clock < rested_ * (1 - margin);
  }

  std::uint64_t ask_why() {
    if (!nvml_) nvml_.emplace(timer_.device());
    const std::uint64_t now = nvml_->clock_reasons();
    reasons_ |= now;
    return now;
  }

  /// The GPU's timer now and then jumps by a microsecond, which a brief reading takes for 5%.
  double exact_clock() { return timer_.read_clock(200e-6).clock; }
  double read_clock() { return timer_.read_clock(4 * clock_reader::brief).clock; }

  /// One thread that spins draws next to no power, and yet keeps a card from idling.
  void pause(double seconds) {
    if (needs_load_) {
      timer_.read_clock(seconds);
    } else {
      rest(seconds);
    }
  }

  /// Pauses until the clock is back, which takes an H100 under 0.1 s. If it stops rising short of
  /// that, returns the best that it reached; otherwise 0.
  double stalls_at(double deadline) {
    constexpr double stalled_after = 0.1;
    double best = 0;
    double last_rise = host_now();
    while (host_now() < deadline) {
      pause(2e-3);
      const double clock = read_clock();
      if (clock >= rested_ * (1 - margin / 2)) break;
      if (clock > best * (1 + margin / 2)) {
        best = clock;
        last_rise = host_now();
      } else if (host_now() - last_rise > stalled_after) {
        return best;
      }
    }
    return 0;
  }

  /// A clock that no rest brings back may be that of an idle card, as on a Jetson. If load doesn't
  /// raise it either, further rests are of no use.
  void recover(double deadline) {
    double best = stalls_at(deadline);
    if (best > 0 && !std::exchange(needs_load_, true)) {
      const double idle = std::exchange(best, stalls_at(deadline));
      needs_load_ = exact_clock() > idle * (1 + margin);
    }
    if (best > 0) rested_ = std::min(rested_, best);
  }

  bool is_slowed_by_heat() { return rested_ < healthy_ && (ask_why() & nvml::heat_reasons) != 0; }

  event_timer& timer_;
  double& healthy_;
  double& rested_;
  bool& needs_load_;
  double rest_ratio_ = 0;
  std::optional<nvml> nvml_;
  std::uint64_t reasons_ = 0;
};

/// Under sustained load the clock swings about its mean, and this many seconds span that.
inline constexpr double clock_swing = 0.25;

/// Sustained load: runs `work` until the clock is steady, or for some seconds. `work` returns the
/// clock, or a negative number to give up, and then there is no trend.
inline std::optional<clock_trend> load_until_settled(team& others, function_ref<double()> work) {
  constexpr double longest = 4;
  const double began = host_now();
  clock_trend trend;
  do {
    double sum = 0;
    double readings = 0;
    for (const double end = host_now() + clock_swing; others.reduce_or(host_now() < end);) {
      const double clock = work();
      if (clock < 0) return std::nullopt;
      sum += clock;
      readings += clock > 0 ? 1 : 0;
    }
    trend = {trend.latest, sum / std::max(readings, 1.0)};
  } while (others.reduce_or(!trend.steady() && host_now() < began + longest));
  return trend;
}

}  // namespace tare::detail
