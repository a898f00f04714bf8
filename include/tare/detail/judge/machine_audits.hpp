#pragma once

// The audits of what is around a body: the card, other processes, the driver and the build.

#include <tare/detail/judge/audit.hpp>

namespace tare::detail {

inline remark another_thread(const audited& a) {
  if (a.machine.other_thread.empty()) return {};
  return found("Pause that thread while measuring.",
               "another thread of this process enqueues work of its own, such as %s. It isn't "
               "charged to the body, but may slow it and disturb the cache.",
               a.machine.other_thread.c_str());
}

inline remark another_process(const audited& a) {
  const clock_reading& seen = a.machine.processes.slices;
  if (!a.machine.processes.were_found()) return {};
  constexpr const char* remedy = "Measure on an idle GPU; nvidia-smi lists the processes.";
  if (!seen.interrupted()) {
    return found(
        remedy, "another process uses this GPU in bursts, which delayed a tiny kernel by up to %s.",
        time_text(a.machine.processes.delay).c_str());
  }
  return found(remedy,
               "another process takes turns on this GPU: a test kernel was off it for %s of %s. "
               "Samples may include such turns, and find the cache disturbed.",
               time_text(seen.lost).c_str(), time_text(seen.length).c_str());
}

inline remark busy_bus(const audited& a) {
  const overhead_figures& known = a.machine.overhead;
  if (!known.bus_is_busy() || a.machine.launches_block || a.machine.processes.were_found())
    return {};
  return found("Measure on an idle GPU, or in mode::batch or mode::graph, where that matters less.",
               "the readings of a tiny kernel scatter by %s, as they do while another process "
               "copies over this GPU's PCIe link. The interval is wider by that.",
               time_text(known.scatter).c_str());
}

inline remark under_a_profiler(const audited& a) {
  if (!a.machine.profiling) return {};
  return found(
      "Unset it to measure.",
      "TARE_PROFILE is set, so the body ran once and ungated, tare looked for no pitfalls, "
      "and the time includes the first call's set-up.%s",
      a.machine.has_nvtx ? ""
                         : " There are no NVTX ranges, as neither libnvtx3interop.so.1 nor "
                           "libnvToolsExt.so.1 is on the library path.");
}

inline remark unwatched(const audited& a) {
  if (a.machine.why_unwatched.empty() || a.machine.profiling) return {};
  return found("Kernels on tare's stream read the same.",
               "the calls weren't watched, since %s. Not seen: other threads, small leaks, and "
               "short or rare work on other streams. Copies and memsets may be a few µs off.",
               a.machine.why_unwatched.c_str());
}

inline remark old_driver(const audited& a) {
  if (a.machine.can_time_all_streams || a.machine.profiling) return {};
  return found(
      "The time is right for a body that keeps to its stream, or forks from it. A driver for CUDA "
      "12.5 or later has no such limit.",
      "this driver has no cuCtxRecordEvent or cuCtxWaitEvent, so work on another stream may begin "
      "before the clock does.");
}

inline remark built_for_debugging(const audited& a) {
  if (!a.machine.debug_build) return {};
  return found(
      "Build without -G. For a profiler's source lines, -lineinfo is enough.",
      "this file was compiled with nvcc -G, which turns off the optimization of its kernels.");
}

inline remark gate_turned_off(const audited& a) {
  if (a.machine.settings.gate || a.machine.profiling) return {};
  return found(
      "tare::cupti::measure leaves the host's latency out.",
      "options.gate is false, so the time is an upper bound that includes the host's latency.");
}

inline bool is_lightly_loaded(const conditions& machine) noexcept {
  constexpr double mostly_busy = 0.5;
  return machine.settings.load == load::sustained && !machine.profiling &&
         machine.busy < mostly_busy;
}

inline remark light_load(const audited& a) {
  if (!is_lightly_loaded(a.machine)) return {};
  return found(
      "Use mode::batch or mode::graph for a call this short.",
      "load::sustained kept the GPU busy only %.0f%% of the time, so its clock is not that "
      "of a loaded card.",
      100 * a.machine.busy);
}

inline remark unsettled_load(const audited& a) {
  const clock_trend& clock = a.machine.load;
  if (is_lightly_loaded(a.machine) || clock.steady() || clock.before == 0 || clock.latest == 0) {
    return {};
  }
  return found("Measure again while the card is warm, or allow more time and read sm_clock().",
               "load::sustained didn't settle: when sampling began, the SM clock had just moved "
               "from %.0f to %.0f MHz.",
               clock.before / 1e6, clock.latest / 1e6);
}

/// A sentence to append, or nothing.
inline std::string reasons_text(std::uint64_t bits) {
  // By their places among NVML's bits. The first says only that the GPU is idle.
  constexpr std::array names{"",
                             "a clock that was set for applications",
                             "the power cap",
                             "a slowdown by the hardware",
                             "another GPU in its sync-boost group",
                             "the heat limit",
                             "overheating",
                             "the power supply's brake"};
  std::string text;
  for (std::size_t i = 1; i < names.size(); ++i) {
    if ((bits >> i & 1U) != 0) append_item(text, names[i], " and ");
  }
  return text.empty() ? text : " NVML blames " + text + ".";
}

/// Not seen: a card that is hot from the start, if it is still above its rating or NVML is silent.
inline remark low_clock(const audited& a) {
  const std::vector<double> clocks = a.phase.column(&sample::clock);
  // The cooldown already rests the card at a smaller drop, and a few slow samples don't move a
  // median.
  constexpr double clearly_low = 0.96;
  constexpr std::size_t one_sample_in = 5;
  const std::vector<std::size_t> which =
      outside(clocks, clearly_low * a.machine.rested_clock, HUGE_VAL);
  if (which.empty() || one_sample_in * which.size() < clocks.size()) return {};
  const std::string reasons = reasons_text(a.machine.clock_reasons);
  remark seen = found(
      a.machine.clock_needs_load && reasons.empty()
          ? "This card lowers its clock when it has little to do. Lock the clock, with "
            "jetson_clocks or nvidia-smi -lgc."
          : "The card is at its power or heat limit. Let it cool, time a shorter call, or ask for "
            "load::sustained.",
      "%zu of %zu samples ended with the SM clock near %.0f MHz, down from %.0f MHz, in spite of "
      "rests. They are all in the result.",
      which.size(), clocks.size(), median_of(clocks, which) / 1e6, a.machine.rested_clock / 1e6);
  seen.evidence += reasons;
  seen.samples = which;
  return seen;
}

}  // namespace tare::detail
