#pragma once

#include <tare/detail/judge/stopping.hpp>
#include <tare/detail/judge/summary.hpp>
#include <tare/detail/sample/trial.hpp>

namespace tare::detail {

/// Samples any number of bodies in rounds. A round is one sample of each, in random order, so that
/// the clock, the heat and any neighbour act on all alike.
class sampling_loop final : extra_calls {
 public:
  sampling_loop(session& shared, span<const body> bodies, const plan& how)
      : session_(shared), plan_(how), evidence_(bodies.size), order_(bodies.size) {
    session_.overhead.forget_old_readings();
    if (session_.profiling) plan_.probes = {};  // the profiler has what they need
    for (const body& code : bodies) {
      by_place_.push_back(
          &trials_.emplace_back(shared, plan_, code, trials_.size(), evidence_[trials_.size()]));
    }
    const auto can_loop = [](const evidence& each) { return each.loop.is_possible; };
    if (shared.settings.basis == basis::loop && bodies.size > 1 && !shared.profiling &&
        !std::all_of(evidence_.begin(), evidence_.end(), can_loop)) {
      misuse(
          "options.basis is loop, but these calls can't follow each other. That takes bodies that "
          "take a stream, the gate, no in_out operands and no lockstep.");
    }
  }

  sampling_loop(const sampling_loop&) = delete;
  sampling_loop& operator=(const sampling_loop&) = delete;

  /// The whole measurement, until the plan's rule ends it. There is one result for each body.
  std::vector<result> run() {
    const scope_guard stop_probes([this] {
      for (probe* each : plan_.probes) each->stop();
    });
    for (probe* each : plan_.probes) {
      if (!session_.team.has_others()) each->allow(*this);
      each->start(session_.timer);
    }
    for (std::size_t i = 0; i < evidence_.size(); ++i) evidence_[i].won = plan_.rule->has_won(i);
    if (!session_.profiling) warm_up();
    for (;;) {
      deadline_ = HUGE_VAL;
      stop_reason why = sample_rounds();
      while (!session_.profiling && loop_rounds()) why = sample_rounds();
      if (!session_.profiling) check_late();
      const next_stage next =
          plan_.rule->after_stage(all_evidence(), [this] { return session_.conditions_now(); });
      if (!next.samples || session_.profiling) return look_further(finish(why));
      if (next.remeasure) discard_samples(evidence_[*next.remeasure]);
    }
  }

  /// For a loop of the user's own, in place of `run`: calls the first body exactly once.
  void step() { step(trials_.front()); }

  std::vector<result> finish(stop_reason why) {
    double longest = 0;
    bool any_ungated = false;
    for (trial& each : trials_) each.conclude();
    for (const evidence& each : evidence_) {
      for (probe* observer : plan_.probes) observer->conclude(each);
      for (const phase_evidence& phase : each.phases) {
        longest = std::max(longest, distribution(phase.gross()).quantile(0.75));
        any_ungated = any_ungated || !phase.gated;
      }
    }
    if (!session_.profiling) session_.processes.look(longest, any_ungated);
    const conditions machine = session_.conditions_now();
    std::vector<result> results(evidence_.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!evidence_[i].failure.empty()) continue;
      const bool ruled = plan_.rule != nullptr;
      evidence_[i].won = ruled && plan_.rule->has_won(i);
      results[i] = summarize(evidence_[i], machine, ruled ? plan_.rule->reason_for(i, why) : why);
    }
    return results;
  }

  /// The first body is the baseline of a comparison.
  [[nodiscard]] evidence& first_evidence() noexcept { return evidence_.front(); }

  /// After something has thrown: whether the last of the bodies was running.
  [[nodiscard]] bool last_was_running() const noexcept { return running_ == &trials_.back(); }

 private:
  // A `max_time` beyond a day is no limit, and a body may never converge. Then these hold.
  static constexpr double longest_unlimited = 3600;
  static constexpr std::size_t most_unlimited = 100'000;

  [[nodiscard]] bool is_unlimited() const noexcept {
    return !session_.settings.samples && session_.settings.max_time > std::chrono::hours(24);
  }

  /// Whether the `time` is still to come on every member of the team.
  [[nodiscard]] bool is_before(double time) const {
    return !session_.team.reduce_or(host_now() >= time);
  }

  [[nodiscard]] span<const evidence> all_evidence() const noexcept {
    return {evidence_.data(), evidence_.size()};
  }

  [[nodiscard]] bool can_call(std::size_t body) const override {
    return by_place_[body]->can_be_called();
  }

  void call(std::size_t body) override { by_place_[body]->call_for_probe(); }

  void attempt(std::size_t body, function_ref<void(evidence&)> act) override {
    attempt(*by_place_[body], [&] { act(evidence_[body]); });
    ++evidence_[body].revision;
  }

  /// The first body that is sound always takes part, since others may be held against it.
  void inspect(bool late) {
    evidence* first = nullptr;
    for (trial& each : trials_) {
      const bool wanted =
          !late || ((first == nullptr || plan_.rule->wants_late_checks(each.place())) &&
                    !each.was_just_inspected());
      if (wanted && !each.must_stop()) attempt(each, [&] { each.call(purpose::inspected); });
      evidence& own = evidence_[each.place()];
      if (own.stopped) continue;
      if (first == nullptr) first = &own;
      // One that was held against the first vouches for that too.
      if (own.operands.outputs_checked) first->operands.outputs_checked = true;
    }
    for (probe* each : plan_.probes) each->after_inspections(late);
    if (plan_.probes.size > 0) session_.memory.change();
  }

  void warm_up() {
    inspect(false);
    for (const evidence& each : evidence_) {
      if (each.operands.bytes > 0) session_.find_ceilings();
    }
    if (session_.settings.load != load::sustained || session_.load) return;
    session_.load = load_until_settled(session_.team, [this] {
      double clock = -1;
      bool stopped = false;
      for_each_trial([&](trial& each) {
        stopped = stopped || (each.must_stop() && !plan_.rule->races());
        if (!stopped && !each.must_stop()) clock = each.call(purpose::untimed).clock;
      });
      return stopped ? -1 : clock;
    });
  }

  /// Samples until the rule is content, or the stage's time is up.
  stop_reason sample_rounds() {
    const options& given = session_.settings;
    const double earliest = host_now() + clock_swing;
    const time_allowance allowed = plan_.rule->allowance();
    for (std::size_t round = 0;; ++round) {
      if (round == allowed.free_rounds && !given.samples && deadline_ == HUGE_VAL)
        deadline_ = host_now() + (is_unlimited() ? longest_unlimited
                                                 : allowed.multiple * given.max_time.count());
      for_each_trial([this](trial& each) {
        if (plan_.rule->effort_for(each.place()) != sample_effort::none) take_turn(each);
      });
      progress now = progress_so_far();
      now.too_early = given.load == load::sustained && is_before(earliest);
      if (session_.profiling) now = {SIZE_MAX, false, true};
      if (const auto why = plan_.rule->after_round(now, all_evidence(),
                                                   [this] { return session_.conditions_now(); }))
        return session_.profiling ? stop_reason::count : *why;
    }
  }

  [[nodiscard]] progress progress_so_far() const {
    progress now{SIZE_MAX, false, !is_before(deadline_)};
    for (const trial& each : trials_) {
      if (plan_.rule->effort_for(each.place()) == sample_effort::none) continue;
      const bool stopped = evidence_[each.place()].stopped;
      now.must_stop = now.must_stop || stopped;
      if (!stopped) now.samples = std::min(now.samples, each.samples());
    }
    now.time_is_up = now.time_is_up || (is_unlimited() && now.samples >= most_unlimited);
    return now;
  }

  /// One body's part of a round. Beside others it goes on until it has a sample to pair with
  /// theirs.
  void take_turn(trial& body) {
    if (session_.profiling) return body.must_stop() ? void() : step(body);
    const bool beside_others = trials_.size() > 1;
    while (!body.must_stop()) {
      // Where L2 is left alone, each body must find its own data in it, not another's. Once or
      // twice, so that a body with a period of two doesn't always show the same half.
      if (beside_others && session_.settings.mode != mode::cold) {
        for (std::size_t i = 1 + random_.below(2); i > 0; --i) body.call(purpose::untimed);
      }
      const std::size_t before = body.samples();
      step(body);
      if (!beside_others || body.samples() > before) return;
    }
  }

  /// One call, with any rest after it.
  void step(trial& body) {
    if (session_.profiling) {
      const profile_range range(true, "tare");
      body.call(purpose::profile);
      return;
    }
    const gpu_use use = body.call(purpose::sample);
    if (session_.cooldown) session_.cooldown->after_sample(use.clock, use.busy, deadline_);
  }

  /// When the calls after sampling must end.
  [[nodiscard]] double end_of_extras() const {
    constexpr double longest = 10;
    return std::min(deadline_, host_now() + std::min(session_.settings.max_time.count(), longest));
  }

  /// Makes further calls while memory seems to grow, until that is settled or time is up.
  void settle_leak(trial& body, bool keep_watch) {
    const double end = end_of_extras();
    while (body.leak_in_doubt(keep_watch) && is_before(end)) body.call(purpose::untimed);
  }

  /// Rounds of chunks, for as long as the rule wants any. Returns true if they have shown
  /// slow calls, so that sampling should go on.
  bool loop_rounds() {
    const double end = end_of_extras();
    // Even where sampling has used the time up, short calls get a loop.
    constexpr double longest_overtime = 1;
    const double latest =
        std::max(end, host_now() + std::min(session_.spare_time(), longest_overtime));
    for (evidence& each : evidence_) each.loop.is_out_of_time = false;
    for (bool wants_samples = false;;) {
      for_each_trial([&](trial& each) {
        const bool is_sampled = plan_.rule->effort_for(each.place()) != sample_effort::none;
        if (evidence_[each.place()].loop.is_possible && is_sampled) settle_leak(each, false);
        wants_samples = each.review_loop() || wants_samples;
      });
      const bool samples_next = !session_.settings.samples &&
                                session_.team.reduce_or(wants_samples) && is_before(deadline_);
      // Samples show the slow calls' period, but a race can't afford them for its losers.
      if (samples_next && !plan_.rule->races()) return true;
      const std::vector<loop_effort> efforts =
          plan_.rule->loops_wanted(all_evidence(), [this] { return session_.conditions_now(); });
      if (*std::max_element(efforts.begin(), efforts.end()) == loop_effort::none)
        return samples_next;
      const auto lacks_loop_time = [&](const trial& each) {
        return efforts[each.place()] != loop_effort::none &&
               evidence_[each.place()].loop.is_missing();
      };
      take_chunks(efforts,
                  std::any_of(trials_.begin(), trials_.end(), lacks_loop_time) ? latest : end);
    }
  }

  /// A few rounds, of one chunk for each body that is to have any.
  void take_chunks(std::vector<loop_effort> efforts, double end) {
    double count = 0;
    double longest = 0;
    // On a host whose pace varies, the usual short chunk differs from the usual long one.
    double common_length = 0;
    for (const trial& each : trials_) {
      if (efforts[each.place()] == loop_effort::none) continue;
      ++count;
      const double pace = each.loop_pace();
      longest = std::max(longest, pace);
      if (!plan_.rule->races())
        common_length = std::max(common_length, evidence_[each.place()].loop.span * pace);
    }
    const double share = session_.team.reduce_min(end - host_now()) / count;
    // Six rounds give a fair ratio, and three will do for a time.
    constexpr double calls_in_six = 18;
    const bool few =
        trials_.size() == 1 || longest > std::min(long_call_in_loop, share / calls_in_six);
    const std::size_t rounds = few ? 3 : 6;
    for (trial& each : trials_) {
      loop_effort& effort = efforts[each.place()];
      if (effort != loop_effort::none && !each.plan_loop(effort, rounds, share, common_length))
        effort = loop_effort::none;
    }
    const auto for_each_chosen = [&](function_ref<double(trial&)> calls) {
      for_each_trial([&](trial& each) {
        if (efforts[each.place()] == loop_effort::none || each.must_stop()) return;
        const double busy = calls(each);
        if (session_.cooldown) session_.cooldown->after_chunk(busy, end);
      });
    };
    for_each_chosen([](trial& each) { return each.call_watched(); });
    const auto unwatched = session_.timer.watch().only_allocations();
    for (std::size_t round = 0; round < rounds; ++round) {
      const double began = session_.team.reduce_max(host_now());
      for_each_chosen([&](trial& each) { return each.call_in_loop(began); });
    }
  }

  /// Settles the leaks, and then makes any calls that the probes want to inspect.
  void check_late() {
    for_each_trial([this](trial& each) {
      if (plan_.rule->effort_for(each.place()) == sample_effort::none) return;
      settle_leak(each, true);
      each.conclude_leak();
    });
    const auto wants_late_call = [](const probe* each) { return each->wants_late_call(); };
    if (session_.team.reduce_or(
            std::any_of(plan_.probes.begin(), plan_.probes.end(), wants_late_call)))
      inspect(true);
  }

  std::vector<result> look_further(std::vector<result> results) {
    const auto call_again = [this](bool gated) {
      trials_.front().call(gated ? purpose::observed_gated : purpose::observed);
    };
    for (probe* each : plan_.probes) each->look_further(results.front(), call_again);
    return results;
  }

  void attempt(trial& body, function_ref<void()> calls) {
    evidence& own = evidence_[body.place()];
    running_ = &body;
    const sample_effort wanted = plan_.rule->effort_for(body.place());
    if (wanted != sample_effort::none) body.set_quick(wanted == sample_effort::quick);
    const std::string failure = failure_of(calls, [this] { return !plan_.rule->races(); });
    if (!failure.empty()) own.failure = failure;
    own.stopped = body.must_stop();
    running_ = nullptr;
  }

  /// Has each trial `act`, in random order.
  void for_each_trial(function_ref<void(trial&)> act) {
    std::size_t placed = 0;
    for (trial& each : trials_) {
      order_[placed] = &each;
      if (placed > 0) std::swap(order_[placed], order_[placed - random_.below(placed + 1)]);
      ++placed;
    }
    for (trial* each : order_) attempt(*each, [&] { act(*each); });
  }

  session& session_;
  plan plan_;
  std::vector<evidence> evidence_;
  std::list<trial> trials_;
  std::vector<trial*> by_place_;
  std::vector<trial*> order_;
  trial* running_ = nullptr;
  double deadline_ = HUGE_VAL;
  portable_random random_;
};

}  // namespace tare::detail
