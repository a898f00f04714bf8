#pragma once

// The rows of a benchmark that ranks variants, and each row's ratio to its baseline.

#include <tare/detail/gbench/records.hpp>
#include <tare/detail/judge/loop_verdict.hpp>
#include <tare/detail/output/variants.hpp>

namespace tare::detail::gbench {

/// A row to write, and for an aggregate the repetitions that it sums up.
struct reported_row {
  row_call row;
  std::vector<const row_call*> repetitions;
  std::string variant{};
};

/// The user's counters hold for each variant, but Google Benchmark divides rates by the best's
/// time.
inline void copy_user_counters(row_call& row, const row_call& whole, const run_report& run,
                               const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    const double value = whole.counters.at(key);
    const auto flags = run.counters.at(key).flags;
    const bool timed = (flags & benchmark::Counter::kIsRate) != 0;
    if (timed && row.aggregate && row.repeated.empty()) continue;
    const double speed = timed ? whole.real_time / row.real_time : 1;
    row.counters.emplace(
        key, (flags & benchmark::Counter::kInvert) != 0 ? value / speed : value * speed);
  }
}

inline void take_variant(row_call& row, const row_call& own) {
  row.end(own.status, own.reason);
  row.take(*own.measured);
  row.rank = own.rank;
  row.ties = own.ties;
  row.cannot_win = own.cannot_win;
  row.judged = own.judged;
}

/// The middle rank, and a tie if it tied in at least half of the repetitions.
inline void take_rank(row_call& row, const std::vector<const row_call*>& repetitions) {
  std::vector<std::optional<std::size_t>> ranks;
  std::size_t ties = 0;
  for (const row_call* each : repetitions) {
    ranks.push_back(each->rank);
    ties += each->ties ? 1 : 0;
    if (row.cannot_win.empty()) row.cannot_win = each->cannot_win;
  }
  std::sort(ranks.begin(), ranks.end());
  row.rank = ranks.at(ranks.size() / 2);
  row.ties = 2 * ties >= repetitions.size();
}

/// Google Benchmark has worked the statistics out on the counters that `hand_over` gave it.
inline void take_statistics(reported_row& made, const row_call& whole) {
  row_call& row = made.row;
  join_aggregate(row, made.repetitions);
  if (!row.repeated.empty()) take_rank(row, made.repetitions);
  const auto figure = [&](const char* key) {
    const auto found = whole.counters.find(counter_of_variant(made.variant, key));
    return found == whole.counters.end() ? std::nullopt : std::optional(found->second);
  };
  row.real_time = row.cpu_time =
      figure("time").value_or(0) * (row.is_share() ? 1 : row.units_a_second);
  for (const char* key : rate_keys) {
    if (const auto rate = figure(key)) row.counters[key] = *rate;
  }
}

/// Repetitions may rank different variants, or the same in another order.
inline std::vector<row_call> variants_of(const std::vector<const row_call*>& repetitions) {
  std::vector<row_call> all;
  std::set<std::string> names;
  for (const row_call* call : repetitions) {
    for (const row_call& each : call->variants) {
      if (names.insert(each.name).second) all.push_back(each);
    }
  }
  return all;
}

inline const row_call* variant_in(const row_call& call, const std::string& name) {
  for (const row_call& each : call.variants) {
    if (each.name == name) return &each;
  }
  static const row_call absent = [] {
    row_call made;
    made.end(row_status::skipped, "not every repetition has this variant.");
    return made;
  }();
  return &absent;
}

/// One row, or one for each variant.
inline std::vector<reported_row> rows_of(const run_report& run,
                                         const std::vector<const row_call*>& repetitions,
                                         const program_state& program) {
  row_call whole = record_of(run, repetitions, program);
  const bool summed = whole.aggregate && !repetitions.empty();
  const std::vector<row_call> variants =
      summed ? variants_of(repetitions) : std::exchange(whole.variants, {});
  if (variants.empty() || whole.status != row_status::ok) return {{whole, repetitions}};

  std::size_t width = 0;
  for (const row_call& each : variants) width = std::max(width, each.name.size());
  std::vector<std::string> user_keys;
  for (const auto& [key, value] : whole.counters) {
    if (!starts_with(key, variant_counter)) user_keys.push_back(key);
  }
  row_call blank = whole;
  blank.counters.clear();
  blank.repeated.clear();
  std::vector<reported_row> rows(variants.size(), {blank, {}});
  for (std::size_t i = 0; i < rows.size(); ++i) {
    row_call& row = rows[i].row;
    rows[i].variant = variants[i].name;
    name_variant(row, variants[i].name, width);
    row.benchmark = run.run_name.str();  // the filter sees no device in it
    for (const row_call* each : summed ? repetitions : std::vector<const row_call*>())
      rows[i].repetitions.push_back(variant_in(*each, variants[i].name));
    summed ? take_statistics(rows[i], whole) : take_variant(row, variants[i]);
    copy_user_counters(row, whole, run, user_keys);
    row.clear_unless_ok();
  }
  return rows;
}

/// --tare_baseline: holds each row against the one that differs from it only in that axis, in the
/// same repetition.
class baselines {
 public:
  explicit baselines(coordinate wanted) : wanted_(std::move(wanted)) {}

  void judge(std::vector<reported_row>& rows) {
    for (reported_row& each : rows) {
      record& row = each.row;
      if (!applies_to(row) || row.place.find(wanted_.axis)->value != wanted_.value) continue;
      row.is_baseline = true;
      row.judged = {verdict::same, 1, {1, 1}};
      for (const auto& [repetition, r] : results_of(row))
        known_[{row.place.name(), repetition}] = r;
    }
    for (reported_row& each : rows) {
      if (applies_to(each.row) && !each.row.is_baseline) judge(each.row);
    }
  }

 private:
  /// A row's own, or for a mean or median those of its repetitions.
  static std::map<std::int64_t, result> results_of(const record& row) {
    if (row.measured) return {{row.repetition_index, *row.measured}};
    std::map<std::int64_t, result> all;
    for (const result& each : row.repeated) all.emplace(all.size(), each);
    return all;
  }

  [[nodiscard]] bool applies_to(const record& row) const noexcept {
    return row.status == row_status::ok && (row.measured || !row.repeated.empty()) &&
           row.place.find(wanted_.axis) != nullptr;
  }

  /// Repetitions give their median ratio, an interval around all, and a verdict only if they agree.
  void judge(record& row) const {
    const std::string name = row.place.name(wanted_);
    row.judged.reset();
    std::vector<double> ratios;
    std::vector<double> loop_ratios;
    judgement whole;
    for (const auto& [repetition, r] : results_of(row)) {
      const auto found = known_.find({name, repetition});
      if (found == known_.end()) return;
      judgement one;
      decide(found->second, r, ratios_of(found->second, r), risk_of_look(1, 1), one);
      one = weigh(found->second, r, one);
      if (ratios.empty()) whole = one;
      ratios.push_back(one.ratio);
      if (one.loop_ratio) loop_ratios.push_back(*one.loop_ratio);
      if (one.verdict != whole.verdict) whole.verdict = verdict::unsure;
      whole.interval = {std::min(whole.interval.low, one.interval.low),
                        std::max(whole.interval.high, one.interval.high)};
    }
    whole.ratio = distribution(ratios).median();
    if (!loop_ratios.empty()) whole.loop_ratio = distribution(loop_ratios).median();
    if (!row.cannot_win.empty() && whole.verdict != verdict::slower)
      whole.verdict = verdict::unsure;
    row.baseline = name;
    row.judged = whole;
  }

  coordinate wanted_;
  std::map<std::pair<std::string, std::int64_t>, result> known_;
};

}  // namespace tare::detail::gbench
