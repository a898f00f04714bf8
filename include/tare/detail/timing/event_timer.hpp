#pragma once

#include <tare/detail/base/host_clock.hpp>
#include <tare/detail/cuda/capture.hpp>
#include <tare/detail/cuda/context.hpp>
#include <tare/detail/timing/clock_reader.hpp>
#include <tare/detail/timing/gate.hpp>
#include <tare/detail/timing/l2_flush.hpp>
#include <tare/event.hpp>
#include <tare/stream.hpp>

namespace tare::detail {

/// What all measurements on one device share.
struct device_state {
  /// Recursive, since a body's untimed code may build a graph or measure something else.
  std::recursive_mutex turn;
  /// The clock, in hertz, that the card holds when it is rested; 0 until it is known.
  double rested_clock = 0;
};

namespace process_wide {

TARE_DETAIL_PROCESS_WIDE inline device_state& state_of(int device) noexcept {
  static std::array<device_state, 64> states;
  return states[static_cast<std::size_t>(device) % states.size()];
}

}  // namespace process_wide

/// How to time one call.
struct call_settings {
  /// The gate's time-out in seconds; 0 for no gate.
  double timeout = 0;
  bool flushes_l2 = false;
  /// Where the driver can: make every stream wait for the start event, and note when all are done.
  bool all_streams = false;
  /// Whether the work may end in a copy. The way back from a copy engine takes some microseconds,
  /// which would look like stray work unless a kernel on the stream pays for it first.
  bool may_copy = true;
  bool reads_clock = true;
};

/// Times calls between two events, behind the gate. It holds the device's turn while it lives.
class event_timer {
 public:
  /// `user_stream` is an explicit handle, or null for a stream of tare's own.
  event_timer(cudaStream_t user_stream, std::optional<int> device)
      : scope_(user_stream, device),
        turn_(process_wide::state_of(scope_.device()).turn),
        stream_(idle(user_stream)),
        code_(scope_.api()),
        gate_(code_),
        clock_(code_) {
    // A blocking stream, so that work left on the legacy default stream lands between the events.
    if (stream_ == nullptr) stream_ = own_stream_.emplace().get();
  }

  event_timer(const event_timer&) = delete;
  event_timer& operator=(const event_timer&) = delete;
  ~event_timer() { scope_.api().cuCtxSetCurrent(scope_.context()); }

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] const kernels& code() const noexcept { return code_; }
  [[nodiscard]] device_state& state() const noexcept {
    return process_wide::state_of(scope_.device());
  }
  [[nodiscard]] bool can_time_all_streams() const noexcept {
    return scope_.api().has_context_events();
  }

  /// Must come before the first call that flushes L2.
  void prepare_l2_flush() {
    if (!flush_) flush_.emplace(code_, stream_);
  }

  /// Takes the device back from user code, reports what `who` left pending, and waits for its work.
  void drain(const char* who) const {
    scope_.bind();
    throw_if_failed(who, cudaGetLastError());
    throw_if_failed(who, cudaDeviceSynchronize());
  }

  /// Times `work` on an idle device, and leaves the device idle.
  reading time(stream_work work, const call_settings& how, const char* who) {
    if (how.flushes_l2) flush_->enqueue();
    if (how.timeout > 0) pad(how.flushes_l2);
    // The GPU prepares launches ahead, and a flush that is still running would evict that from L2.
    if (how.flushes_l2 && how.timeout > 0)
      throw_if_failed("tare's L2 flush", cudaStreamSynchronize(stream_));
    reading read;
    try {
      const auto shut = gate_.close(stream_, how.timeout);
      enqueue(work, how, who, read);
    } catch (...) {
      discard(cudaDeviceSynchronize());  // the caller's clean-up may free what this work uses
      throw;
    }
    throw_if_failed(who, cudaStreamSynchronize(stream_));
    const double stream_done = host_now();
    throw_if_failed(who, cudaDeviceSynchronize());
    read.host_tail = host_now() - stream_done;

    read.stream = seconds_between(start_, stop_);
    if (how.all_streams && can_time_all_streams()) {
      all_done_.synchronize();
      read.all_streams = seconds_between(start_, all_done_);
      read.tail = read.all_streams - seconds_between(start_, how.may_copy ? stream_idle_ : stop_);
    }
    if (how.reads_clock) read.clock = clock_.read().clock;
    read.timed_out = gate_.timed_out();
    read.gated = how.timeout > 0 && !read.timed_out;
    return read;
  }

  /// Reads the clock of the idle GPU for `length` seconds.
  clock_reading read_clock(double length) {
    clock_.enqueue(stream_, length);
    TARE_CHECK(cudaStreamSynchronize(stream_));
    return clock_.read();
  }

 private:
  static cudaStream_t idle(cudaStream_t stream) {
    if (stream != nullptr) {
      cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
      TARE_CHECK(cudaStreamIsCapturing(stream, &capture));
      if (capture != cudaStreamCaptureStatusNone) {
        misuse(
            "the stream (options.stream) is being captured into a graph, so nothing on it runs.");
      }
    }
    throw_if_pending("tare, before it had run anything,", cudaDeviceSynchronize());
    return stream;
  }

  /// A launch's overhead depends on its place in the driver's ring of launch descriptors, with a
  /// period of eight. A random number of empty kernels keeps the body and the overhead from each
  /// locking onto a place of its own. The first launches after a flush take 1 µs longer, so there
  /// are at least two.
  void pad(bool flushed) {
    constexpr unsigned period = 8;
    random_ = random_ * 1664525U + 1013904223U;
    for (unsigned i = (random_ >> 16U) * period / 65536U + (flushed ? 2 : 0); i > 0; --i) {
      code_.launch(kernel::empty, stream_);
    }
  }

  void enqueue(stream_work work, const call_settings& how, const char* who, reading& read) {
    const driver& api = scope_.api();
    const bool all_streams = how.all_streams && can_time_all_streams();
    record(start_);
    if (all_streams) TARE_CHECK(api.cuCtxWaitEvent(scope_.context(), start_));
    const double began = host_now();
    work(stream_);
    read.host = host_now() - began;
    scope_.bind();
    throw_if_failed(who, cudaGetLastError());
    record(stop_);
    if (all_streams) {
      if (how.may_copy) {
        code_.launch(kernel::empty, stream_);
        record(stream_idle_);
      }
      TARE_CHECK(api.cuCtxRecordEvent(scope_.context(), all_done_));
    }
    if (how.reads_clock) clock_.enqueue(stream_, clock_reader::brief);
  }

  void record(const event& mark) { TARE_CHECK(cudaEventRecord(mark, stream_)); }

  context_scope scope_;
  std::lock_guard<std::recursive_mutex> turn_;
  cudaStream_t stream_;
  std::optional<tare::stream> own_stream_;
  kernels code_;
  gate gate_;
  clock_reader clock_;
  event start_;
  event stop_;
  event stream_idle_;
  event all_done_;
  std::optional<l2_flush> flush_;
  std::uint32_t random_ = 1;
};

}  // namespace tare::detail
