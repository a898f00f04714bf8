#pragma once

#include <tare/detail/judge/standings.hpp>

namespace tare::detail {

/// The rule of a ranking: until each candidate has lost or ties with the leader. Then the leader is
/// measured afresh, since the least of many times is more likely too low than too high.
class race_rule final : public stopping_rule {
 public:
  /// With `all_precise`, or a count of samples, none is dropped and none is measured again.
  race_rule(const options& given, std::size_t count, bool all_precise)
      : given_(given),
        count_(count),
        drops_(!all_precise && !given.samples),
        table_(count),
        efforts_(count, is_crowded() ? effort::quick : effort::full) {}

  [[nodiscard]] const standings& table() const noexcept { return table_; }

  std::optional<stop_reason> after_round(const progress& now, span<const evidence> bodies,
                                         function_ref<conditions()> machine) override {
    table_.note_round(++rounds_, bodies);
    if (afresh_) return afresh_->after_round(now, {&bodies.data[*table_.leader()], 1}, machine);
    const auto wanted = static_cast<std::size_t>(given_.samples.value_or(0));
    if (wanted > 0) efforts_.assign(count_, effort::full);
    if (wanted > 0 && now.samples < wanted) return std::nullopt;
    if (wanted == 0 && rounds_ < next_look_ && !now.time_is_up) return std::nullopt;
    if (now.samples == 0 && !now.must_stop) return std::nullopt;
    table_.update(bodies, machine());
    raced_leader_ = table_.leader();
    if (wanted > 0) return stop_reason::count;
    const bool settled = share_out_effort(bodies);
    if (settled && !now.too_early) return stop_reason::precision;
    return now.time_is_up ? std::optional(stop_reason::time) : std::nullopt;
  }

  std::vector<loop_effort> loops_wanted(span<const evidence> bodies,
                                        function_ref<conditions()> machine) override {
    std::vector<loop_effort> efforts(count_);
    if (afresh_) {
      if (bodies.data[*raced_leader_].loop.is_missing())
        efforts[*raced_leader_] = loop_effort::brief;
      return efforts;
    }
    table_.update(bodies, machine());
    const std::optional<std::size_t> leader = table_.leader();
    const std::optional<std::size_t> rival =
        table_.quickest_loop() ? table_.quickest_loop() : leader;
    const bool rival_can_loop = rival && bodies.data[*rival].loop.can_go_on();
    // A crowd takes turns, since all share the time that is left.
    std::size_t chosen = 0;
    for (const std::size_t i : table_.order()) {
      const loop_evidence& own = bodies.data[i].loop;
      const bool matters = !is_crowded() || (table_[i].may_lead() && !table_[i].has_lost()) ||
                           table_.may_win_by_loop(i);
      if ((own.is_missing() && matters) ||
          (own.can_go_on() && rival_can_loop && table_.is_loop_undecided(i)))
        efforts[i] = loop_effort::brief;
      if (i == leader && !own.was_thorough && !own.is_out_of_time)
        efforts[i] = loop_effort::thorough;
      if (efforts[i] != loop_effort::none && ++chosen == crowd) break;
    }
    // Their chunks need partners.
    for (const std::optional<std::size_t> each : {rival, leader}) {
      if (chosen > 0 && each && bodies.data[*each].loop.can_go_on())
        efforts[*each] = std::max(efforts[*each], loop_effort::brief);
    }
    return efforts;
  }

  next_stage after_stage(span<const evidence> bodies, function_ref<conditions()> machine) override {
    const std::optional<std::size_t> leader = raced_leader_;
    const bool was_afresh = afresh_.has_value();
    afresh_.reset();
    if (was_afresh && table_.confirms_leader(bodies.data[*leader], machine())) return {};
    table_.update(bodies, machine());
    if (!leader || !drops_) return {};
    if (was_afresh || !table_[*leader].may_lead()) {
      ++restarts_;
      share_out_effort(bodies);
      return {table_.leader().has_value()};
    }
    const std::size_t best = *table_.leader();
    if (std::count(measured_afresh_.begin(), measured_afresh_.end(), best) > 0) return {};
    measured_afresh_.push_back(best);
    raced_leader_ = best;
    afresh_.emplace(given_);
    return {true, best};
  }

  [[nodiscard]] effort effort_for(std::size_t body) const noexcept override {
    if (afresh_) return body == table_.leader() ? effort::full : effort::none;
    return efforts_[body];
  }
  [[nodiscard]] bool wants_late_checks(std::size_t body) const noexcept override {
    // After a restart all are checked, or those that fail only this would lead one after the other.
    return restarts_ > 0 || !is_crowded() || !table_[body].has_lost();
  }
  /// A series of leaders that turn out to be broken gets less and less time.
  [[nodiscard]] time_allowance allowance() const noexcept override {
    if (!drops_) return {2, static_cast<double>(count_)};
    return {afresh_ ? 0U : 2U, std::ldexp(1.0, -std::min(restarts_, 5))};
  }
  [[nodiscard]] bool races() const noexcept override { return true; }
  [[nodiscard]] bool has_won(std::size_t body) const noexcept override {
    return !table_[body].has_lost();
  }
  [[nodiscard]] stop_reason reason_for(std::size_t body, stop_reason last) const noexcept override {
    if (given_.samples) return table_[body].so_far.valid() ? last : stop_reason::finding;
    if (!drops_) return table_[body].precise ? stop_reason::precision : stop_reason::time;
    if (body == table_.leader()) return last;
    if (!table_[body].reason.empty()) return stop_reason::finding;
    if (table_[body].has_lost()) return stop_reason::lost;
    return table_[body].settled ? stop_reason::precision : stop_reason::time;
  }

 private:
  /// Samples for an interval, and for a finding to be sure of.
  static constexpr std::size_t enough = 10;
  static constexpr std::size_t crowd = 20;

  /// A small field can afford an interval and all checks for its losers too.
  [[nodiscard]] bool is_crowded() const noexcept { return drops_ && count_ > crowd; }

  /// Returns whether the race is over.
  bool share_out_effort(span<const evidence> bodies) {
    constexpr std::size_t quick_samples = 4;
    bool over = true;
    std::size_t fewest = SIZE_MAX;
    for (std::size_t i = 0; i < count_; ++i) {
      const standing& own = table_[i];
      const std::size_t samples = bodies.data[i].sampled.size();
      const bool quick = is_crowded() && samples < quick_samples;
      const bool is_out = !own.reason.empty();
      const bool behind = own.has_lost() || is_out;
      // One that is behind must not use up the time of those that aren't.
      const bool costly =
          static_cast<double>(samples) * own.median >
          given_.max_time.count() / (drops_ ? 4.0 * static_cast<double>(count_) : 2);
      const bool dropped = drops_ || costly ? behind : !own.so_far.valid();
      const bool lacks_some =
          is_out ? samples < enough || !own.precise : samples < enough && !is_crowded();
      const bool wants_more =
          (lacks_some && !(behind && costly)) || (!behind && lacks_slow_samples(bodies.data[i]));
      efforts_[i] = quick ? effort::quick : effort::full;
      if (bodies.data[i].stopped || (dropped && !wants_more)) efforts_[i] = effort::none;
      if (efforts_[i] == effort::none) continue;
      over = over && own.settled && !wants_more && (drops_ || own.precise);
      fewest = std::min(fewest, samples);
    }
    next_look_ = rounds_ + (fewest == SIZE_MAX ? 1 : std::max<std::size_t>(fewest / 4, 1));
    return over;
  }

  options given_;
  std::size_t count_;
  bool drops_;
  standings table_;
  std::vector<effort> efforts_;
  std::size_t rounds_ = 0;
  std::size_t next_look_ = 2;
  int restarts_ = 0;
  /// As it stood before the loops and the late checks.
  std::optional<std::size_t> raced_leader_;
  /// While the leader is sampled alone.
  std::optional<precision_rule> afresh_;
  std::vector<std::size_t> measured_afresh_;
};

}  // namespace tare::detail
