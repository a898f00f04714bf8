#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <tare/check.hpp>
#include <tare/detail/context.hpp>
#include <tare/detail/function_ref.hpp>
#include <tare/detail/gate.hpp>
#include <tare/detail/kernels.hpp>
#include <tare/detail/reading.hpp>
#include <tare/detail/scrub.hpp>
#include <tare/detail/watch.hpp>
#include <tare/duration.hpp>
#include <tare/event.hpp>
#include <tare/stream.hpp>

namespace tare::detail {

using stream_work = function_ref<cudaStream_t>;

/// How to bracket some work.
struct bracket {
  /// The gate's time-out in seconds; 0 for no gate.
  double timeout = 0;
  bool cold = false;
  /// Where the driver can: make every stream wait for the start event, and note when all are done.
  bool wide = false;
  /// Whether the work may end in a copy. The way back from a copy engine takes some microseconds,
  /// which would look like stray work unless a kernel on the stream pays for it first.
  bool may_copy = true;
  bool reads_clock = true;
};

/// The apparatus of a measurement: the device's turn, the stream, the gate and the events.
class rig {
 public:
  /// `user_stream` is an explicit handle, or null for a stream of tare's own.
  TARE_DETAIL_COLD rig(cudaStream_t user_stream, std::optional<int> device)
      : scope_(user_stream, device),
        turn_(state_of(scope_.device()).turn),
        stream_(idle(user_stream)),
        code_(scope_.api()),
        gate_(code_),
        watch_(code_) {
    // A blocking stream, so that work left on the legacy default stream lands inside the bracket.
    if (stream_ == nullptr) stream_ = own_stream_.emplace().get();
  }

  rig(const rig&) = delete;
  rig& operator=(const rig&) = delete;
  TARE_DETAIL_COLD ~rig() { scope_.api().cuCtxSetCurrent(scope_.context()); }

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] const kernels& code() const noexcept { return code_; }
  [[nodiscard]] device_state& state() const noexcept { return state_of(scope_.device()); }
  [[nodiscard]] bool sees_context() const noexcept { return scope_.api().has_context_events(); }

  /// Must come before the first cold bracket.
  void prepare_scrub() {
    if (!scrubber_) scrubber_.emplace(code_, stream_);
  }

  /// Takes the device back from user code, reports what `who` left pending, and waits for its work.
  TARE_DETAIL_COLD void drain(const char* who) const {
    scope_.bind();
    blame(who, cudaGetLastError());
    blame(who, cudaDeviceSynchronize());
  }

  /// Times `work` on an idle device, and leaves the device idle.
  TARE_DETAIL_COLD reading weigh(stream_work work, const bracket& how, const char* who) {
    if (how.cold) scrubber_->enqueue();
    if (how.timeout > 0) pad(how.cold);
    // The GPU prepares launches ahead, and a scrub that is still running would evict that from L2.
    if (how.cold && how.timeout > 0) blame("tare's scrub", cudaStreamSynchronize(stream_));
    reading read;
    try {
      const auto shut = gate_.close(stream_, how.timeout);
      enqueue(work, how, who, read);
    } catch (...) {
      discard(cudaDeviceSynchronize());  // the caller's clean-up may free what this work uses
      throw;
    }
    blame(who, cudaStreamSynchronize(stream_));
    const double stream_done = host_now();
    blame(who, cudaDeviceSynchronize());
    read.host_tail = host_now() - stream_done;

    read.stream = seconds_between(start_, stop_);
    if (how.wide && sees_context()) {
      all_done_.synchronize();
      read.context = seconds_between(start_, all_done_);
      read.tail = read.context - seconds_between(start_, how.may_copy ? stream_idle_ : stop_);
    }
    if (how.reads_clock) read.clock = watch_.read().clock;
    read.timed_out = gate_.timed_out();
    read.gated = how.timeout > 0 && !read.timed_out;
    return read;
  }

  /// Watches the idle GPU for `length` seconds.
  TARE_DETAIL_COLD sighting look(double length) {
    watch_.enqueue(stream_, length);
    TARE_CHECK(cudaStreamSynchronize(stream_));
    return watch_.read();
  }

 private:
  TARE_DETAIL_COLD static cudaStream_t idle(cudaStream_t stream) {
    if (stream != nullptr) {
      cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
      TARE_CHECK(cudaStreamIsCapturing(stream, &capture));
      if (capture != cudaStreamCaptureStatusNone) {
        misuse(
            "the stream (options.stream) is being captured into a graph, so nothing on it runs.");
      }
    }
    disown("tare, before it had run anything,", cudaDeviceSynchronize());
    return stream;
  }

  /// A launch's overhead depends on its place in the driver's ring of launch descriptors, with a
  /// period of eight. A random number of empty kernels keeps the body and the tare from each
  /// locking onto a place of its own. The first launches after a scrub take 1 µs longer, so there
  /// are at least two.
  TARE_DETAIL_COLD void pad(bool cold) {
    constexpr unsigned period = 8;
    random_ = random_ * 1664525U + 1013904223U;
    for (unsigned i = (random_ >> 16U) * period / 65536U + (cold ? 2 : 0); i > 0; --i) {
      code_.launch(kernel::empty, stream_);
    }
  }

  TARE_DETAIL_COLD void enqueue(stream_work work, const bracket& how, const char* who,
                                reading& read) {
    const driver& api = scope_.api();
    const bool wide = how.wide && sees_context();
    record(start_);
    if (wide) TARE_CHECK(api.cuCtxWaitEvent(scope_.context(), start_));
    const double began = host_now();
    work(stream_);
    read.host = host_now() - began;
    scope_.bind();
    blame(who, cudaGetLastError());
    record(stop_);
    if (wide) {
      if (how.may_copy) {
        code_.launch(kernel::empty, stream_);
        record(stream_idle_);
      }
      TARE_CHECK(api.cuCtxRecordEvent(scope_.context(), all_done_));
    }
    if (how.reads_clock) watch_.enqueue(stream_, watch::glance);
  }

  TARE_DETAIL_COLD void record(const event& mark) { TARE_CHECK(cudaEventRecord(mark, stream_)); }

  context_scope scope_;
  std::lock_guard<std::recursive_mutex> turn_;
  cudaStream_t stream_;
  std::optional<tare::stream> own_stream_;
  kernels code_;
  gate gate_;
  watch watch_;
  event start_;
  event stop_;
  event stream_idle_;
  event all_done_;
  std::optional<scrubber> scrubber_;
  std::uint32_t random_ = 1;
};

}  // namespace tare::detail
