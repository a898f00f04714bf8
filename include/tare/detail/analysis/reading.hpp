#pragma once

#include <tare/detail/base/standard.hpp>

namespace tare::detail {

/// What the timer read around one call, in seconds.
struct reading {
  /// From the start event to the stop event on the stream.
  double stream = 0;
  /// From the start event to the end of the work on all streams; 0 unless those were timed.
  double all_streams = 0;
  /// The part of `all_streams` after the stream had fallen idle.
  double tail = 0;
  /// How long the host then waited for the device, once it had waited for the stream.
  double host_tail = 0;
  /// What the host spent inside the work's callable.
  double host = 0;
  /// The SM clock right afterwards, in hertz; 0 if it couldn't be read.
  double clock = 0;
  /// From a probe that times the call in place of the events.
  std::optional<double> traced;
  /// The gate held until everything was queued.
  bool gated = false;
  bool timed_out = false;
};

/// What the timer reads around known work, and what follows from that. Times are in seconds.
struct overhead_figures {
  /// Around nothing.
  double empty = 0;
  /// Around an empty kernel.
  double kernel = 0;
  /// That kernel's own duration.
  double kernel_itself = 0;
  /// `reading::tail` and `reading::host_tail` when no other stream is busy.
  double tail = 0;
  double host_tail = 0;
  double tick = 0;

  /// Even a four-byte memset reads 0.4 of the way from nothing to a kernel.
  [[nodiscard]] bool is_nothing(double gross) const noexcept { return share(gross) < 0.2; }
  [[nodiscard]] bool is_less_than_a_kernel(double gross) const noexcept {
    return share(gross) < 0.6;
  }

  /// For the `reading::tail` of a gated call.
  [[nodiscard]] bool is_late(double seen) const noexcept { return seen - tail > 1e-6 + 2 * tick; }

  /// Only the events' own cost is known for a body that launches no kernel, and for an ungated one,
  /// whose time thus stays an upper bound.
  [[nodiscard]] double to_subtract(double gross, bool gated) const noexcept {
    return gated && !is_less_than_a_kernel(gross) ? kernel - kernel_itself : empty;
  }

  /// How far that may be from a given kernel's real overhead. Against a profiler, single kernels
  /// differ by up to a fifth of the empty kernel's duration.
  [[nodiscard]] double error() const noexcept { return 0.2 * kernel_itself + tick / 2; }

 private:
  [[nodiscard]] double share(double gross) const noexcept {
    return kernel > empty ? (gross - empty) / (kernel - empty) : 1;
  }
};

}  // namespace tare::detail
