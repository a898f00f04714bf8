#pragma once

#include <tare/detail/judge/statistics.hpp>

namespace tare::detail {

/// A tiny copy just before the start event, so that the event is recorded on a copy engine.
enum class lead { none, upload, download };

/// What the timer read around one call, in seconds.
struct reading {
  /// From the start event to the stop event on the stream.
  double stream = 0;
  /// From the start event to the end of the work on all streams; 0 unless those were timed.
  double all_streams = 0;
  /// The part of `all_streams` after the stream had fallen idle.
  double tail = 0;
  /// What an empty kernel took right after the stop event, if there was one. It is more after a
  /// copy, since the stream must come back from the copy engine.
  std::optional<double> next_kernel;
  /// How long the host then waited for the device, once it had waited for the stream.
  double host_tail = 0;
  /// What the host spent inside the work's callable.
  double host = 0;
  /// The most that any member of the team did.
  double slowest_host = 0;
  /// This member's, from before the start event was queued until after the stop event was.
  double queueing = 0;
  /// The SM clock right afterwards, in hertz; 0 if it couldn't be read.
  double clock = 0;
  /// From a probe that times the call in place of the events.
  std::optional<double> traced;
  /// The gate held until everything was queued.
  bool gated = false;
  bool timed_out = false;
  /// There was a `lead`.
  bool led = false;
  /// No delay on the host can have added to `tail`.
  bool exact_tail = false;
  /// From `event_timer::time_write_back`, after some calls in cold mode.
  std::optional<double> write_back;
};

/// Traffic on the PCIe bus commonly delays an event by up to this many seconds.
inline constexpr double bus_noise = 12e-6;

/// How late some events came with no work to delay them, in seconds; 0 is on time.
struct lateness {
  std::array<double, 32> delays{};
  /// Of these and all before them, since traffic comes in bursts.
  double worst = 0;

  [[nodiscard]] bool could_explain(double delay) const noexcept {
    return worst > 0 && delay <= std::max(bus_noise, 3 * worst);
  }

  /// The chance of a delay of at least this much, erring on the high side.
  [[nodiscard]] double chance_of(double delay) const noexcept {
    double count = 2;
    for (const double each : delays) count += each >= delay ? 1 : 0;
    return count / static_cast<double>(delays.size() + 2);
  }
};

/// The median of readings of `reading::next_kernel`, without those that the bus has delayed. The
/// least of them won't do: on some streams they scatter by 1 µs, to either side.
inline double usual_next_kernel(const std::vector<double>& seen) {
  const double undelayed = distribution(seen).quantile(0) + 2e-6;
  return median_of(seen, outside(seen, undelayed, HUGE_VAL));
}

/// What the timer reads around known work, and what follows from that. Times are in seconds.
struct overhead_figures {
  /// Around nothing.
  double empty = 0;
  /// Around a tiny kernel that stores a few words.
  double kernel = 0;
  /// That kernel's own duration.
  double kernel_itself = 0;
  /// `reading::tail` and `reading::host_tail` when no other stream is busy.
  double tail = 0;
  double host_tail = 0;
  double tick = 0;
  /// How far apart the middle half of the readings of `kernel` are.
  double scatter = 0;
  /// What launching that kernel costs the host.
  double launch = 0;
  /// `reading::next_kernel` after a kernel.
  double next_kernel = 0;

  /// Readings are usually within a few tenths of a microsecond of each other.
  [[nodiscard]] bool bus_is_busy() const noexcept { return scatter > 2e-6 + 2 * tick; }

  /// Even a four-byte memset reads 0.4 of the way from nothing to a kernel.
  [[nodiscard]] bool is_nothing(double gross) const noexcept { return share(gross) < 0.2; }
  [[nodiscard]] bool is_less_than_a_kernel(double gross) const noexcept {
    return share(gross) < 0.6;
  }

  /// For a `reading::tail` that is exact.
  [[nodiscard]] bool is_late(double seen) const noexcept { return seen - tail > 1e-6 + 2 * tick; }

  /// For readings of `reading::next_kernel`, to which a copy adds 0.8 µs or more on an H200.
  [[nodiscard]] bool follows_a_copy(const std::vector<double>& seen) const {
    return usual_next_kernel(seen) - next_kernel > 0.55e-6 + tick;
  }

  /// What the timer adds to a gated kernel. For other work only `empty`, the events' own cost, is
  /// known; the time of an ungated call thus stays an upper bound.
  [[nodiscard]] double of_kernel() const noexcept { return kernel - kernel_itself; }

  /// How far that is from a given kernel's real overhead. Against a profiler, most kernels differ
  /// by under a fifth of `kernel_itself`, and 95% by under half.
  [[nodiscard]] double usual_error() const noexcept { return error_at(0.2); }
  [[nodiscard]] double largest_error() const noexcept { return error_at(0.5); }

 private:
  [[nodiscard]] double error_at(double share_of_kernel) const noexcept {
    return share_of_kernel * kernel_itself + tick / 2 + (bus_is_busy() ? scatter : 0);
  }

  [[nodiscard]] double share(double gross) const noexcept {
    return kernel > empty ? (gross - empty) / (kernel - empty) : 1;
  }
};

}  // namespace tare::detail
