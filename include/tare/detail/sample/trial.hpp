#pragma once

#include <tare/detail/sample/back_to_back.hpp>
#include <tare/detail/sample/extra_call.hpp>
#include <tare/detail/sample/iteration_runner.hpp>
#include <tare/detail/sample/leak_watch.hpp>

namespace tare::detail {

/// One body under measurement, as the sampling loop sees it. It makes iterations and chunks on
/// request, with the probes and the checks for leaks and other threads around them.
class trial {
 public:
  trial(session& shared, const plan& how, const body& code, std::size_t place, evidence& gathered)
      : session_(shared),
        place_(place),
        plan_(how),
        body_(code),
        batch_(code),
        leak_(shared.memory),
        memory_(shared.memory),
        evidence_(gathered),
        runner_(shared, how, code, batch_, memory_, gathered),
        loop_(shared, batch_, gathered) {
    const auto allows_loop = [](const probe* each) { return each->allows_loop(); };
    // Without the gate, the body may need the GPU to be idle when it is called.
    evidence_.loop.is_possible = code.enqueue != nullptr && how.rule != nullptr &&
                                 shared.team.follows_readings() && shared.can_gate() &&
                                 std::all_of(how.probes.begin(), how.probes.end(), allows_loop);
    evidence_.flushes_l2 = shared.settings.mode == mode::cold;
    if (repeats_calls(shared.settings.mode)) watch().read_values();
  }

  /// Runs one iteration: one call of the body, or one batch of calls.
  gpu_use call(purpose aim) {
    const position_scope here({nullptr, ++index_, body_.name});
    ++evidence_.revision;
    if (repeats_calls(session_.settings.mode) && index_ == warm_ups) prepare_batches();
    const iteration_info info{place_, index_, aim == purpose::inspected};
    just_inspected_ = info.inspected;
    if (info.inspected) aim = purpose::untimed;
    run_probes(info, [&](probe& each) { each.before_iteration(info, evidence_); });
    memory_.before();
    runner_.run({index_, aim, quick_, threads_.has_helpers});
    switches_device_ = session_.timer.was_switched() || switches_device_;
    if (session_.threads.has_disturbed(threads_, runner_.is_sampling(), plan_.is_solo))
      runner_.note_disturbance();
    if (aim == purpose::sample) {
      session_.overhead.keep_up();
      if (flushes_ahead()) session_.timer.flush_ahead();
    }
    look_at_memory(aim, 1);
    run_probes(info, [&](probe& each) { each.after_iteration(info, evidence_); });
    const gpu_use use = runner_.keep_or_drop();
    session_.busy += use.busy;
    return use;
  }

  /// One call for a probe. It isn't timed, and doesn't count as an iteration.
  void call_for_probe() {
    extra_call(session_, runner_.scratch()).run(body_);
    watch().take_allocations(this);
  }

  [[nodiscard]] bool can_be_called() const noexcept {
    return evidence_.failure.empty() && evidence_.leak.iterations == 0;
  }

  /// Before any chunks are asked for, and after some have been made. Returns true if more samples
  /// have come to be wanted.
  bool review_loop() {
    loop_evidence& own = evidence_.loop;
    own.is_possible = own.is_possible && !must_stop() &&
                      !session_.team.reduce_or(leak_.is_growing() || switches_device_ ||
                                               threads_.has_helpers || evidence_.phases.empty() ||
                                               evidence_.phases.front().samples.empty() ||
                                               !evidence_.phases.front().late.empty());
    return loop_.review(index_);
  }

  [[nodiscard]] double loop_pace() const { return loop_.pace(); }

  /// See `back_to_back::plan`.
  bool plan_loop(loop_effort effort, std::size_t rounds, double seconds, double length) {
    loop_evidence& own = evidence_.loop;
    if (own.can_go_on()) {
      own.is_out_of_time = !loop_.plan(effort, rounds, seconds, length, affordable_calls());
      return !own.is_out_of_time;
    }
    own.was_thorough = true;
    if (!must_stop() && evidence_.leak.iterations == 0) loop_.ask_for_samples(effort);
    return false;
  }

  /// One chunk, of about the planned size. Returns the seconds for which it kept the GPU busy.
  double call_in_loop(double round) {
    const std::int64_t calls = loop_.draw_calls();
    return call_many(calls, [&] { return loop_.take_chunk(round, calls); });
  }

  /// Ahead of the first chunks: see `back_to_back::take_watched`.
  double call_watched() {
    const std::int64_t calls = loop_.calls_to_watch();
    return calls == 0 ? 0 : call_many(calls, [&] { return loop_.take_watched(calls); });
  }

  [[nodiscard]] std::size_t place() const noexcept { return place_; }
  [[nodiscard]] bool was_just_inspected() const noexcept { return just_inspected_; }
  /// See `sample_effort::quick`.
  void set_quick(bool quick) noexcept { quick_ = quick; }

  [[nodiscard]] std::size_t samples() const noexcept { return runner_.samples(); }

  /// Going on would be pointless, or would fill the card.
  [[nodiscard]] bool must_stop() const {
    if (!evidence_.failure.empty()) return true;
    return session_.team.decide(evidence_.is_wrong() || runner_.times_nothing() ||
                                leak_.must_stop());
  }

  /// Once sampling is over: whether one more call would help to tell a leak from a cache that
  /// fills. If it may `keep_watch`, that includes some calls with no sign of a leak.
  [[nodiscard]] bool leak_in_doubt(bool keep_watch) {
    return session_.team.follows_readings() && !must_stop() &&
           session_.team.decide(leak_.wants_more(keep_watch && !session_.settings.samples));
  }

  /// When no more calls can be made to decide it.
  void conclude_leak() {
    if (!evidence_.is_wrong() && evidence_.leak.iterations == 0 && leak_.is_growing()) {
      evidence_.leak = leak_.conclude();
      ++evidence_.revision;
    }
  }

  /// Completes the evidence, when the body won't be called again.
  void conclude() {
    conclude_leak();
    evidence_.peak = memory_.peak();
  }

 private:
  [[nodiscard]] detail::watch& watch() noexcept { return session_.timer.watch(); }

  /// Has `make` run some `calls` in a loop, and returns its time. They count as the iterations that
  /// they would have been.
  double call_many(std::int64_t calls, function_ref<double()> make) {
    const position_scope here({nullptr, index_ + 1, body_.name});
    const iteration_info info{place_, index_ + 1};
    const std::int64_t iterations = std::max<std::int64_t>(calls / batch_.calls(), 1);
    index_ += iterations;
    ++evidence_.revision;
    just_inspected_ = false;
    run_probes(info, [&](probe& each) { each.before_iteration(info, evidence_); });
    const double busy = make();
    look_at_memory(purpose::untimed, iterations);
    run_probes(info, [&](probe& each) { each.after_iteration(info, evidence_); });
    session_.busy += busy;
    return busy;
  }

  void look_at_memory(purpose aim, std::int64_t iterations) {
    const allocations logged = watch().take_allocations(this);
    if (aim != purpose::profile && !is_observed(aim)) leak_.observe(logged, iterations);
    if (session_.team.follows_readings() && leak_.must_stop()) conclude_leak();
    memory_.after();
  }

  void run_probes(const iteration_info& info, function_ref<void(probe&)> hook) {
    for (probe* each : plan_.probes) hook(*each);
    if (info.inspected && plan_.probes.size > 0) session_.memory.change();
  }

  /// The next flush may begin early only where nothing can touch the body's data before its next
  /// call.
  [[nodiscard]] bool flushes_ahead() const noexcept {
    return plan_.is_solo && session_.settings.mode == mode::cold && body_.iterate == nullptr &&
           plan_.probes.size == 0 && index_ >= warm_ups;
  }

  /// What calls allocate lives until the end of their batch or chunk, so that may take only a
  /// little of the free memory.
  [[nodiscard]] double affordable_calls() const noexcept {
    constexpr double share = 1.0 / 64;
    return share * static_cast<double>(leak_.free()) /
           static_cast<double>(memory_.bytes_a_call() + 1);
  }

  void prepare_batches() {
    call_policy& policy = runner_.first_call();
    batch::single_call single{session_.team.reduce_max(policy.warm_up_time), policy.gate.expected(),
                              session_.team.reduce_min(affordable_calls()),
                              policy.warm_up_facts.signature};
    if (plan_.rule != nullptr && session_.team.follows_readings() && session_.can_gate() &&
        !policy.recipe.waits) {
      evidence_.single_calls = batch_.time_single_calls(single, session_);
      single.refine(evidence_.single_calls, session_.team);
    }
    batch_.prepare(single, session_);
    policy.gate.expect(static_cast<double>(batch_.calls()) * policy.gate.expected());
    if (session_.settings.mode == mode::graph) policy.recipe = {};
    evidence_.calls_per_sample = batch_.calls();
    evidence_.flushes_l2 = batch_.rotates();
    if (batch_.rotates()) session_.timer.prepare_l2_flush();
    session_.memory.change();  // a graph and the flush's buffer are no leak of the body's
    watch().take_allocations(this);
  }

  session& session_;
  std::size_t place_;
  const plan& plan_;
  body body_;
  batch batch_;
  leak_watch leak_;
  memory_peak memory_;
  evidence& evidence_;
  iteration_runner runner_;
  back_to_back loop_;
  std::int64_t index_ = -1;
  thread_history threads_;
  bool quick_ = false;
  bool switches_device_ = false;
  bool just_inspected_ = false;
};

}  // namespace tare::detail
