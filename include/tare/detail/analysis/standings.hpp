#pragma once

// Who leads a race, who has lost, and who can't win. All of it follows from the evidence so far, so
// those who lost to a leader that turns out to be broken are back in.

#include <tare/detail/analysis/verdicts.hpp>

namespace tare::detail {

/// One candidate. Times are in seconds.
struct standing {
  /// From this many calls of the body.
  std::int64_t calls = -1;
  result so_far;
  bool precise = false;
  /// Its median, or its mean if it is `uneven`, and where that may truly lie.
  double score = 0;
  bounds<double> range;
  /// Why it can't win, by its own evidence.
  std::string fault;

  /// The same, or what the others' evidence adds to it; empty if it can win.
  std::string reason;
  /// Against the leader.
  judgement judged;
  /// More samples would not change `judged`.
  bool settled = false;

  [[nodiscard]] bool has_lost() const noexcept { return judged.verdict == verdict::slower; }
};

inline std::string reason_from(const finding& seen) {
  return format("%s: %s %s", to_string(seen.pitfall), seen.evidence.c_str(), seen.remedy.c_str());
}

inline std::string fault_of(const result& r, const evidence& body) {
  for (const finding& seen : r.findings()) {
    const bool fatal = seen.pitfall == pitfall::wrong_result || seen.pitfall == pitfall::no_work;
    if (fatal || (body.stopped && seen.pitfall == pitfall::leak)) return reason_from(seen);
  }
  if (const auto& seen = result_access::data(r).disqualified_by) return reason_from(*seen);
  return is_only_latency(r.method(), r.median().count())
             ? "its time is only the host's latency, so it may have enqueued nothing."
             : "";
}

class standings {
 public:
  explicit standings(std::size_t count) : all_(count) {}

  [[nodiscard]] const standing& operator[](std::size_t place) const noexcept { return all_[place]; }
  /// Empty if none can win.
  [[nodiscard]] std::optional<std::size_t> leader() const noexcept { return leader_; }

  /// The leader, its ties, the losers, and those that can't win, by their reasons.
  [[nodiscard]] std::vector<std::size_t> order() const {
    const auto group = [this](std::size_t i) {
      return i == leader_ ? 0 : (!all_[i].reason.empty() ? 3 : (all_[i].has_lost() ? 2 : 1));
    };
    return sorted_places(all_.size(), [&](std::size_t a, std::size_t b) {
      if (group(a) != group(b)) return group(a) < group(b);
      return group(a) == 3 ? all_[a].reason < all_[b].reason
                           : all_[a].judged.ratio < all_[b].judged.ratio;
    });
  }

  void update(span<const evidence> bodies, const conditions& machine) {
    for (std::size_t i = 0; i < all_.size(); ++i) update_one(i, bodies.data[i], machine);
    exclude_after_changed_data(bodies);
    exclude_empty_kernels();
    leader_.reset();
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (all_[i].reason.empty() && (!leader_ || all_[i].score < all_[*leader_].score)) leader_ = i;
    }
    estimate_noise();
    for (standing& each : all_) {
      each.judged = {};
      each.settled = true;
      if (each.reason.empty()) hold_against_leader(each);
    }
  }

  /// For a leader that has been measured afresh: whether it still can win, and none is clearly
  /// faster. The others' standings stay those of the race, in which their samples had partners.
  bool confirms_leader(const evidence& body, const conditions& machine) {
    const standing& best = update_one(*leader_, body, machine);
    const bool uneven = warns_of(best.so_far, pitfall::uneven);
    return best.fault.empty() && std::none_of(all_.begin(), all_.end(), [&](const standing& each) {
             return each.reason.empty() &&
                    (uneven ? each.score < best.score : is_clearly_behind(best, each));
           });
  }

 private:
  standing& update_one(std::size_t place, const evidence& body, const conditions& machine) {
    standing& own = all_[place];
    if (std::exchange(own.calls, body.calls) != body.calls) {
      own.fault = body.failure;
      if (own.fault.empty()) summarize_for(own, body, machine);
    }
    own.reason = own.fault;
    return own;
  }

  static void summarize_for(standing& own, const evidence& body, const conditions& machine) {
    const result& r = own.so_far = summarize(body, machine, stop_reason::precision);
    own.fault = fault_of(r, body);
    own.precise = !r.valid() || (is_precise({&body, 1}, machine) && !is_in_doubt({&body, 1}));
    if (!r.valid()) return;
    own.score = r.median().count();
    own.range = {r.interval().low.count(), r.interval().high.count()};
    if (!warns_of(r, pitfall::uneven)) return;
    const auto [mean, variance] = mean_and_variance(r);
    own.score = mean;
    own.range = {mean - 3 * std::sqrt(variance), mean + 3 * std::sqrt(variance)};
  }

  /// Those who ran after the first candidate may have found little left to do from the start.
  void exclude_after_changed_data(span<const evidence> bodies) {
    std::size_t first = 0;
    while (first + 1 < all_.size() && !bodies.data[first].failure.empty()) ++first;
    if (!warns_of(all_[first].so_far, pitfall::less_work)) return;
    for (standing& each : all_) {
      if (each.reason.empty())
        each.reason = "the first candidate to run changed the data. Restore it with tare::in_out.";
    }
  }

  /// Among tiny kernels, one that is as quick as an empty one may win, with its finding.
  void exclude_empty_kernels() {
    constexpr double too_good = 5;
    double quickest = 0;
    for (const standing& each : all_) {
      if (each.reason.empty() && !warns_of(each.so_far, pitfall::empty_kernel))
        quickest = quickest == 0 ? each.score : std::min(quickest, each.score);
    }
    for (standing& each : all_) {
      if (!each.reason.empty() || too_good * each.score >= quickest) continue;
      for (const finding& seen : each.so_far.findings()) {
        if (seen.pitfall == pitfall::empty_kernel) each.reason = reason_from(seen);
      }
    }
  }

  /// Two samples say little of one candidate's scatter, but those of all candidates say more.
  void estimate_noise() {
    std::vector<double> gaps;
    for (const standing& each : all_) {
      const std::vector<duration>& samples = each.so_far.samples();
      if (each.reason.empty() && samples.size() >= 2 && each.score > 0)
        gaps.push_back(std::abs((samples[1] - samples[0]).count()) / each.score);
    }
    noise_ = distribution(gaps).lower_median();
  }

  /// For fewer samples than a verdict needs. All of them may have been delayed, so the margin
  /// starts wide, and narrows with each one.
  [[nodiscard]] bool is_clearly_behind(const standing& one, const standing& other) const {
    const auto more = static_cast<double>(one.so_far.samples().size()) - 1;
    if (more < 1) return false;
    const double effect = result_access::data(one.so_far).min_effect;
    const double margin = (effect + 5 * noise_ / more) * other.score +
                          (bus_noise + 0.1 * other.score) / (more * more);
    return one.range.low > other.range.high + margin;
  }

  void hold_against_leader(standing& own) const {
    const standing& best = all_[*leader_];
    if (&own == &best) {
      own.judged = {verdict::same, 1, {1, 1}};
      return;
    }
    const bool behind = is_clearly_behind(own, best);
    const bool uneven =
        warns_of(own.so_far, pitfall::uneven) || warns_of(best.so_far, pitfall::uneven);
    if (behind || uneven) {
      const auto over = [](double a, double b) { return std::max(a, 0.0) / std::max(b, 1e-9); };
      own.judged = {behind ? verdict::slower : verdict::unsure,
                    over(own.score, best.score),
                    {over(own.range.low, best.range.high), over(own.range.high, best.range.low)}};
      own.settled = behind;
      return;
    }
    // The looks come a quarter more samples apart.
    const auto pairs =
        static_cast<double>(std::min(own.so_far.samples().size(), best.so_far.samples().size()));
    const auto look = static_cast<std::size_t>(1 + std::log(std::max(pairs / 10, 1.0)) / 0.223);
    own.settled =
        decide(best.so_far, own.so_far, risk_of_look(look, all_.size() - 1), own.judged) ||
        (own.precise && best.precise && own.judged.ratio <= 1 + own.judged.smallest_effect);
  }

  std::vector<standing> all_;
  std::optional<std::size_t> leader_;
  /// As a share of the time.
  double noise_ = 0;
};

}  // namespace tare::detail
