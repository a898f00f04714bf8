#pragma once

#include <tare/detail/cuda/context.hpp>
#include <tare/duration.hpp>
#include <tare/event.hpp>
#include <tare/memory.hpp>
#include <tare/stream.hpp>

namespace tare {

/// One reading around code that can't be run again. It is ungated and gross: the host's launch
/// latency and the events' own cost, some microseconds together, are part of it.
class stopwatch {
 public:
  template <bool PerThread = detail::per_thread_here>
  explicit stopwatch(cudaStream_t stream = nullptr)
      : stream_(detail::explicit_stream(stream, PerThread)) {}

  /// Waits for earlier work on the stream, so that it isn't counted. Starting again starts afresh.
  void start() {
    const detail::context_scope scope(stream_, std::nullopt);
    state_ = state::idle;
    start_.emplace();
    stop_.emplace();
    detail::throw_if_pending("tare::stopwatch::start", cudaStreamSynchronize(stream_));
    TARE_CHECK(cudaEventRecord(*start_, stream_));
    state_ = state::running;
  }

  /// Doesn't wait. Throws if a launch has failed since `start()`.
  void stop() {
    if (state_ != state::running) detail::misuse("stopwatch::stop() needs a start() first.");
    state_ = state::idle;
    detail::throw_if_failed("the code between start() and stop()", cudaGetLastError());
    TARE_CHECK(cudaEventRecord(*stop_, stream_));
    state_ = state::stopped;
  }

  /// Waits for the work before `stop()` to finish.
  [[nodiscard]] duration elapsed() const {
    if (state_ != state::stopped) {
      detail::misuse("stopwatch::elapsed() needs a start() and a stop() first.");
    }
    detail::throw_if_failed("the code between start() and stop()", cudaEventSynchronize(*stop_));
    return duration(detail::seconds_between(*start_, *stop_));
  }

 private:
  enum class state { idle, running, stopped };

  cudaStream_t stream_;
  std::optional<event> start_;
  std::optional<event> stop_;
  state state_ = state::idle;
};

}  // namespace tare
