#pragma once

// One candidate of a race, and how it is held against another.

#include <tare/detail/judge/verdicts.hpp>

namespace tare::detail {

/// Times are in seconds.
struct standing {
  /// The round of each sample.
  std::vector<std::size_t> rounds;
  std::size_t latest_iteration = 0;

  /// From this many calls of the body.
  std::int64_t calls = -1;
  result so_far;
  bool precise = false;
  bool uneven = false;
  double median = 0;
  double mean = 0;
  double error_of_mean = 0;
  /// Why it can't win, by its own evidence.
  std::string fault;

  /// The same, or what the others' evidence adds to it; empty if it can win.
  std::string reason;
  /// Against the leader.
  judgement judged;
  /// More samples would not change `judged`.
  bool settled = false;
  /// It has lost by pairs of samples, and has had no call since.
  bool stays_behind = false;

  [[nodiscard]] bool has_lost() const noexcept { return judged.verdict == verdict::slower; }

  void note_round(std::size_t round, const evidence& body) {
    if (!body.sampled.empty() &&
        std::exchange(latest_iteration, body.sampled.back()) != body.sampled.back())
      rounds.push_back(round);
    if (rounds.size() > body.sampled.size())  // it is being measured afresh
      rounds.erase(rounds.begin(), rounds.end() - static_cast<std::ptrdiff_t>(body.sampled.size()));
  }

  void update(const evidence& body, const conditions& machine);
};

inline std::string fault_of(const result& r, const evidence& body) {
  if (body.stopped_for_leak)
    return "leak: device memory grows so fast with its calls that it had to be stopped.";
  if (const finding* fatal = result_access::fatal_finding(r)) return finding_text(*fatal);
  if (const auto& seen = result_access::data(r).disqualified_by) return finding_text(*seen);
  return is_only_latency(r.method(), r.median().count())
             ? "its time is only the host's latency, so it may have enqueued nothing."
             : "";
}

inline void standing::update(const evidence& body, const conditions& machine) {
  if (std::exchange(calls, body.calls) == body.calls) return;
  stays_behind = false;
  fault = body.failure;
  if (!fault.empty()) return;
  so_far = summarize(body, machine, stop_reason::precision);
  fault = fault_of(so_far, body);
  precise = !so_far.valid() || (is_precise({&body, 1}, machine) && !is_in_doubt({&body, 1}));
  if (!so_far.valid()) return;
  uneven = warns_of(so_far, pitfall::uneven);
  median = so_far.median().count();
  const auto [average, variance] = mean_and_variance(so_far);
  mean = std::max(average, 1e-9);
  error_of_mean = std::sqrt(variance);
}

/// How far behind the leader a candidate may seem by chance, as a share of the leader's `time`. All
/// of its samples may have been delayed, so this starts wide, and narrows with each one `more`.
inline double early_margin(double time, double more) noexcept {
  return (bus_noise / time + 0.1) / (more * more);
}

/// The samples that two candidates took in the same rounds. Only those are held against each other,
/// since the card may have been slower in others.
struct sample_pairs {
  sample_pairs(const standing& one, const standing& other) {
    const auto time = [](const standing& of, std::size_t i) {
      const std::vector<duration>& samples = of.so_far.samples();
      return std::max(samples[samples.size() - of.rounds.size() + i].count(), 1e-9);
    };
    for (std::size_t i = 0, j = 0; i < one.rounds.size() && j < other.rounds.size(); ++i) {
      while (j + 1 < other.rounds.size() && other.rounds[j] < one.rounds[i]) ++j;
      if (other.rounds[j] != one.rounds[i]) continue;
      others.push_back(time(other, j));
      ratios.push_back(time(one, i) / others.back());
    }
  }

  /// For fewer pairs than a verdict needs. `noise` and `effect` are shares of the time.
  [[nodiscard]] bool one_is_clearly_behind(double noise, double effect) const noexcept {
    const double more = std::max(static_cast<double>(ratios.size()) - 1, 0.5);
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      if (ratios[i] <= 1 + effect + 5 * noise / more + early_margin(others[i], more)) return false;
    }
    return !ratios.empty();
  }

  /// The first one's times over the other's, and the other's.
  std::vector<double> ratios;
  std::vector<double> others;
};

/// One candidate's mean over another's. It is that of their pairs once those are most of their
/// samples, since a spell that slows all candidates makes them uneven too.
struct ratio_of_means {
  ratio_of_means(const standing& one, const standing& other, const sample_pairs& pairs)
      : value(one.mean / other.mean),
        error(std::hypot(one.error_of_mean, other.error_of_mean) / other.mean) {
    std::vector<double> gaps(pairs.ratios.size());
    for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = (pairs.ratios[i] - 1) * pairs.others[i];
    const auto [gap, variance] = mean_and_variance(gaps, distribution(gaps).median());
    pairs_are_slower = gap > 0;
    if (2 * gaps.size() < std::max(one.rounds.size(), other.rounds.size())) return;
    const double base = std::max(distribution(pairs.others).mean(), 1e-9);
    value = std::max(0.0, 1 + gap / base);
    error = std::sqrt(variance) / base;
  }

  double value;
  double error;
  bool pairs_are_slower = false;
};

/// Where either has rare slow calls, the means count.
inline bool seems_quicker(const standing& one, const standing& other) {
  const sample_pairs pairs(one, other);
  if (one.uneven || other.uneven) return ratio_of_means(one, other, pairs).value < 1;
  return pairs.ratios.empty() ? one.median < other.median : distribution(pairs.ratios).median() < 1;
}

/// `risk_share` is the number of candidates that are held against `best`.
inline void hold_against(standing& own, const standing& best, double noise,
                         std::size_t risk_share) {
  const sample_pairs pairs(own, best);
  const auto count = static_cast<double>(pairs.ratios.size());
  const double effect = thresholds_of(best.so_far, own.so_far).effect;
  const bool by_means = own.uneven || best.uneven;
  own.stays_behind = !by_means && pairs.one_is_clearly_behind(noise, effect);
  if (by_means || count == 0) {
    const ratio_of_means means(own, best, pairs);
    const double error = 4 * means.error;
    const double ratio = means.value;
    const auto more = static_cast<double>(own.so_far.samples().size()) - 1;
    // A leader that may yet show slow calls of its own can't be told from one that has.
    const bool sure =
        means.pairs_are_slower && (best.precise || best.uneven || ratio - error > 2) && more > 0;
    own.settled = sure && ratio - error > 1 + effect + early_margin(best.mean, more);
    own.judged = {own.settled ? verdict::slower : verdict::unsure,
                  ratio,
                  {std::max(0.0, ratio - error), ratio + error}};
    return;
  }
  // The looks come a quarter more samples apart.
  const auto look = static_cast<std::size_t>(1 + std::log(std::max(count / 10, 1.0)) / 0.223);
  own.settled =
      decide(best.so_far, own.so_far, pairs.ratios, risk_of_look(look, risk_share), own.judged) ||
      (count >= 10 && own.precise && best.precise && own.judged.ratio <= 1 + effect);
  if (own.stays_behind) own.judged.verdict = verdict::slower;
  own.settled = own.settled || own.stays_behind;
}

}  // namespace tare::detail
