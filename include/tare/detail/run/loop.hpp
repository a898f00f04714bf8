#pragma once

#include <tare/detail/analysis/stopping.hpp>
#include <tare/detail/analysis/summary.hpp>
#include <tare/detail/run/trial.hpp>

namespace tare::detail {

/// Samples any number of bodies in rounds. A round is one sample of each, in random order, so that
/// the clock, the heat and any neighbour act on all alike.
class sampling_loop {
 public:
  sampling_loop(session& shared, span<const body> bodies, const plan& how)
      : session_(shared), plan_(how), evidence_(bodies.size), order_(bodies.size) {
    session_.overhead.forget_old_readings();
    if (session_.profiling) plan_.probes = {};  // the profiler has what they need
    for (const body& code : bodies)
      trials_.emplace_back(shared, plan_, code, trials_.size(), evidence_[trials_.size()]);
  }

  sampling_loop(const sampling_loop&) = delete;
  sampling_loop& operator=(const sampling_loop&) = delete;

  /// The whole measurement, until the plan's rule ends it. There is one result for each body.
  std::vector<result> run() {
    const scope_guard stop_probes([this] {
      for (probe* each : plan_.probes) each->stop();
    });
    for (probe* each : plan_.probes) each->start(session_.timer);
    if (!session_.profiling) warm_up();
    const options& given = session_.settings;
    const double began = host_now();
    if (!given.samples)
      deadline_ = began + (is_unlimited() ? longest_unlimited : given.max_time.count());
    const stop_reason why =
        sample_rounds(began + (given.load == load::sustained ? clock_swing : 0));
    if (!session_.profiling) settle_leaks();
    const auto wants_late_call = [](const probe* each) { return each->wants_late_call(); };
    if (std::any_of(plan_.probes.begin(), plan_.probes.end(), wants_late_call)) inspect();
    return finish(why);
  }

  /// For a loop of the user's own, in place of `run`: calls the first body exactly once.
  void step() { step(trials_.front()); }

  std::vector<result> finish(stop_reason why) {
    bool long_samples = false;
    for (trial& each : trials_) each.conclude();
    for (const evidence& each : evidence_) {
      for (probe* observer : plan_.probes) observer->conclude(each);
      for (const phase_evidence& phase : each.phases) {
        // Another process's time slice could hide in most of such samples.
        long_samples =
            long_samples || !phase.gated || distribution(phase.gross()).quantile(0.75) > 200e-6;
      }
    }
    const clock_reading after_sampling = session_.look_for_other_processes(long_samples);
    conditions machine = session_.conditions_now();
    machine.after_sampling = after_sampling;
    std::vector<result> results(evidence_.size());
    // A candidate that was held against the baseline vouches for that too.
    if (evidence_.back().operands.outputs_checked)
      evidence_.front().operands.outputs_checked = true;
    for (std::size_t i = 0; i < results.size(); ++i) {
      evidence_[i].won = plan_.rule != nullptr && plan_.rule->has_won(i);
      results[i] = summarize(evidence_[i], machine, why);
    }
    return results;
  }

  /// For the first body, which is the baseline of a comparison.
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

  void inspect() {
    for (trial& each : trials_) {
      if (!each.must_stop()) (running_ = &each)->call(purpose::inspected);
    }
    running_ = nullptr;
  }

  void warm_up() {
    inspect();
    if (evidence_.front().operands.bytes > 0) session_.find_ceilings();
    if (session_.settings.load != load::sustained || session_.load) return;
    session_.load = load_until_settled([this] {
      double clock = 0;
      for_each_trial([&](trial& each) {
        if (clock >= 0) clock = each.must_stop() ? -1 : each.call(purpose::untimed).clock;
      });
      return clock;
    });
  }

  /// Sampling may first end for precision at `earliest`.
  stop_reason sample_rounds(double earliest) {
    for (;;) {
      for_each_trial([this](trial& each) { take_turn(each); });
      progress now{SIZE_MAX, host_now() < earliest, host_now() >= deadline_};
      for (const trial& each : trials_) {
        now.samples = std::min(now.samples, each.samples());
        now.must_stop = now.must_stop || each.must_stop();
      }
      now.time_is_up = now.time_is_up || (is_unlimited() && now.samples >= most_unlimited);
      // When one body has started over, the others' earlier samples have no partners.
      if (plan_.team.follows_readings() && !now.must_stop && !session_.profiling) {
        for (trial& each : trials_) each.keep_latest(now.samples);
      }
      if (session_.profiling) now = {1, false, true};
      const std::optional<stop_reason> why = plan_.rule->after_round(
          now, {evidence_.data(), evidence_.size()}, [this] { return session_.conditions_now(); });
      if (why) return session_.profiling ? stop_reason::count : *why;
    }
  }

  /// One body's part of a round. Beside others it goes on until it has a sample to pair with
  /// theirs.
  void take_turn(trial& body) {
    if (session_.profiling) return step(body);
    const bool beside_others = trials_.size() > 1;
    while (!body.must_stop()) {
      // Where L2 is left alone, each body must find its own data in it, not another's. Once or
      // twice, so that a body with a period of two doesn't always show the same half.
      if (beside_others && session_.settings.mode != mode::cold) {
        for (std::size_t i = 1 + random_below(2); i > 0; --i) body.call(purpose::untimed);
      }
      const std::size_t before = body.samples();
      // The check calls that a sample asks for follow it at once: short ones even if time is up.
      for (bool more = true; more;) {
        const double began = host_now();
        step(body);
        more = host_now() < std::max(deadline_, began + long_call) && !body.must_stop() &&
               body.check_due();
      }
      if (!beside_others || body.samples() > before) return;
    }
  }

  /// One call, with a reading of the overhead and any rest after it.
  void step(trial& body) {
    if (session_.profiling) {
      const profile_range range(true, "tare");
      body.call(purpose::profile);
      return;
    }
    const gpu_use use = body.call(body.check_due() ? purpose::check : purpose::sample);
    session_.overhead.keep_up();
    if (session_.cooldown) session_.cooldown->after_sample(use.clock, use.busy, deadline_);
  }

  /// Makes further calls while memory seems to grow, until that is settled or time is up.
  void settle_leaks() {
    for_each_trial([this](trial& each) {
      constexpr double longest = 10;
      const double end =
          std::min(deadline_, host_now() + std::min(session_.settings.max_time.count(), longest));
      while (each.leak_in_doubt() && host_now() < end) each.call(purpose::untimed);
    });
  }

  /// In random order.
  void for_each_trial(function_ref<void(trial&)> act) {
    std::size_t placed = 0;
    for (trial& each : trials_) {
      order_[placed] = &each;
      if (placed > 0) std::swap(order_[placed], order_[placed - random_below(placed + 1)]);
      ++placed;
    }
    for (trial* each : order_) act(*(running_ = each));
    running_ = nullptr;
  }

  /// The seed is fixed, so that the members of a team agree.
  std::size_t random_below(std::size_t limit) noexcept {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    return (random_ >> 32U) * limit >> 32U;
  }

  session& session_;
  plan plan_;
  std::vector<evidence> evidence_;
  std::list<trial> trials_;
  std::vector<trial*> order_;
  trial* running_ = nullptr;
  double deadline_ = HUGE_VAL;
  std::uint64_t random_ = 1;
};

}  // namespace tare::detail
