#pragma once

#include <tare/detail/timing/event_timer.hpp>

namespace tare::detail {

/// Captures a user's body, for launching on the timer's stream.
class body_capture {
 public:
  explicit body_capture(event_timer& timer) : timer_(timer), stream_(timer.stream()) {
    if (stream_ == cudaStreamLegacy) stream_ = stand_in_.emplace().get();  // it can't be captured
  }

  [[nodiscard]] graph unchecked(stream_work work) const { return capture(stream_, work); }

  /// Also makes sure that nothing ran meanwhile: work on a stream outside the capture runs at once,
  /// and is missing from every replay. `host` is about how long `work` takes to enqueue.
  ///
  /// A doubt is settled by a second capture, since the first may load code, or set a library up on
  /// a stream of its own. Where the calls are `counted`, the gate waits out a stall of the host
  /// instead. Traffic on the PCIe bus can look like a little work, so that gets more captures.
  [[nodiscard]] graph checked(stream_work work, double host, bool counted) const {
    constexpr double noise = 1.5e-6;
    call_settings how{(counted ? 1 : 10e-3) + 3 * host, false, true, false};
    double least_idle = HUGE_VAL;
    double excess = 0;
    for (int attempt = 0, attempts = 2; attempt < attempts; ++attempt) {
      timer_.drain(who);
      graph captured;
      const reading during =
          timer_.time([&](cudaStream_t) { captured = unchecked(work); }, how, who);
      const reading idle = timer_.time([](cudaStream_t) {}, how, who);
      if (!idle.gated) return captured;  // launches block, and nothing can be told
      least_idle = std::min(least_idle, idle.all_streams);
      excess = during.gated ? during.all_streams - least_idle : HUGE_VAL;
      if (excess < noise) return captured;
      if (excess < 10 * bus_noise) attempts = 8;
      how.timeout += 2 * during.host;
    }
    misuse(
        "work escapes the capture: the GPU was given work while the body was being captured "
        "(%s%s), "
        "and that work isn't in the graph. Launch on the stream that the body is given, and bind "
        "library handles to it, or fork from it and join with events.",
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
