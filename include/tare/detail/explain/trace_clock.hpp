#pragma once

// CUPTI's timestamps are nanoseconds, unless a tool has given it another clock. PyTorch's profiler
// gives it the CPU's cycle counter, and that can be neither asked about nor undone. A clock of
// tare's own would do the same harm to the next tool, so the unit is measured.

#include <tare/detail/explain/feed.hpp>
#include <tare/detail/sample/event_timer.hpp>

namespace tare::detail {

/// One kernel's length: in seconds by the GPU's own timer, and in the trace's units.
struct two_clocks {
  clock_reading own;
  double traced = 0;
};

/// The trace also counts the kernel's launch, and any delay in that, so this is the best of a few.
inline two_clocks read_both_clocks(event_timer& timer, double length) {
  two_clocks best;
  activity_feed::take();
  for (int i = 0; i < 3; ++i) {
    two_clocks read{timer.read_clock(length), -1};
    for (const trace_record& record : activity_feed::take()) {
      if (record.name == kernel_names[static_cast<std::size_t>(kernel::read_clock)])
        read.traced = static_cast<double>(record.end - record.start);
    }
    if (read.traced < 0) trace_is_silent();
    if (i == 0 || read.traced * best.own.length < best.traced * read.own.length) best = read;
  }
  return best;
}

/// Seconds for each unit of the trace's timestamps. It needs a live `activity_feed`.
inline double trace_unit(event_timer& timer) {
  constexpr double brief = 200e-6;
  constexpr double launch = 1.5e-6;
  const two_clocks first = read_both_clocks(timer, brief);
  if (std::abs(first.traced * 1e-9 - first.own.length - launch) <= launch + first.own.tick)
    return 1e-9;

  // The launch drops out of a difference.
  const auto unit_from = [&](const two_clocks& shorter) {
    const two_clocks longer = read_both_clocks(timer, 20 * brief);
    return (longer.own.length - shorter.own.length) / (longer.traced - shorter.traced);
  };
  const double unit = unit_from(first);
  const double again = unit_from(read_both_clocks(timer, brief));
  constexpr double coarsest = 50e-9;
  if (unit > 0 && unit <= coarsest && std::abs(again / unit - 1) <= 0.002) return unit;
  cupti_failed("cuptiActivityFlushAll", 0,
               format("the trace's clock is too coarse or unsteady to use: it counted %.0f for a "
                      "kernel of %s. A tool in this process has probably replaced it, by "
                      "cuptiActivityRegisterTimestampCallback",
                      first.traced, time_text(first.own.length).c_str()));
}

}  // namespace tare::detail
