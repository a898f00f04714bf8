#pragma once

#include <tare/detail/judge/statistics.hpp>
#include <tare/detail/judge/write_back.hpp>
#include <tare/operation.hpp>

namespace tare::detail {

/// What the log of one call shows. A text names a kernel or a call, and is empty if there is none.
struct call_facts {
  std::size_t operations = 0;
  /// The sum of a digest of each of those, with its size.
  std::uint64_t signature = 0;
  /// A digest of the values that the kernels are passed.
  std::uint64_t values = 0;
  /// Between the host and the device.
  double bus_copies = 0;
  double bus_bytes = 0;
  /// Its work is for a copy engine and for some other.
  bool changes_engine = false;
  /// Some work is where no event of tare's can be put.
  bool needs_all_streams = false;
  /// Its first kernel may begin before the one ahead of it has ended.
  bool starts_early = false;
  /// It records events, or has a stream wait for one.
  bool has_events = false;
  /// After its work, it records an event by which the host is told so.
  bool ends_in_event = false;
  /// Work that neither the given stream nor the host waits for.
  std::string stray;
  /// Work that another thread added once the callable had returned.
  std::string late;
  std::string waits_in;
  /// The seconds that the host spent in synchronizations and blocking copies.
  double waiting = 0;
};

/// What the timer read around one call, in seconds.
struct reading {
  /// From the start event to the stop event.
  double time = 0;
  /// From the start event to the end of the work on all streams. Unless it was asked for, it is
  /// only by the host's clock.
  double all_streams = 0;
  /// What the host spent inside the work's callable.
  double host = 0;
  /// The longest `host` of any member of the team.
  double slowest_host = 0;
  /// Without the gate: this member's time on the host, from before the start event was queued until
  /// after the stop event was.
  double queueing = 0;
  /// The SM clock right afterwards, in hertz; 0 if it couldn't be read.
  double clock = 0;
  /// From a probe that times the call in place of the events.
  std::optional<double> traced;
  /// The gate held until everything was queued.
  bool gated = false;
  bool timed_out = false;
  /// By its log, the call of some member of the team waits for the GPU.
  bool waited = false;
  /// Empty if the call wasn't watched.
  std::optional<call_facts> facts;
  /// By the log, the time includes a launch's overhead.
  bool launches = false;
  /// A thread that isn't the body's was in the driver meanwhile, and may have held it up.
  bool met_other_thread = false;
  /// From `event_timer::time_write_back`, after some calls in cold mode.
  flush_times flushes;
};

/// Traffic on the PCIe bus commonly delays an event by up to this many seconds.
inline constexpr double bus_noise = 12e-6;

/// Unwatched, other streams must run on for this long to count. With no work on them, the wait for
/// all streams takes up to 8 µs after a copy and 20 beside a green context, and the bus adds to
/// that.
inline constexpr double gross_stray_work = 30e-6;

/// What the timer reads around known work, and what follows from that. Times are in seconds.
struct overhead_figures {
  /// The reading around nothing.
  double empty = 0;
  /// Around a tiny kernel that stores a few words: usually, and at the least.
  double kernel = 0;
  double least_kernel = 0;
  /// That kernel's own duration.
  double kernel_itself = 0;
  double tick = 0;
  /// How far apart the middle half of the readings of `kernel` are.
  double scatter = 0;
  /// What launching that kernel costs the host.
  double launch = 0;

  /// Readings are usually within a few tenths of a microsecond of each other.
  static constexpr double most_idle_scatter = 2e-6;
  [[nodiscard]] bool bus_is_busy() const noexcept { return scatter > most_idle_scatter + 2 * tick; }

  /// These two are for work that no log shows. Even a four-byte memset reads 0.4 of the way from
  /// nothing to a kernel, and an empty kernel 0.9.
  [[nodiscard]] bool is_nothing(double gross) const noexcept { return share(gross) < 0.2; }
  [[nodiscard]] bool is_less_than_a_kernel(double gross) const noexcept {
    return share(gross) < 0.8;
  }

  /// What the timer adds to a gated launch. For other work only `empty`, the events' own cost, is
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
    return least_kernel > empty ? (gross - empty) / (least_kernel - empty) : 1;
  }
};

}  // namespace tare::detail
