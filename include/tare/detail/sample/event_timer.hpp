#pragma once

#include <tare/detail/base/heartbeat.hpp>
#include <tare/detail/judge/team.hpp>
#include <tare/detail/sample/call_events.hpp>
#include <tare/detail/sample/clock_reader.hpp>
#include <tare/detail/sample/gate.hpp>
#include <tare/detail/sample/l2_flush.hpp>
#include <tare/detail/watch/watch.hpp>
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
  /// Also note when all streams are done, even if no log asks for that.
  bool all_streams = false;
  /// The call gets only the two events: no log, no wait on other streams and no clock reading.
  bool only_events = false;
  /// It is tare's own, so neither its log nor the SM clock after it is of interest.
  bool own_work = false;
  /// Only with the gate: the `recipe`'s streams that get a start event.
  std::vector<branch> starts{};
  /// Only with the gate: see `random_pause`.
  bool varies_pauses = false;
  /// Seconds for which other threads may still add work, once the callable has returned.
  double wait_for_threads = 0;
  /// Without the gate: the body's work that goes just ahead of the start event.
  std::optional<stream_work> lead_in{};
};

inline call_settings for_own_work(double timeout) noexcept {
  call_settings how{timeout};
  how.own_work = true;
  return how;
}

/// Times calls between two events, behind the gate. It holds the device's lock while it lives.
class event_timer {
 public:
  /// `user_stream` is an explicit handle, or null for a stream of tare's own.
  event_timer(cudaStream_t user_stream, std::optional<int> device, bool watched = false)
      : scope_(user_stream, device),
        lock_(scope_.device()),
        stream_(stream_for(idle(user_stream))),
        code_(scope_.api()),
        gate_(code_, scope_, lock_),
        clock_(code_, scope_, lock_),
        events_(scope_, lock_, code_, stream_),
        watch_(watched, scope_, stream_) {}

  event_timer(const event_timer&) = delete;
  event_timer& operator=(const event_timer&) = delete;
  ~event_timer() { scope_.api().cuCtxSetCurrent_(scope_.context()); }

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] int device() const noexcept { return scope_.device(); }
  [[nodiscard]] const kernels& code() const noexcept { return code_; }
  [[nodiscard]] device_state& state() const noexcept { return lock_.state(); }
  [[nodiscard]] detail::watch& watch() noexcept { return watch_; }
  [[nodiscard]] bool met_watchdog() const noexcept { return gate_.was_cut_short(); }
  [[nodiscard]] bool can_time_all_streams() const noexcept {
    return scope_.api().has_context_events();
  }

  /// What the log of the latest call shows; null if there is none.
  [[nodiscard]] const outline* seen() const noexcept { return seen_ ? &*seen_ : nullptr; }

  [[nodiscard]] std::uint64_t blocks_without_code() const {
    return detail::blocks_without_code(log_, scope_);
  }

  void join_all_streams() const noexcept { events_.join_all_streams(); }

  /// Must come before the first call that flushes L2.
  void prepare_l2_flush() {
    if (!flush_) flush_.emplace(code_, stream_);
  }

  /// Begins the next call's flush, which then runs while the host does its bookkeeping. Nothing may
  /// touch the body's data before that call.
  void flush_ahead() {
    if (!l2_is_empty_) flush_->enqueue();
    pad(true);
    flushed_ = true;
  }

  /// Notes whether user code that has thrown has also reset the device.
  void notice_reset() const noexcept { scope_.is_gone(); }

  /// Takes the device back from user code, and reports what `who` left pending.
  void take_back(const char* who) {
    was_switched_ = scope_.bind() || was_switched_;
    throw_if_failed(who, cudaGetLastError());
  }

  /// Whether user code has left another device current since this was last asked.
  [[nodiscard]] bool was_switched() noexcept { return std::exchange(was_switched_, false); }

  /// Takes the device back, and waits for the work of `who`. Returns the seconds that went on the
  /// `others`' work.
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
    events_.prepare(still_there(how.starts));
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
        others.barrier();
        {
          const auto shut = gate_.close(stream_, how.timeout);
          enqueue(work, how, who, read);
          if (how.varies_pauses) random_pause(state().random);
          others.barrier();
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
    lock_.waits_for("the GPU to finish the timed call. A kernel of the body's may never end");
    throw_if_failed(who, cudaStreamSynchronize(stream_));
    const double stream_done = host_now();
    throw_if_failed(
        who, wait_for_device("the GPU's other streams. A kernel on one of them may never end"));
    conclude(how, host_now() - stream_done, others, read);
    return read;
  }

  /// Flushes L2 of the last call's stores, and then again. Empty if the gate timed out.
  flush_times time_write_back() {
    const auto flush = [this] {
      return time([this](cudaStream_t) { flush_->enqueue_read(); }, for_own_work(preemption),
                  "tare's L2 flush");
    };
    flush_->demote_persisting_lines();
    const reading dirty = flush();
    const reading clean = flush();
    l2_is_empty_ = true;
    return dirty.gated && clean.gated ? flush_times{dirty.time, clean.time, 1} : flush_times{};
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
      if (others.has_others() && !process_wide::context_is_gone) join_all_streams();
      if (!others.leave([this] { return process_wide::context_is_gone || has_finished(); }))
        scope_.abandon();
      throw;
    }
  }

  /// An error counts too, and the next wait reports it.
  [[nodiscard]] bool has_finished() const noexcept {
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status == cudaErrorNotReady) discard(status);
    return status != cudaErrorNotReady;
  }

  [[nodiscard]] cudaError_t wait_for_device(const char* what) const {
    cudaError_t status = cudaSuccess;
    lock_.waits_for(what);
    const scope_guard over([this] { lock_.waits_for(nullptr); });
    scope_.in_whole([&] { status = cudaDeviceSynchronize(); });
    if (process_wide::heartbeat != nullptr) ++*process_wide::heartbeat;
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

  /// tare's own is a blocking stream, so that work left on the legacy default stream lands between
  /// the events.
  cudaStream_t stream_for(cudaStream_t user_stream) {
    return user_stream != nullptr ? user_stream : own_stream_.emplace().get();
  }

  [[nodiscard]] std::vector<branch> still_there(std::vector<branch> starts) const {
    const auto is_gone = [this](const branch& each) {
      return each.start != stream_ && !watch_.is_alive(each.start);
    };
    starts.erase(std::remove_if(starts.begin(), starts.end(), is_gone), starts.end());
    return starts;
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

  void call(stream_work work, bool is_bodys) {
    l2_is_empty_ = l2_is_empty_ && !is_bodys;
    try {
      const auto logged = watch_.in_body(is_bodys);
      work(stream_);
    } catch (...) {
      notice_reset();
      throw;
    }
  }

  void enqueue(stream_work work, const call_settings& how, const char* who, reading& read) {
    seen_.reset();
    const bool is_bodys = !how.own_work && !how.only_events;
    if (is_bodys)
      watch_.begin_call(gate_.flag(), gate_.ticket(),
                        how.varies_pauses ? &state().random : nullptr);
    const scope_guard end_log([this] { watch_.end_call(); });
    if (how.lead_in) call(*how.lead_in, true);
    const double before_start = host_now();
    events_.start(!how.only_events);
    if (is_bodys) watch_.confirm();
    const double watching_before = watch_.own_time();
    began_ = host_now();
    call(work, !how.own_work);
    returned_ = host_now();
    read.host = returned_ - began_ - (watch_.own_time() - watching_before);
    take_back(who);

    const bool is_logged = is_bodys && watch_.is_on();
    if (how.timeout > 0 && !(is_logged && watch_.has_opened_gate())) {
      stop_behind_gate(how, is_logged);
    } else {
      read.queueing = stop_at_once(how, is_logged) - before_start;
    }
    // Behind a copy or beside another stream's work, that kernel would add to the call's time.
    reads_clock_later_ = is_bodys && !(seen_ && is_one_run_of_kernels(*seen_));
    if (is_bodys && !reads_clock_later_) clock_.enqueue(stream_, clock_reader::brief);
  }

  void stop_behind_gate(const call_settings& how, bool is_logged) {
    if (how.wait_for_threads > 0) rest(how.wait_for_threads);
    events_.stop(is_logged ? read_log().branches : std::vector<branch>());
    if (how.all_streams || (seen_ && seen_->facts.needs_all_streams)) events_.stop_all_streams();
  }

  /// With no gate, the host's delays count, so the given stream's stop event is recorded at once.
  /// Only the event for all streams goes first, since a delay before it would look like stray work.
  /// Returns the host's time after the last event.
  double stop_at_once(const call_settings& how, bool is_logged) {
    if (how.all_streams) events_.stop_all_streams();
    events_.stop({});
    double stopped = host_now();
    if (is_logged && !read_log().facts.stray.empty()) {
      events_.stop(seen()->branches);
      stopped = host_now();
    }
    if (seen_ && seen_->facts.needs_all_streams) events_.stop_all_streams();
    if (how.wait_for_threads > 0) rest(how.wait_for_threads);
    return stopped;
  }

  const outline& read_log() {
    log_ = watch_.take();
    return seen_.emplace(outline_of(log_, ordering(log_, stream_, watch_.given_blocks(), false)));
  }

  [[nodiscard]] bool is_one_run_of_kernels(const outline& seen) const noexcept {
    return seen.facts.bus_copies == 0 && !seen.facts.needs_all_streams &&
           std::all_of(seen.branches.begin(), seen.branches.end(),
                       [this](const branch& each) { return each.stop == stream_; });
  }

  /// Completes the reading, once the device is idle.
  void conclude(const call_settings& how, double host_tail, team& others, reading& read) {
    const bool timed_out = how.timeout > 0 && gate_.timed_out();
    bool waited = false;
    if (seen_) {
      call_facts& facts = read.facts.emplace(seen_->facts);
      waited = !facts.waits_in.empty();
      if (timed_out && !waited) facts.waits_in = longest_wait(log_, began_, returned_);
      facts.late = watch_.work_after(returned_);
      read.met_other_thread = watch_.has_met_other_thread();
    }
    const auto as_number = [](bool value) { return value ? 1.0 : 0.0; };
    std::array shared{read.host, as_number(timed_out), as_number(waited),
                      as_number(read.met_other_thread)};
    others.reduce_max_each({shared.data(), shared.size()});
    read.slowest_host = shared[0];
    read.timed_out = shared[1] > 0;
    read.waited = shared[2] > 0;
    read.met_other_thread = shared[3] > 0;
    read.gated = how.timeout > 0 && !read.timed_out && !read.waited;
    events_.read(seen_ ? seen_->branches : std::vector<branch>(), host_tail, read);
    if (how.own_work || how.only_events) return;
    read.clock = (reads_clock_later_ ? read_clock(clock_reader::brief) : clock_.read()).clock;
  }

  context_scope scope_;
  device_lock lock_;
  std::optional<tare::stream> own_stream_;
  cudaStream_t stream_;
  kernels code_;
  gate gate_;
  clock_reader clock_;
  call_events events_;
  detail::watch watch_;
  std::optional<l2_flush> flush_;
  // Of the latest call.
  double began_ = 0;
  double returned_ = 0;
  call_log log_;
  std::optional<outline> seen_;
  bool reads_clock_later_ = false;
  /// `flush_ahead` has begun a flush, and no call has followed yet.
  bool flushed_ = false;
  /// `time_write_back` has emptied L2, and no body has been called since.
  bool l2_is_empty_ = false;
  bool was_switched_ = false;
};

}  // namespace tare::detail
