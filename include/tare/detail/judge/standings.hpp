#pragma once

// Who leads a race, who has lost, and who can't win. All of it follows from the evidence so far, so
// those who lost to a leader that turns out to be broken are back in.

#include <tare/detail/judge/standing.hpp>

namespace tare::detail {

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

  /// After every round.
  void note_round(std::size_t round, span<const evidence> bodies) {
    for (std::size_t i = 0; i < all_.size(); ++i) all_[i].note_round(round, bodies.data[i]);
  }

  void update(span<const evidence> bodies, const conditions& machine) {
    for (std::size_t i = 0; i < all_.size(); ++i) {
      all_[i].update(bodies.data[i], machine);
      all_[i].reason = all_[i].fault;
    }
    exclude_after_changed_data(bodies);
    exclude_empty_kernels();
    const bool same_leader = choose_leader();
    const double noise = typical_noise();
    for (std::size_t i = 0; i < all_.size(); ++i) {
      standing& own = all_[i];
      own.stays_behind = own.stays_behind && same_leader && own.reason.empty();
      if (own.stays_behind) continue;
      own.judged = i == leader_ ? judgement{verdict::same, 1, {1, 1}} : judgement{};
      own.settled = true;
      if (own.reason.empty() && i != leader_)
        hold_against(own, all_[*leader_], noise, all_.size() - 1);
    }
  }

  /// For a leader that has been measured afresh: whether it still can win, and no other seems
  /// faster now. The others' standings stay those of the race, in which their samples had partners.
  bool confirms_leader(const evidence& body, const conditions& machine) {
    standing& best = all_[*leader_];
    best.update(body, machine);
    if (!best.fault.empty()) return false;
    const double least =
        best.uneven ? best.mean - best.error_of_mean : best.so_far.interval().low.count();
    return std::none_of(all_.begin(), all_.end(), [&](const standing& each) {
      if (!each.reason.empty()) return false;
      const double most =
          best.uneven ? each.mean + 2 * each.error_of_mean : each.so_far.interval().high.count();
      return most * (1 + machine.settings.min_effect) < least;
    });
  }

 private:
  /// Returns whether those that stay behind have lost to this very leader, and these samples of
  /// its.
  bool choose_leader() {
    const std::optional<std::size_t> before = leader_;
    const bool intact = before && all_[*before].reason.empty() && !all_[*before].uneven &&
                        !all_[*before].rounds.empty() && all_[*before].rounds[0] == leader_began_;
    if (!intact) leader_.reset();
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (!all_[i].reason.empty() || i == leader_ || (intact && all_[i].stays_behind)) continue;
      if (!leader_ || seems_quicker(all_[i], all_[*leader_])) leader_ = i;
    }
    if (leader_ && !all_[*leader_].rounds.empty()) leader_began_ = all_[*leader_].rounds[0];
    return intact && leader_ == before;
  }

  /// Those whose first call came after such a one's may have found little left to do from the
  /// start. Declared data is restored or seen to change.
  void exclude_after_changed_data(span<const evidence> bodies) {
    bool changed = false;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (changed && all_[i].reason.empty()) {
        all_[i].reason =
            "an earlier candidate has less_work, and may have changed the data. Declare the data "
            "with tare::in_out. If that first call only sets things up, make it before the race.";
      }
      changed = changed || (warns_of(all_[i].so_far, pitfall::less_work) &&
                            bodies.data[i].operands.bytes == 0);
    }
  }

  /// Among tiny kernels, one that is as quick as an empty one may win, with its finding.
  void exclude_empty_kernels() {
    constexpr double too_good = 5;
    double quickest = 0;
    for (const standing& each : all_) {
      if (each.reason.empty() && !warns_of(each.so_far, pitfall::empty_kernel))
        quickest = quickest == 0 ? each.median : std::min(quickest, each.median);
    }
    for (standing& each : all_) {
      if (!each.reason.empty() || too_good * each.median >= quickest) continue;
      for (const finding& seen : each.so_far.findings()) {
        if (seen.pitfall == pitfall::empty_kernel) each.reason = finding_text(seen);
      }
    }
  }

  /// As a share of the time. Two samples say little of one candidate's scatter, but those of all
  /// candidates say more.
  [[nodiscard]] double typical_noise() const {
    std::vector<double> gaps;
    for (const standing& each : all_) {
      const std::vector<duration>& samples = each.so_far.samples();
      if (each.reason.empty() && samples.size() >= 2 && each.median > 0)
        gaps.push_back(std::abs((samples[1] - samples[0]).count()) / each.median);
    }
    return distribution(gaps).lower_median();
  }

  std::vector<standing> all_;
  std::optional<std::size_t> leader_;
  /// The round of its first sample.
  std::size_t leader_began_ = 0;
};

}  // namespace tare::detail
