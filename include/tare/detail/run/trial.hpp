#pragma once

#include <tare/detail/run/batch.hpp>
#include <tare/detail/run/leak_watch.hpp>
#include <tare/detail/run/phase_policy.hpp>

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
  trial(session& shared, const plan& how, const body& code, evidence& gathered)
      : session_(shared),
        plan_(how),
        body_(code),
        batch_(code),
        leak_(shared.memory),
        memory_(shared.memory),
        evidence_(gathered) {
    evidence_.flushes_l2 = shared.settings.mode == mode::cold;
  }

  /// Runs one iteration: one call of the body, or one batch of calls.
  gpu_use call(purpose aim) {
    const position_scope here({nullptr, ++index_});
    if (repeats_calls(session_.settings.mode) && index_ == warm_ups) prepare_batches();
    if (aim != purpose::untimed)
      checks_in_a_row_ = aim == purpose::check ? checks_in_a_row_ + 1 : 0;
    now_ = {aim, index_ == 0};
    memory_.before();
    if (body_.iterate != nullptr) {
      body_.iterate(body_.object, *this);
    } else {
      kept_values kept;
      time({}, {}, false, [&](cudaStream_t on) { batch_.enqueue(on, kept); });
    }
    session_.timer.drain("the body's untimed code");
    scratch_.take_back();
    if (aim != purpose::profile) leak_.observe();
    memory_.after();
    keep_or_drop();
    session_.busy += now_.use.busy;
    return now_.use;
  }

  [[nodiscard]] std::size_t samples() const noexcept {
    return evidence_.sampled.size() + empty_samples_;
  }

  /// Whether the next call should look for stray work.
  [[nodiscard]] bool check_due() const {
    constexpr int most_in_a_row = 16;  // or many phases could take turns in asking for one
    constexpr int fixed_checks = 2;
    bool due = false;
    for (const phase_policy& each : policies_)
      due = due || (each.gate.gated() && each.strays.check_due());
    return plan_.team.any(
        due && session_.timer.can_time_all_streams() && checks_in_a_row_ < most_in_a_row,
        index_ + 1 >= warm_ups && index_ + 1 < warm_ups + fixed_checks);
  }

  /// Going on would be pointless, or would fill the card.
  [[nodiscard]] bool must_stop() const {
    return plan_.team.any(evidence_.failed_at >= 0 || empty_in_a_row_ >= 100 || leak_.must_stop());
  }

  /// Once sampling is over: whether one more call would help to tell a leak from a cache that
  /// fills.
  [[nodiscard]] bool leak_in_doubt() {
    return plan_.team.follows_readings() && !must_stop() && plan_.team.any(leak_.wants_more());
  }

  /// Drops all but the latest `count` samples.
  void keep_latest(std::size_t count) {
    std::vector<std::size_t>& sampled = evidence_.sampled;
    if (sampled.size() <= count) return;
    const auto last_dropped = static_cast<std::int64_t>(sampled[sampled.size() - count - 1]);
    for (phase_evidence& phase : evidence_.phases) {
      auto kept = phase.samples.begin();
      while (kept != phase.samples.end() && kept->iteration <= last_dropped) ++kept;
      phase.samples.erase(phase.samples.begin(), kept);
    }
    const auto dropped = static_cast<std::ptrdiff_t>(sampled.size() - count);
    sampled.erase(sampled.begin(), sampled.begin() + dropped);
    evidence_.dropped += dropped;
  }

  /// Completes the evidence, when the body won't be called again.
  void conclude() {
    if (evidence_.failed_at < 0) evidence_.leak = leak_.conclude();
    evidence_.peak = memory_.peak();
  }

 private:
  // What the body may ask for.

  [[nodiscard]] cudaStream_t stream() const noexcept override { return session_.timer.stream(); }
  [[nodiscard]] std::int64_t index() const noexcept override { return index_; }
  scratch_pool& scratch() noexcept override { return scratch_; }

  void fail_check(std::string_view what) override {
    if (evidence_.failed_at >= 0) return;
    evidence_.failed_at = index_;
    evidence_.failed_check = what;
  }

  void time(std::string_view name, const work& amount, bool on_host, stream_work timed) override {
    if (std::exchange(now_.in_timed_call, true))
      misuse("iteration::time can't be called inside a timed call.");
    const scope_guard leave([this] { now_.in_timed_call = false; });
    session_.timer.drain("the body's untimed code");
    phase_policy& policy = enter_phase(name, amount, on_host);
    phase_evidence& phase = policy.phase;
    const position_scope here({&phase.name, index_});
    now_.timed_any = true;
    now_.warming_up = now_.warming_up || policy.warm_ups_left > 0;

    const profile_range range(now_.aim == purpose::profile,
                              name.empty() ? "timed" : phase.name.c_str());
    const reading read = on_host ? time_on_host(timed) : time_on_gpu(policy, timed);
    if (policy.first_iteration == index_) phase.first_call += read.stream;
    memory_.during(index_);
    if (is_sampling()) {
      record(phase, read, on_host ? 0 : policy.strays.stray_time(read, session_.overhead.early()));
    }
  }

  // The steps of that.

  [[nodiscard]] bool is_sampling() const noexcept {
    return now_.aim == purpose::profile || (now_.aim == purpose::sample && !now_.warming_up);
  }

  phase_policy& enter_phase(std::string_view name, const work& amount, bool on_host) {
    constexpr std::size_t most_phases = 256;
    validate(amount, "work");
    auto policy = policies_.begin();
    while (policy != policies_.end() && policy->phase.name != name) ++policy;
    if (policy == policies_.end()) {
      if (policies_.size() == most_phases) {
        misuse("a body has more than %zu phases. Use the same names in every iteration.",
               most_phases);
      }
      policy = policies_.insert(policy, {evidence_.phases.emplace_back(), index_});
      policy->phase.name = name;
      if (on_host) policy->phase.timer = tare::timer::host_clock;
      if (on_host || session_.profiling || session_.overhead.launches_block())
        policy->gate.give_up();
    }
    phase_evidence& phase = policy->phase;
    if ((phase.timer == tare::timer::host_clock) != on_host) {
      misuse("phase \"%s\" is timed by both time and time_host.", phase.name.c_str());
    }
    if (std::exchange(policy->last_iteration, index_) != index_) phase.amount = {};
    phase.amount = {phase.amount.bytes + amount.bytes, phase.amount.flops + amount.flops,
                    phase.amount.items + amount.items};
    return *policy;
  }

  /// Whatever the host work enqueues is waited for, and counted.
  reading time_on_host(stream_work timed) {
    reading read;
    const double began = host_now();
    timed(stream());
    read.host = host_now() - began;
    session_.timer.drain("the timed call");
    read.stream = host_now() - began;
    return read;
  }

  reading time_on_gpu(phase_policy& policy, stream_work timed) {
    const call_settings how =
        policy.settings(now_.aim, evidence_.flushes_l2, session_.overhead.early());
    for (probe* each : plan_.probes) each->before_call();
    reading read = session_.timer.time(timed, how, "the timed call");
    for (probe* each : plan_.probes) each->after_call(policy.phase.name, index_, read);
    if (session_.cooldown) read.clock = session_.cooldown->lasting_clock(read.clock);

    now_.starts_over = policy.learn(read, now_.aim, session_, plan_.team) || now_.starts_over;
    now_.timed_out = now_.timed_out || read.timed_out;
    now_.use.busy += std::max(read.stream, read.all_streams);
    if (now_.use.clock == 0 || (read.clock > 0 && read.clock < now_.use.clock))
      now_.use.clock = read.clock;
    return read;
  }

  void record(phase_evidence& phase, const reading& read, double stray) const {
    if (phase.samples.empty() || phase.samples.back().iteration != index_)
      phase.samples.push_back({index_});
    sample& taken = phase.samples.back();
    taken.timed += read.traced.value_or(read.stream);
    taken.stray += stray;
    taken.host += read.host;
    taken.clock = read.clock;
    taken.timed_calls += 1;
  }

  /// Keeps or drops the iteration in all phases alike, so that they can be summed.
  void keep_or_drop() {
    const bool counts = is_sampling() && !plan_.team.any(now_.timed_out || !now_.timed_any);
    for (phase_policy& each : policies_) {
      each.end_iteration(index_, now_.aim);
      std::vector<sample>& samples = each.phase.samples;
      if (!counts && !samples.empty() && samples.back().iteration == index_) samples.pop_back();
    }
    if (is_sampling()) empty_in_a_row_ = now_.timed_any ? 0 : empty_in_a_row_ + 1;
    if (counts && now_.timed_any) evidence_.sampled.push_back(static_cast<std::size_t>(index_));
    if (counts && !now_.timed_any) ++empty_samples_;
    if (!counts && now_.timed_out) ++evidence_.dropped;
    if (plan_.team.any(now_.starts_over)) keep_latest(0);
  }

  /// What a batch allocates lives until its end, so it may take only a little of the free memory.
  void prepare_batches() {
    phase_policy& policy = policies_.front();
    const double affordable =
        static_cast<double>(leak_.free()) / 64 / static_cast<double>(memory_.bytes_a_call() + 1);
    batch_.prepare({policy.undisturbed, policy.gate.expected(), affordable}, session_, plan_.team);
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
    bool timed_out = false;
    bool starts_over = false;
    bool in_timed_call = false;
    gpu_use use{};
  };

  session& session_;
  const plan& plan_;
  body body_;
  batch batch_;
  leak_watch leak_;
  memory_peak memory_;
  scratch_pool scratch_;
  evidence& evidence_;
  std::list<phase_policy> policies_;
  std::int64_t index_ = -1;
  iteration_state now_;
  int checks_in_a_row_ = 0;
  /// Iterations that timed nothing: in a row, and those that the team counted as samples.
  std::size_t empty_in_a_row_ = 0;
  std::size_t empty_samples_ = 0;
};

}  // namespace tare::detail
