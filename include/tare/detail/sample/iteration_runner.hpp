#pragma once

#include <tare/detail/sample/batch.hpp>

namespace tare::detail {

/// What one call of the body did to the card.
struct gpu_use {
  double busy = 0;
  /// The lowest SM clock after any of its phases, in hertz; 0 if none was read.
  double clock = 0;
};

/// Runs one iteration of a body at a time: times its phases, learns how to time them better, and
/// keeps or drops the sample. It is all that a `tare::iteration` sees of the engine.
class iteration_runner final : public iteration_services {
 public:
  /// What the next iteration is to be.
  struct request {
    std::int64_t index = 0;
    purpose aim = purpose::untimed;
    /// See `sample_effort::quick`.
    bool is_quick = false;
    /// Other threads work for the body.
    bool has_helpers = false;
  };

  iteration_runner(session& shared, const plan& how, const body& code, batch& calls,
                   memory_peak& memory, evidence& gathered)
      : session_(shared),
        plan_(how),
        body_(code),
        batch_(calls),
        memory_(memory),
        evidence_(gathered),
        phases_(gathered, first_policy()) {}

  void run(const request& next) {
    now_ = {next, next.index < first_sample()};
    watch().include_threads(now_.has_helpers);
    if (body_.iterate != nullptr) {
      const scope_guard notice([this] { session_.timer.notice_reset(); });
      const auto logged = watch().in_body(true);
      body_.iterate(body_.object, *this);
    } else {
      kept_values kept;
      time({}, {}, false, [&](cudaStream_t on) {
        is_observed(now_.aim) ? body_.enqueue(body_.object, on, kept) : batch_.enqueue(on, kept);
      });
    }
    session_.timer.drain("the body's untimed code", session_.team);
    scratch_.take_back();
  }

  [[nodiscard]] bool is_sampling() const noexcept {
    return now_.aim == purpose::profile || (now_.aim == purpose::sample && !now_.warming_up);
  }

  /// Another thread's work may be in the iteration's times.
  void note_disturbance() noexcept {
    now_.spoilt = true;
    for (phase_evidence& phase : evidence_.phases) {
      if (now_.index < warm_ups) phase.early_cycles[static_cast<std::size_t>(now_.index)] = 0;
    }
  }

  /// Ends the iteration.
  gpu_use keep_or_drop() {
    const bool is_only_a_check = now_.checked_for_strays && evidence_.leak.iterations == 0;
    const bool counts =
        is_sampling() && !session_.team.decide(now_.spoilt || is_only_a_check || !now_.timed_any);
    phases_.end_iteration(now_.index, counts);
    if (is_sampling()) empty_in_a_row_ = now_.timed_any ? 0 : empty_in_a_row_ + 1;
    if (counts && now_.timed_any) evidence_.sampled.push_back(static_cast<std::size_t>(now_.index));
    if (counts && !now_.timed_any) ++empty_samples_;
    if (!counts && now_.spoilt && (is_sampling() || now_.timeouts > 0)) ++evidence_.dropped;
    timed_out_in_a_row_ =
        now_.timeouts > 0 ? timed_out_in_a_row_ + 1 : (counts ? 0 : timed_out_in_a_row_);
    return now_.use;
  }

  [[nodiscard]] std::size_t samples() const noexcept {
    return evidence_.sampled.size() + empty_samples_;
  }

  /// Whether the body has stopped calling `iteration::time`, and would be sampled for ever.
  [[nodiscard]] bool times_nothing() const noexcept {
    constexpr std::size_t longest_gap = 100;
    return empty_in_a_row_ >= longest_gap;
  }

  /// See `phase_list::first_call`.
  [[nodiscard]] call_policy& first_call() noexcept { return phases_.first_call(); }

  scratch_pool& scratch() noexcept override { return scratch_; }

 private:
  // What the body may ask for.

  [[nodiscard]] cudaStream_t stream() const noexcept override { return session_.timer.stream(); }
  [[nodiscard]] std::int64_t index() const noexcept override { return now_.index; }

  void check(bool ok, std::string_view what) override {
    evidence_.makes_checks = true;
    if (ok || evidence_.failed_at >= 0) return;
    evidence_.failed_at = now_.index;
    evidence_.failed_check = what;
  }

  void time(std::string_view name, const work& amount, bool on_host, stream_work timed) override {
    if (std::exchange(now_.in_timed_call, true))
      misuse("iteration::time can't be called inside a timed call.");
    const scope_guard leave([this] { now_.in_timed_call = false; });
    const auto own_calls = watch().in_body(false);
    session_.timer.drain("the body's untimed code", session_.team);
    validate(amount, "work");
    if (amount.bytes > 0 || amount.flops > 0) session_.find_ceilings();
    phase_calls& calls = phases_.enter(name, on_host, now_.index);
    phase_evidence& phase = calls.phase;
    call_policy& policy = calls.next(now_.index);
    const position_scope here({&phase.name, now_.index, body_.name});
    now_.timed_any = true;
    now_.warming_up = now_.warming_up || calls.warm_ups_left > 0;

    const profile_range range(now_.aim == purpose::profile,
                              name.empty() ? "timed" : phase.name.c_str());
    const reading read = on_host ? time_on_host(timed) : time_on_gpu(calls, policy, timed);
    note_early(phase, now_.index - calls.first_iteration, read, amount);
    if (!now_.is_quick || now_.index == 1) memory_.during(now_.index);
    if (!is_sampling()) return;
    phase.stray_time = std::max(phase.stray_time, policy.strays.found());
    const bool all_streams = read.facts ? read.facts->needs_all_streams : policy.strays.found() > 0;
    add_to_sample(phase, now_.index, read, all_streams, amount, session_.overhead.early());
  }

  // The timing of one call.

  [[nodiscard]] detail::watch& watch() noexcept { return session_.timer.watch(); }

  /// Under lockstep all members make two more calls, in case one has to check for stray work.
  [[nodiscard]] std::int64_t first_sample() const noexcept {
    return session_.team.follows_readings() ? 1 : warm_ups + stray_checks_in_lockstep;
  }

  [[nodiscard]] call_policy first_policy() const {
    constexpr int most_stray_checks = 4;
    call_policy made{stray_check(session_.team.follows_readings() ? most_stray_checks
                                                                  : stray_checks_in_lockstep)};
    if (!session_.can_gate()) made.gate.give_up();
    return made;
  }

  /// Whether a `lead_copy` may go ahead of the call.
  [[nodiscard]] bool allows_lead_copy() const noexcept {
    const auto sees_copies = [](const probe* each) { return each->sees_copies(); };
    return std::none_of(plan_.probes.begin(), plan_.probes.end(), sees_copies);
  }

  /// Whatever the host work enqueues is waited for, and counted.
  reading time_on_host(stream_work timed) {
    reading read;
    session_.team.barrier();
    // The time in tare's own callback is left out.
    const auto now = [this] { return host_now() - watch().own_time(); };
    const double began = now();
    {
      const auto logged = watch().in_body(true);
      timed(stream());
    }
    read.host = now() - began;
    const double for_others = session_.timer.drain("the timed call", session_.team);
    read.time = now() - began - for_others;
    return read;
  }

  [[nodiscard]] call_settings settings_for(const call_policy& policy, purpose aim) {
    constexpr int many_timeouts = 4;
    call_settings how =
        policy.settings(aim, evidence_.flushes_l2, now_.timeouts >= many_timeouts, watch().is_on());
    for (branch& each : how.starts)
      each.opening = allows_lead_copy() ? each.opening : opening::launch;
    if (now_.has_helpers && !how.only_events) how.wait_for_threads = late_launch;
    if (how.timeout > 0) how.timeout += how.wait_for_threads;
    return how;
  }

  reading time_on_gpu(phase_calls& calls, call_policy& policy, stream_work timed) {
    const bool warm_up = calls.warm_ups_left > 0;
    const purpose aim = warm_up && now_.aim == purpose::sample ? purpose::untimed : now_.aim;
    const call_settings how = settings_for(policy, aim);
    for (probe* each : plan_.probes) each->before_call();
    reading read = session_.timer.time(timed, how, "the timed call", session_.team);
    for (probe* each : plan_.probes) each->after_call(calls.phase.name, now_.index, read);
    if (read.traced) calls.phase.timer = tare::timer::cupti;
    if (session_.cooldown) read.clock = session_.cooldown->lasting_clock(read.clock);
    if (const outline* seen = session_.timer.seen();
        seen != nullptr && calls.votes == 0 && !batch_.is_prepared()) {
      note_operations(calls, now_.index, *seen);
      calls.phase.blocks_without_code = session_.timer.blocks_without_code();
    }
    if (read.facts && batch_.is_prepared() && session_.settings.mode == mode::graph) {
      // The log has only the graph's launch.
      const auto in_graph = static_cast<double>(batch_.calls());
      read.facts->bus_copies = in_graph * policy.warm_up_facts.bus_copies;
      read.facts->bus_bytes = in_graph * policy.warm_up_facts.bus_bytes;
    }
    if (warm_up) learn_from_warm_up(calls, policy, read);
    if (aim == purpose::sample) learn(calls, policy, read);
    if (session_.settings.mode == mode::cold && aim == purpose::sample && is_sampling() &&
        !now_.is_quick && !read.timed_out && !session_.launches_block &&
        lacks_write_back(calls.phase, now_.index))
      read.flushes = session_.timer.time_write_back();

    now_.use.busy += how.all_streams ? std::max(read.time, read.all_streams) : read.time;
    if (now_.use.clock == 0 || (read.clock > 0 && read.clock < now_.use.clock))
      now_.use.clock = read.clock;
    return read;
  }

  void learn_from_warm_up(phase_calls& calls, call_policy& policy, const reading& read) {
    policy.learn_from_warm_up(read, session_.timer.seen());
    // A long call that is quick on the host has set nothing up, and costs much to repeat.
    constexpr double times_the_host = 10;
    const bool enough = read.time > preemption + times_the_host * read.host && !read.waited &&
                        !repeats_calls(session_.settings.mode);
    if (session_.team.decide(!enough, true)) calls.needs_second_warm_up = true;
  }

  void learn(phase_calls& calls, call_policy& policy, const reading& read) {
    // Each of many calls may time out too seldom to lose its gate, and still spoil every iteration.
    constexpr int most_spoilt_in_a_row = 5;
    if (!policy.learn(read, session_.timer.seen(), session_.team.has_others())) now_.spoilt = true;
    if (read.timed_out || read.waited) note_wait(calls.phase, read);
    if (read.timed_out && timed_out_in_a_row_ >= most_spoilt_in_a_row) calls.give_up_gate();
    now_.timeouts += read.timed_out ? 1 : 0;
    if (read.facts || policy.strays.is_over()) return;
    now_.checked_for_strays = true;
    if (!read.timed_out) policy.strays.observe(read);
  }

  static constexpr int stray_checks_in_lockstep = 2;

  struct iteration_state : request {
    bool warming_up = false;
    bool timed_any = false;
    int timeouts = 0;
    /// The iteration can't be a sample, because of what happened in it or how it was timed.
    bool spoilt = false;
    bool checked_for_strays = false;
    bool in_timed_call = false;
    gpu_use use{};
  };

  session& session_;
  const plan& plan_;
  body body_;
  batch& batch_;
  memory_peak& memory_;
  evidence& evidence_;
  phase_list phases_;
  scratch_pool scratch_;
  iteration_state now_;
  /// Iterations with a time-out, since the last sample.
  int timed_out_in_a_row_ = 0;
  /// Iterations that timed nothing: in a row, and those that the team counted as samples.
  std::size_t empty_in_a_row_ = 0;
  std::size_t empty_samples_ = 0;
};

}  // namespace tare::detail
