#pragma once

#include <tare/detail/base/host_clock.hpp>
#include <tare/detail/cuda/capture.hpp>
#include <tare/detail/cuda/context.hpp>
#include <tare/detail/judge/team.hpp>
#include <tare/detail/sample/clock_reader.hpp>
#include <tare/detail/sample/gate.hpp>
#include <tare/detail/sample/l2_flush.hpp>
#include <tare/detail/sample/lead_copy.hpp>
#include <tare/detail/sample/turn.hpp>
#include <tare/event.hpp>
#include <tare/stream.hpp>

namespace tare::detail {

inline void rest(double seconds) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(nanoseconds(seconds)));
}

/// How to time one call.
struct call_settings {
  /// The gate's time-out in seconds; 0 for no gate.
  double timeout = 0;
  bool flushes_l2 = false;
  /// Where the driver can: also note when all streams are done. All of them wait for the start
  /// event in any case.
  bool all_streams = false;
  /// Whether the work may end in a copy. The way back from a copy engine takes some microseconds,
  /// which would look like stray work unless a kernel on the stream pays for it first.
  bool may_copy = true;
  /// For a profiler: nothing but the two events, so no wait on other streams and no clock reading.
  bool only_events = false;
  /// It is a kernel of tare's, after which the SM clock is of no interest.
  bool own_work = false;
  /// Only with the gate.
  detail::lead lead = lead::none;
  /// With `all_streams`: the time on the stream doesn't matter, only what runs on after it.
  bool only_checks = false;
  /// With `all_streams`, and the gate or `only_checks`: seconds for which other threads may still
  /// add work.
  double linger = 0;
};

inline call_settings for_own_work(double timeout) noexcept {
  call_settings how{timeout};
  how.own_work = true;
  return how;
}

/// Times calls between two events, behind the gate. It holds the device's turn while it lives.
class event_timer {
 public:
  /// `user_stream` is an explicit handle, or null for a stream of tare's own.
  event_timer(cudaStream_t user_stream, std::optional<int> device)
      : scope_(user_stream, device),
        turn_(scope_.device()),
        stream_(idle(user_stream)),
        code_(scope_.api()),
        gate_(code_),
        clock_(code_) {
    // A blocking stream, so that work left on the legacy default stream lands between the events.
    if (stream_ == nullptr) stream_ = own_stream_.emplace().get();
    scope_.in_whole([this] { all_done_.emplace(); });
  }

  event_timer(const event_timer&) = delete;
  event_timer& operator=(const event_timer&) = delete;
  ~event_timer() { scope_.api().cuCtxSetCurrent_(scope_.context()); }

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] int device() const noexcept { return scope_.device(); }
  [[nodiscard]] const kernels& code() const noexcept { return code_; }
  [[nodiscard]] device_state& state() const noexcept { return turn_.state(); }
  [[nodiscard]] bool can_time_all_streams() const noexcept {
    return scope_.api().has_context_events();
  }

  [[nodiscard]] bool is_in_green_context() const noexcept {
    return scope_.whole() != scope_.context();
  }

  /// Must come before the first call that flushes L2.
  void prepare_l2_flush() {
    if (!flush_) flush_.emplace(code_, stream_);
  }

  /// Begins the next call's flush, which then runs while the host does its bookkeeping. Nothing may
  /// touch the body's data before that call.
  void flush_ahead() {
    flush_->enqueue();
    pad(true);
    flushed_ = true;
  }

  /// For a guard around user code that may throw.
  void notice_reset() const noexcept { scope_.is_gone(); }

  /// Takes the device back from user code, and reports what `who` left pending.
  void take_back(const char* who) const {
    scope_.bind();
    throw_if_failed(who, cudaGetLastError());
  }

  /// The same, and waits for its work. Returns the seconds that went on the `others`' work.
  double drain(const char* who, team& others = alone()) {
    std::optional<double> own_end;
    with(others, [&] {
      take_back(who);
      others.await([&] {
        if (!own_end && has_finished()) own_end = host_now();
        return own_end.has_value();
      });
    });
    const double waited = own_end ? host_now() - *own_end : 0;
    throw_if_failed(who,
                    wait_for_device("the GPU to finish what the body enqueued, on any stream"));
    return waited;
  }

  /// Times `work` on an idle device, and leaves the device idle. The `others` do so together: no
  /// gate opens until all have queued their work, and if one times out, all have.
  reading time(stream_work work, const call_settings& how, const char* who,
               team& others = alone()) {
    if (lingers_ungated(how) && !late_done_) {
      late_start_.emplace();
      scope_.in_whole([this] { late_done_.emplace(); });
    }
    if (how.lead != lead::none && !lead_) lead_.emplace(code_, stream_);
    const bool flushed = std::exchange(flushed_, false);
    if (how.flushes_l2 && !flushed) flush_->enqueue();
    if (how.timeout > 0 && !flushed) pad(how.flushes_l2);
    // The GPU prepares launches ahead, and a flush that is still running would evict that from L2.
    // Without the gate, the body's time on the host would also pass behind the flush, unseen.
    if (how.flushes_l2 || flushed)
      throw_if_failed("tare's L2 flush", cudaStreamSynchronize(stream_));
    reading read;
    try {
      with(others, [&] {
        others.meet();
        {
          const auto shut = gate_.close(stream_, how.timeout);
          enqueue(work, how, who, read);
          others.meet();
        }
        if (how.timeout > 0) others.note_opening();
        others.await([this] { return has_finished(); });
      });
    } catch (...) {
      // The caller's clean-up may free what this work uses.
      if (!process_wide::context_is_gone)
        discard(wait_for_device("the GPU to finish a timed call that threw"));
      throw;
    }
    turn_.waits_for("the GPU to finish the timed call. A kernel of the body's may never end");
    throw_if_failed(who, cudaStreamSynchronize(stream_));
    const double stream_done = host_now();
    throw_if_failed(
        who, wait_for_device("the GPU's other streams. A kernel on one of them may never end"));
    read.host_tail = host_now() - stream_done;

    read.stream = seconds_between(start_, stop_);
    if (how.all_streams && can_time_all_streams()) {
      all_done_->synchronize();
      read.all_streams = seconds_between(start_, *all_done_);
      if (how.may_copy) read.next_kernel = seconds_between(start_, stream_idle_) - read.stream;
      read.tail = read.all_streams - read.stream - read.next_kernel.value_or(0);
    }
    if (lingers_ungated(how) && !gate_.timed_out()) {
      late_done_->synchronize();
      const double late = seconds_between(*late_start_, *late_done_) - bus_noise;
      if (late > 0) {
        read.all_streams += late;
        read.tail += late;
      }
    }
    if (reads_clock(how)) read.clock = clock_.read().clock;
    read.timed_out = how.timeout > 0 && others.anyone(gate_.timed_out());
    read.slowest_host = others.most(read.host);
    read.gated = how.timeout > 0 && !read.timed_out;
    read.led = how.lead != lead::none;
    read.exact_tail = read.gated || (how.timeout == 0 && how.only_checks);
    return read;
  }

  /// The seconds that it takes to write out what the last call's stores left in L2: by how much
  /// longer a flush takes now than right after another. Empty if the gate timed out.
  std::optional<double> time_write_back() {
    const auto flush = [this] {
      return time([this](cudaStream_t) { flush_->enqueue_read(); }, for_own_work(10e-3),
                  "tare's L2 flush");
    };
    const reading dirty = flush();
    const reading clean = flush();
    return dirty.gated && clean.gated ? std::optional(dirty.stream - clean.stream) : std::nullopt;
  }

  /// Reads the clock of the idle GPU for `length` seconds.
  clock_reading read_clock(double length) {
    clock_.enqueue(stream_, length);
    TARE_CHECK(cudaStreamSynchronize(stream_));
    return clock_.read();
  }

 private:
  /// If a `step` of the team's throws, the GPU may be left with half of a collective. Then nothing
  /// may wait for it, as freeing anything would.
  void with(team& others, function_ref<void()> step) {
    try {
      step();
    } catch (...) {
      if (others.has_others() && !process_wide::context_is_gone) join_other_streams();
      if (!others.leave([this] { return process_wide::context_is_gone || has_finished(); }))
        scope_.abandon();
      throw;
    }
  }

  /// So that `has_finished` covers them. It is for a call that has failed already.
  void join_other_streams() const noexcept {
    if (!can_time_all_streams()) return;
    scope_.api().cuCtxRecordEvent_(scope_.whole(), *all_done_);
    discard(cudaStreamWaitEvent(stream_, *all_done_, 0));
  }

  /// An error counts too, and the next wait reports it.
  [[nodiscard]] bool has_finished() const noexcept {
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status == cudaErrorNotReady) discard(status);
    return status != cudaErrorNotReady;
  }

  [[nodiscard]] cudaError_t wait_for_device(const char* what) const {
    cudaError_t status = cudaSuccess;
    turn_.waits_for(what);
    const scope_guard over([this] { turn_.waits_for(nullptr); });
    scope_.in_whole([&] { status = cudaDeviceSynchronize(); });
    return status;
  }

  cudaStream_t idle(cudaStream_t stream) {
    if (stream != nullptr) {
      cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
      TARE_CHECK(cudaStreamIsCapturing(stream, &capture));
      if (capture != cudaStreamCaptureStatusNone) {
        misuse(
            "the stream (options.stream) is being captured into a graph, so nothing on it runs.");
      }
    }
    throw_if_pending("tare, before it had run anything,",
                     wait_for_device("work from before the measurement. tare needs an idle GPU, so "
                                     "end any persistent kernel"));
    scope_.note_identity();
    return stream;
  }

  /// A launch's overhead depends on its place in the driver's ring of launch descriptors, with a
  /// period of eight. Up to two empty kernels, at random, move each call round that ring, so that
  /// neither the body nor the overhead locks onto a place of its own. The first launches after a
  /// flush take 1 µs longer, so there are two more.
  void pad(bool flushed) {
    for (std::size_t i = state().random.below(3) + (flushed ? 2 : 0); i > 0; --i) {
      code_.launch(kernel::empty, stream_);
    }
  }

  void enqueue(stream_work work, const call_settings& how, const char* who, reading& read) {
    const bool all_streams = how.all_streams && can_time_all_streams();
    // Without the gate, a slow host delays whatever is recorded last. That must not be all streams.
    const bool all_first = all_streams && how.timeout == 0 && how.only_checks;
    if (how.lead != lead::none) lead_->enqueue(how.lead);
    const double before_start = host_now();
    record(start_);
    // So that no stream can begin before the clock does, whether or not the body forks to it.
    if (!how.only_events && can_time_all_streams())
      TARE_CHECK(scope_.api().cuCtxWaitEvent_(scope_.whole(), start_));
    const double began = host_now();
    try {
      work(stream_);
    } catch (...) {
      notice_reset();
      throw;
    }
    read.host = host_now() - began;
    take_back(who);
    if (all_first) record_all_streams();
    record(stop_);
    read.queueing = host_now() - before_start;
    if (all_streams && how.may_copy) {
      code_.launch(kernel::empty, stream_);
      record(stream_idle_);
    }
    if (all_streams && how.timeout > 0 && how.linger > 0) rest(how.linger);
    if (all_streams && !all_first) record_all_streams();
    if (reads_clock(how)) clock_.enqueue(stream_, clock_reader::brief);
    if (lingers_ungated(how)) hold_late_work(how.linger);
  }

  static bool reads_clock(const call_settings& how) noexcept {
    return !how.only_events && !how.own_work;
  }

  [[nodiscard]] bool lingers_ungated(const call_settings& how) const noexcept {
    return how.timeout == 0 && how.only_checks && how.linger > 0 && can_time_all_streams();
  }

  /// For a body that can't be gated: gates whatever other threads launch after it has returned.
  void hold_late_work(double linger) {
    const auto shut = gate_.close(stream_, 10e-3);
    record(*late_start_);
    TARE_CHECK(scope_.api().cuCtxWaitEvent_(scope_.whole(), *late_start_));
    rest(linger);
    TARE_CHECK(scope_.api().cuCtxRecordEvent_(scope_.whole(), *late_done_));
  }

  void record(const event& mark) { TARE_CHECK(cudaEventRecord(mark, stream_)); }

  void record_all_streams() {
    TARE_CHECK(scope_.api().cuCtxRecordEvent_(scope_.whole(), *all_done_));
  }

  context_scope scope_;
  turn turn_;
  cudaStream_t stream_;
  std::optional<tare::stream> own_stream_;
  kernels code_;
  gate gate_;
  clock_reader clock_;
  event start_;
  event stop_;
  event stream_idle_;
  std::optional<event> all_done_;
  std::optional<event> late_start_;
  std::optional<event> late_done_;
  std::optional<l2_flush> flush_;
  std::optional<lead_copy> lead_;
  /// By `flush_ahead`, and no call has followed yet.
  bool flushed_ = false;
};

}  // namespace tare::detail
