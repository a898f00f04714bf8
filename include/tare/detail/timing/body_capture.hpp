#pragma once

#include <tare/detail/analysis/stray_policy.hpp>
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
  /// If it `may_repeat`, a doubt is settled by a second capture, since the first may load code, or
  /// set a library up on a stream of its own. If not, the gate waits out any stall of the host.
  [[nodiscard]] graph checked(stream_work work, double host, bool may_repeat) const {
    call_settings how{(may_repeat ? 10e-3 : 1) + 3 * host, false, true, false};
    for (int attempts = may_repeat ? 2 : 1; attempts > 0; --attempts) {
      timer_.drain(who);
      graph captured;
      const reading during =
          timer_.time([&](cudaStream_t) { captured = unchecked(work); }, how, who);
      const reading idle = time_nothing(how);
      if (!idle.gated) return captured;  // launches block, and nothing can be told
      // The gate times out for a stalled host, and for so much work outside the capture that it
      // fills the launch queue. Some of that work is then still running when the capture ends.
      if (during.gated ? is_noise(during.all_streams - idle.all_streams, idle, how)
                       : !may_repeat && during.tail - idle.tail <= bus_noise) {
        return captured;
      }
      how.timeout += 2 * during.host;
    }
    misuse(
        "work escapes the capture: the GPU was given work while the body was being captured, and "
        "that work isn't in the graph. Launch on the stream that the body is given, and bind "
        "library handles to it, or fork from it and join with events.");
  }

 private:
  static constexpr const char* who = "capturing the body";

  [[nodiscard]] reading time_nothing(const call_settings& how) const {
    return timer_.time([](cudaStream_t) {}, how, who);
  }

  /// An `excess` over an `idle` reading is no work if a busy bus delays idle readings too.
  [[nodiscard]] bool is_noise(double excess, const reading& idle, const call_settings& how) const {
    constexpr double noise = 1.5e-6;
    constexpr int tries = 32;
    if (excess < noise) return true;
    for (int i = 0; i < tries; ++i) {
      const double late = time_nothing(how).all_streams - idle.all_streams;
      if (late >= noise && lateness{0, late}.could_explain(excess)) return true;
    }
    return false;
  }

  event_timer& timer_;
  cudaStream_t stream_;
  std::optional<stream> stand_in_;
};

}  // namespace tare::detail
