#pragma once

#include <tare/detail/sample/batch.hpp>
#include <tare/detail/sample/leak_watch.hpp>
#include <tare/detail/sample/phases.hpp>
#include <tare/detail/sample/recording.hpp>

namespace tare::detail {

/// What one call of the body did to the card.
struct gpu_use {
  double busy = 0;
  /// The lowest SM clock after any of its phases, in hertz; 0 if none was read.
  double clock = 0;
};

/// One body under measurement. It makes the calls that it is asked for, and gathers their evidence.
class trial final : iteration_services {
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
        phases_(gathered, shared.can_gate(), may_lead()) {
    evidence_.flushes_l2 = shared.settings.mode == mode::cold;
  }

  /// Runs one iteration: one call of the body, or one batch of calls.
  gpu_use call(purpose aim) {
    const position_scope here({nullptr, ++index_, body_.name});
    evidence_.calls = index_ + 1;
    if (repeats_calls(session_.settings.mode) && index_ == warm_ups) prepare_batches();
    const iteration_info info{place_, index_, aim == purpose::inspected};
    just_inspected_ = info.inspected;
    if (info.inspected) aim = purpose::untimed;
    run_probes(info, [&](probe& each) { each.before_iteration(info); });
    if (aim != purpose::untimed)
      checks_in_a_row_ = aim == purpose::check ? checks_in_a_row_ + 1 : 0;
    now_ = {aim, index_ == 0};
    const double began = host_now();
    memory_.before();
    if (body_.iterate != nullptr) {
      const scope_guard notice([this] { session_.timer.notice_reset(); });
      body_.iterate(body_.object, *this);
    } else {
      kept_values kept;
      time({}, {}, false, [&](cudaStream_t on) {
        aim == purpose::observed ? body_.enqueue(body_.object, on, kept) : batch_.enqueue(on, kept);
      });
    }
    session_.timer.drain("the body's untimed code", session_.team);
    scratch_.take_back();
    if (aim == purpose::sample || aim == purpose::check) {
      session_.overhead.keep_up();
      if (flushes_ahead()) session_.timer.flush_ahead();
    }
    if (aim != purpose::profile && aim != purpose::observed) leak_.observe(quick_);
    evidence_.stopped_for_leak = session_.team.follows_readings() && leak_.must_stop();
    memory_.after();
    run_probes(info, [&](probe& each) { each.after_iteration(info, evidence_); });
    if (is_sampling()) quickest_iteration_ = std::min(quickest_iteration_, host_now() - began);
    keep_or_drop();
    session_.busy += now_.use.busy;
    return now_.use;
  }

  [[nodiscard]] std::size_t place() const noexcept { return place_; }
  [[nodiscard]] bool was_just_inspected() const noexcept { return just_inspected_; }
  /// See `effort::quick`.
  void set_quick(bool quick) noexcept {
    if (std::exchange(quick_, quick) && !quick) phases_.check_properly();
  }

  [[nodiscard]] std::size_t samples() const noexcept {
    return evidence_.sampled.size() + empty_samples_;
  }

  /// Whether the next call should look for stray work.
  [[nodiscard]] bool check_due() const {
    constexpr int most_in_a_row = 16;  // or many phases could take turns in asking for one
    constexpr int fixed_checks = 2;
    const bool due = phases_.check_due(quick_);
    return session_.team.any(
        due && session_.timer.can_time_all_streams() && checks_in_a_row_ < most_in_a_row,
        index_ + 1 >= warm_ups && index_ + 1 < warm_ups + fixed_checks);
  }

  /// Going on would be pointless, or would fill the card.
  [[nodiscard]] bool must_stop() const {
    if (!evidence_.failure.empty()) return true;
    return session_.team.any(evidence_.is_wrong() || empty_in_a_row_ >= 100 || leak_.must_stop());
  }

  /// Once sampling is over: whether one more call would help to tell a leak from a cache that
  /// fills.
  [[nodiscard]] bool leak_in_doubt() {
    return session_.team.follows_readings() && !must_stop() &&
           session_.team.any(leak_.wants_more(!session_.settings.samples));
  }

  /// Completes the evidence, when the body won't be called again.
  void conclude() {
    if (!evidence_.is_wrong()) evidence_.leak = leak_.conclude();
    evidence_.peak = memory_.peak();
  }

 private:
  // What the body may ask for.

  [[nodiscard]] cudaStream_t stream() const noexcept override { return session_.timer.stream(); }
  [[nodiscard]] std::int64_t index() const noexcept override { return index_; }
  scratch_pool& scratch() noexcept override { return scratch_; }

  void check(bool ok, std::string_view what) override {
    evidence_.makes_checks = true;
    if (ok || evidence_.failed_at >= 0) return;
    evidence_.failed_at = index_;
    evidence_.failed_check = what;
  }

  void time(std::string_view name, const work& amount, bool on_host, stream_work timed) override {
    if (std::exchange(now_.in_timed_call, true))
      misuse("iteration::time can't be called inside a timed call.");
    const scope_guard leave([this] { now_.in_timed_call = false; });
    session_.timer.drain("the body's untimed code", session_.team);
    validate(amount, "work");
    if (amount.bytes > 0 || amount.flops > 0) session_.find_ceilings();
    phase_calls& calls = phases_.enter(name, on_host, index_);
    phase_evidence& phase = calls.phase;
    call_policy& policy = calls.next(index_);
    const position_scope here({&phase.name, index_, body_.name});
    now_.timed_any = true;
    now_.warming_up = now_.warming_up || calls.warm_ups_left > 0 || policy.leads.is_trying();

    const profile_range range(now_.aim == purpose::profile,
                              name.empty() ? "timed" : phase.name.c_str());
    const reading read = on_host ? time_on_host(timed) : time_on_gpu(calls, policy, timed);
    calls.has_more_to_teach = calls.has_more_to_teach || on_host;
    note_early(phase, index_ - calls.first_iteration, read, amount);
    if (read.gated && read.next_kernel) phase.next_kernels.push_back(*read.next_kernel);
    if (read.timed_out) note_time_out(phase, read);
    if (!quick_) memory_.during(index_);
    if (is_sampling())
      add_to_sample(phase, index_, read, amount, policy, session_.overhead.early());
  }

  // The steps of that.

  void run_probes(const iteration_info& info, function_ref<void(probe&)> hook) {
    for (probe* each : plan_.probes) hook(*each);
    if (info.inspected && plan_.probes.size > 0) session_.memory.change();
  }

  /// Not where bodies are compared, as like ones might choose different leads.
  [[nodiscard]] bool may_lead() const noexcept {
    const auto sees_copies = [](const probe* each) { return each->sees_copies(); };
    return plan_.is_solo && !repeats_calls(session_.settings.mode) &&
           std::none_of(plan_.probes.begin(), plan_.probes.end(), sees_copies);
  }

  /// Only where nothing can touch the body's data before its next call.
  [[nodiscard]] bool flushes_ahead() const noexcept {
    return plan_.is_solo && session_.settings.mode == mode::cold && body_.iterate == nullptr &&
           plan_.probes.size == 0 && index_ >= warm_ups;
  }

  [[nodiscard]] bool is_sampling() const noexcept {
    return now_.aim == purpose::profile || (now_.aim == purpose::sample && !now_.warming_up);
  }

  /// Whatever the host work enqueues is waited for, and counted.
  reading time_on_host(stream_work timed) {
    reading read;
    session_.team.meet();
    const double began = host_now();
    timed(stream());
    read.host = host_now() - began;
    const double for_others = session_.timer.drain("the timed call", session_.team);
    read.stream = host_now() - began - for_others;
    return read;
  }

  reading time_on_gpu(phase_calls& calls, call_policy& policy, stream_work timed) {
    constexpr int many_timeouts = 4;
    constexpr int most_lingers = 128;
    const bool warm_up = calls.warm_ups_left > 0;
    const bool times = now_.aim == purpose::sample || now_.aim == purpose::check;
    const purpose aim = warm_up && times ? purpose::untimed : now_.aim;
    call_settings how = policy.settings(aim, evidence_.flushes_l2, now_.timeouts >= many_timeouts,
                                        session_.overhead.early());
    if (how.linger > 0 && (quick_ || !session_.can_gate() || ++now_.lingers > most_lingers))
      how.linger = 0;
    for (probe* each : plan_.probes) each->before_call();
    reading read = session_.timer.time(timed, how, "the timed call", session_.team);
    for (probe* each : plan_.probes) each->after_call(calls.phase.name, index_, read);
    if (session_.team.has_others() || session_.timer.is_in_green_context())
      excuse_short_tail(read, session_.overhead.early());
    if (read.traced) calls.phase.timer = tare::timer::cupti;
    if (session_.cooldown) read.clock = session_.cooldown->lasting_clock(read.clock);
    if (session_.settings.mode == mode::cold && aim == purpose::sample && is_sampling() &&
        !quick_ && !read.timed_out && !session_.launches_block &&
        lacks_write_back(calls.phase, index_))
      read.write_back = session_.timer.time_write_back();

    if (warm_up) {
      policy.learn_from_warm_up(read);
      // A long call that is quick on the host has nothing more to teach, and costs much to repeat.
      const bool enough =
          read.stream > 10e-3 + 10 * read.host && !repeats_calls(session_.settings.mode);
      calls.has_more_to_teach = session_.team.any(!enough, true) || calls.has_more_to_teach;
    } else {
      learn(calls, policy, read);
    }
    // Each of many calls may time out too seldom to lose its gate, and still spoil every iteration.
    if (read.timed_out && timed_out_in_a_row_ >= 5) {
      calls.give_up_gate();
      now_.starts_over = true;
    }
    now_.timeouts += read.timed_out ? 1 : 0;
    now_.use.busy += std::max(read.stream, read.all_streams);
    if (now_.use.clock == 0 || (read.clock > 0 && read.clock < now_.use.clock))
      now_.use.clock = read.clock;
    return read;
  }

  /// If the way to time the call changes, sampling starts over, so that the two ways don't mix.
  void learn(phase_calls& calls, call_policy& policy, const reading& read) {
    const call_policy before = policy;
    if (samples() > 5)
      policy.leads.give_up_if_costly(quickest_iteration_, session_.settings.max_time.count());
    policy.learn(read, now_.aim, session_);
    if (before.leads.chosen() != policy.leads.chosen())
      (policy.leads.chosen() == lead::none ? now_.starts_over : now_.gains_lead) = true;
    if (calls.follow(before, policy)) now_.starts_over = true;
  }

  void keep_or_drop() {
    const bool counts = is_sampling() && !session_.team.any(now_.timeouts > 0 || !now_.timed_any);
    phases_.end_iteration(index_, now_.aim, counts);
    if (is_sampling()) empty_in_a_row_ = now_.timed_any ? 0 : empty_in_a_row_ + 1;
    if (counts && now_.timed_any) evidence_.sampled.push_back(static_cast<std::size_t>(index_));
    if (counts && !now_.timed_any) ++empty_samples_;
    if (!counts && now_.timeouts > 0) ++evidence_.dropped;
    timed_out_in_a_row_ =
        now_.timeouts > 0 ? timed_out_in_a_row_ + 1 : (counts ? 0 : timed_out_in_a_row_);
    if (session_.team.any(now_.starts_over)) keep_latest(evidence_, 0);
    if (now_.gains_lead) put_aside(evidence_);
  }

  /// What a batch allocates lives until its end, so it may take only a little of the free memory.
  void prepare_batches() {
    call_policy& policy = phases_.first_call();
    const double affordable =
        static_cast<double>(leak_.free()) / 64 / static_cast<double>(memory_.bytes_a_call() + 1);
    batch::single_call single{session_.team.most(policy.undisturbed), policy.gate.expected(),
                              -session_.team.most(-affordable)};
    if (plan_.rule != nullptr && session_.team.follows_readings() && session_.can_gate()) {
      evidence_.single_calls = batch_.time_single_calls(single, session_);
      single.refine(evidence_.single_calls, session_.team);
    }
    batch_.prepare(single, session_);
    policy.gate.expect(static_cast<double>(batch_.calls()) * policy.gate.expected());
    evidence_.calls_per_sample = batch_.calls();
    evidence_.flushes_l2 = batch_.rotates();
    if (batch_.rotates()) session_.timer.prepare_l2_flush();
    session_.memory.change();  // a graph and the flush's buffer are no leak of the body's
  }

  struct iteration_state {
    purpose aim = purpose::untimed;
    bool warming_up = false;
    bool timed_any = false;
    int timeouts = 0;
    int lingers = 0;
    bool starts_over = false;
    bool gains_lead = false;
    bool in_timed_call = false;
    gpu_use use{};
  };

  session& session_;
  std::size_t place_;
  const plan& plan_;
  body body_;
  batch batch_;
  leak_watch leak_;
  memory_peak memory_;
  scratch_pool scratch_;
  evidence& evidence_;
  phase_list phases_;
  std::int64_t index_ = -1;
  iteration_state now_;
  /// Of those that were samples, in seconds on the host.
  double quickest_iteration_ = HUGE_VAL;
  bool quick_ = false;
  bool just_inspected_ = false;
  int checks_in_a_row_ = 0;
  /// Iterations with a time-out, since the last sample.
  int timed_out_in_a_row_ = 0;
  /// Iterations that timed nothing: in a row, and those that the team counted as samples.
  std::size_t empty_in_a_row_ = 0;
  std::size_t empty_samples_ = 0;
};

}  // namespace tare::detail
