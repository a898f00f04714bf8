#pragma once

#include <tare/detail/judge/statistics.hpp>
#include <tare/detail/sample/event_timer.hpp>

namespace tare::detail {

/// Captures a user's body, for launching on the timer's stream.
class body_capture {
 public:
  explicit body_capture(event_timer& timer) : timer_(timer), stream_(timer.stream()) {
    if (stream_ == cudaStreamLegacy) stream_ = stand_in_.emplace().get();  // it can't be captured
  }

  [[nodiscard]] graph unchecked(stream_work work) const { return capture(stream_, work); }

  /// Also makes sure that nothing ran meanwhile: work on a stream outside the capture runs at once,
  /// and is missing from every replay. `work` makes that many `calls`, each of about `host`
  /// seconds.
  ///
  /// A doubt is settled by a second capture, since the first may load code, or set a library up on
  /// a stream of its own. Where the calls are counted, the gate waits out a stall of the host
  /// instead. Traffic on the PCIe bus can look like a little work, so that gets more captures.
  [[nodiscard]] graph checked(stream_work work, std::int64_t calls, double host,
                              team& others) const {
    const bool counted = !others.follows_readings();
    // A capture can itself delay the last event by some microseconds. Work that escapes does so in
    // every call, and the least of it takes over half a microsecond.
    const double noise = std::clamp(0.5e-6 * static_cast<double>(calls), 1.5e-6, bus_noise);
    call_settings how{(counted ? 1 : 10e-3) + 3 * host * static_cast<double>(calls), false, true,
                      false};
    std::vector<double> idle;
    double quickest = HUGE_VAL;
    graph captured;
    for (std::size_t attempts = 2; idle.size() < attempts;) {
      timer_.drain(who);
      graph latest;
      const reading during =
          timer_.time([&](cudaStream_t) { latest = unchecked(work); }, how, who, others);
      const reading after = timer_.time([](cudaStream_t) {}, how, who, others);
      if (!after.gated) return latest;  // launches block, and nothing can be told
      idle.push_back(others.most(after.all_streams));
      // A framework may prepare a capture with kernels of its own.
      const double prepared =
          process_wide::current_framework != nullptr ? during.stream - after.stream : 0;
      const double took = others.most(during.all_streams - prepared);
      if (during.gated && took < quickest) {
        quickest = took;
        captured = std::move(latest);
      }
      const double excess = quickest - distribution(idle).quantile(0);
      if (excess < noise) return captured;
      if (excess < 10 * bus_noise) attempts = 8;
      how.timeout += 2 * during.slowest_host;
    }
    const double excess = quickest - distribution(idle).quantile(0.75);
    if (excess < noise) return captured;  // the bus delays idle readings as much
    misuse(
        "work escapes the capture: the GPU was given work while the body was being captured "
        "(%s%s), and that work isn't in the graph. Launch on the stream that the body is given, "
        "and bind library handles to it, or fork from it and join with events.",
        excess == HUGE_VAL ? "the body waited for it" : "it ran for ",
        excess == HUGE_VAL ? "" : time_text(excess).c_str());
  }

 private:
  static constexpr const char* who = "capturing the body";

  event_timer& timer_;
  cudaStream_t stream_;
  std::optional<stream> stand_in_;
};

}  // namespace tare::detail
