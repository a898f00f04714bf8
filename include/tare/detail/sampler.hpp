#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <tare/detail/function_ref.hpp>
#include <tare/detail/leak_watch.hpp>
#include <tare/detail/memory_meter.hpp>
#include <tare/detail/scratch.hpp>
#include <tare/detail/session.hpp>
#include <tare/detail/summary.hpp>
#include <tare/detail/track.hpp>
#include <tare/scope_guard.hpp>
#include <utility>

namespace tare::detail {

/// What an iteration did to the card.
struct exertion {
  double busy = 0;
  /// The lowest SM clock after any of its phases, in hertz; 0 if none was read.
  double clock = 0;
};

enum class purpose {
  /// Becomes a sample, unless it is a warm-up or the gate times out.
  sample,
  /// Looks for work on other streams.
  stray_audit,
  /// Just runs.
  exercise,
  /// For a profiler: a sample with no gate, no audit and no kernel of tare's.
  profile,
};

/// Runs one body's iterations, and keeps what they read.
class sampler {
 public:
  explicit sampler(session& shared)
      : session_(shared), leak_(shared.memory), memory_(shared.memory) {}

  // The loop's side.

  TARE_DETAIL_COLD exertion iterate(function_ref<> body, purpose aim) {
    const position_scope here({nullptr, ++index_});
    aim_ = aim;
    if (aim != purpose::exercise)
      audits_in_a_row_ = aim == purpose::stray_audit ? audits_in_a_row_ + 1 : 0;
    spoiled_ = false;
    timed_any_ = false;
    warming_up_ = index_ == 0;
    exertion_ = {};
    body();
    session_.scale.drain("the body's untimed code");
    scratch_.take_back();
    if (aim != purpose::profile) leak_.observe();
    memory_.after(index_);
    settle_iteration();
    return exertion_;
  }

  [[nodiscard]] std::size_t count() const noexcept { return iterations_.size() + idle_turns_; }
  [[nodiscard]] bool times_nothing() const noexcept { return idle_run_ >= 100; }
  [[nodiscard]] const std::list<track>& tracks() const noexcept { return tracks_; }
  [[nodiscard]] leak_watch& leak() noexcept { return leak_; }
  [[nodiscard]] const audit& wrong_result() const noexcept { return wrong_result_; }
  [[nodiscard]] const indices& iterations() const noexcept { return iterations_; }
  [[nodiscard]] std::int64_t dropped() const noexcept { return dropped_; }
  [[nodiscard]] const memory_peak& memory() const noexcept { return memory_; }
  [[nodiscard]] bool cold() const noexcept { return cold_; }

  [[nodiscard]] TARE_DETAIL_COLD bool audit_due() const noexcept {
    if (lockstep()) return index_ == 1 || index_ == 2;  // the two calls after the warm-up
    constexpr int most_in_a_row = 16;  // or many phases could take turns in asking for one
    if (!session_.scale.sees_context() || audits_in_a_row_ >= most_in_a_row) return false;
    for (const track& phase : tracks_) {
      if (phase.gated() && phase.strays.audit_due()) return true;
    }
    return false;
  }

  /// From now on a sample is a batch that takes the host about `host` seconds to enqueue.
  TARE_DETAIL_COLD void expect_batches(double host, bool cold) {
    tracks_.front().gate.expect(host);
    cold_ = cold;
    if (cold) session_.scale.prepare_scrub();
    session_.memory.change();  // a graph and the scrub buffer are no leak of the body's
  }

  // The body's side.

  [[nodiscard]] cudaStream_t stream() const noexcept { return session_.scale.stream(); }
  [[nodiscard]] std::int64_t index() const noexcept { return index_; }
  void* scratch(std::uint64_t bytes) { return scratch_.lend(bytes); }

  TARE_DETAIL_COLD void fail_check(std::string_view what) {
    if (!wrong_result_) wrong_result_ = report_wrong_result(std::string(what), index_);
  }

  TARE_DETAIL_COLD void time(std::string_view name, const work& amount, bool on_host,
                             stream_work timed) {
    if (std::exchange(timing_, true))
      misuse("iteration::time can't be called inside a timed call.");
    const scope_guard leave([this] { timing_ = false; });
    session_.scale.drain("the body's untimed code");
    timed_any_ = true;
    track& phase = enter(name, amount, on_host);
    const position_scope here({&phase.name, index_});
    const bool warming_up = phase.warm_ups_left > 0;
    warming_up_ = warming_up_ || warming_up;

    const reading read = aim_ == purpose::profile ? time_for_profiler(phase, timed)
                         : on_host                ? time_on_host(timed)
                                                  : time_on_gpu(phase, timed, warming_up);
    if (phase.first_iteration == index_) phase.first_call += read.stream;
    if (aim_ != purpose::stray_audit && !phase.strays.wide()) phase.latest = read.stream;
    memory_.during(index_);
    if (sampling()) record(phase, read);
  }

 private:
  [[nodiscard]] bool lockstep() const noexcept { return session_.settings.lockstep; }
  [[nodiscard]] bool sampling() const noexcept {
    return aim_ == purpose::profile || (aim_ == purpose::sample && !warming_up_);
  }

  TARE_DETAIL_COLD track& enter(std::string_view name, const work& amount, bool on_host) {
    constexpr std::size_t most_phases = 256;
    validate(amount, "work");
    auto phase = tracks_.begin();
    while (phase != tracks_.end() && phase->name != name) ++phase;
    if (phase == tracks_.end()) {
      if (tracks_.size() == most_phases) {
        misuse(format("a body has more than %zu phases. Use the same names in every iteration.",
                      most_phases));
      }
      phase = tracks_.emplace(phase);
      phase->name = name;
      phase->on_host = on_host;
      phase->first_iteration = index_;
      if (session_.container.launches_block()) phase->gate.give_up();
    }
    if (phase->on_host != on_host) {
      misuse(format("phase \"%s\" is timed by both time and time_host.", phase->name.c_str()));
    }
    if (phase->last_iteration != index_) phase->amount = {};
    phase->amount = {phase->amount.bytes + amount.bytes, phase->amount.flops + amount.flops,
                     phase->amount.items + amount.items};
    phase->last_iteration = index_;
    return *phase;
  }

  /// Whatever the host work enqueues is waited for, and counted.
  TARE_DETAIL_COLD reading time_on_host(stream_work timed) {
    reading read;
    const double began = host_now();
    timed(stream());
    read.host = host_now() - began;
    session_.scale.drain("the timed call");
    read.stream = host_now() - began;
    return read;
  }

  TARE_DETAIL_COLD reading time_for_profiler(track& phase, stream_work timed) {
    const profile_range range(phase.name.empty() ? "timed" : phase.name.c_str());
    if (phase.on_host) return time_on_host(timed);
    phase.gate.give_up();
    bracket how;
    how.reads_clock = false;
    return session_.scale.weigh(timed, how, "the timed call");
  }

  TARE_DETAIL_COLD reading time_on_gpu(track& phase, stream_work timed, bool warming_up) {
    const references& known = session_.container.early();
    const bool auditing = aim_ == purpose::stray_audit;
    bracket how;
    if (aim_ != purpose::exercise && !warming_up) {
      // Without a gate, only a wide bracket keeps other streams from starting before the clock.
      how = {phase.gate.timeout(), cold_, auditing || phase.strays.wide() || !phase.gated(),
             !known.is_less_than_a_kernel(phase.latest)};
    }
    if (session_.trace != nullptr) session_.trace->begin();
    reading read = session_.scale.weigh(timed, how, "the timed call");
    if (session_.trace != nullptr) read.traced = session_.trace->end(phase.name, index_);
    if (session_.rests) read.clock = session_.rests->lasting(read.clock);
    if (warming_up) {
      phase.gate.expect(read.host);
      // A long call that is quick on the host has nothing more to teach, and costs much to repeat.
      const bool repeated = repeats_calls(session_.settings.mode);
      if (read.stream > 10e-3 + 10 * read.host && !lockstep() && !repeated) phase.warm_ups_left = 1;
    } else if (read.timed_out) {
      phase.gate.timed_out(read.host);
      spoiled_ = true;
      restart_ = restart_ || !phase.gate.gated();
    } else if (read.gated) {
      phase.gate.passed();
      if (phase.strays.wide()) {
        if (!lockstep() && phase.strays.retracts(read, known)) restart_ = true;
      } else if (auditing) {
        const bool doubtful =
            stray_policy::is_faint(read, known) && session_.container.events_run_late();
        const bool trusted_host = phase.strays.trusts_host();
        phase.strays.audited(read, known, doubtful);
        if (trusted_host && !phase.strays.trusts_host())
          phase.forget_overruns(session_.trace == nullptr);
        restart_ = restart_ || phase.strays.wide();
      }
    }
    exertion_.busy += std::max(read.stream, read.context);
    if (exertion_.clock == 0 || (read.clock > 0 && read.clock < exertion_.clock)) {
      exertion_.clock = read.clock;
    }
    return read;
  }

  TARE_DETAIL_COLD void record(track& phase, const reading& read) {
    const double overrun =
        phase.on_host ? 0 : phase.strays.overrun(read, session_.container.early());
    if (phase.samples.empty() || phase.samples.back().iteration != index_) {
      phase.samples.push_back({index_, 0, 0, 0, 0, 0});
    }
    sample& taken = phase.samples.back();
    taken.gross += read.traced.value_or(read.stream + overrun);
    taken.host += read.host;
    taken.clock = read.clock;
    taken.overrun += overrun;
    taken.brackets += 1;
  }

  /// Keeps or drops the iteration in all phases alike, so that they can be summed.
  TARE_DETAIL_COLD void settle_iteration() {
    // In lockstep a dropped sample would cost one rank a call that the others don't make.
    const bool restart = std::exchange(restart_, false) && !lockstep();
    const bool wanted = sampling();
    const bool keep = wanted && timed_any_ && (!spoiled_ || lockstep());
    if (wanted) idle_run_ = timed_any_ ? 0 : idle_run_ + 1;
    if (wanted && !timed_any_ && lockstep()) ++idle_turns_;
    for (track& phase : tracks_) {
      if (phase.last_iteration == index_ && phase.warm_ups_left > 0) --phase.warm_ups_left;
      if (!keep && !phase.samples.empty() && phase.samples.back().iteration == index_) {
        phase.samples.pop_back();
      }
      if (restart) phase.samples.clear();  // samples from different brackets don't mix
      if (aim_ == purpose::stray_audit && phase.last_iteration != index_) phase.strays.skip_audit();
    }
    const auto row = static_cast<std::size_t>(index_);
    if (keep) iterations_.push_back(row);
    if (spoiled_ && !keep) ++dropped_;
    if (restart) {
      dropped_ += static_cast<std::int64_t>(iterations_.size());
      iterations_.clear();
    }
  }

  session& session_;
  leak_watch leak_;
  memory_peak memory_;
  scratch_pool scratch_;
  std::list<track> tracks_;
  indices iterations_;
  std::int64_t dropped_ = 0;
  int audits_in_a_row_ = 0;
  /// Iterations that timed nothing: in a row, and those that used up a turn in lockstep.
  std::size_t idle_run_ = 0;
  std::size_t idle_turns_ = 0;
  audit wrong_result_;
  bool cold_ = session_.settings.mode == mode::cold;

  // The iteration in progress.
  std::int64_t index_ = -1;
  exertion exertion_;
  purpose aim_ = purpose::exercise;
  bool warming_up_ = false;
  bool spoiled_ = false;
  bool timed_any_ = false;
  bool restart_ = false;
  bool timing_ = false;
};

}  // namespace tare::detail
