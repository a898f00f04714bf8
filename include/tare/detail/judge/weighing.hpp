#pragma once

// A verdict from both times: the GPU's, and the loop's.

#include <tare/detail/judge/verdicts.hpp>

namespace tare::detail {

/// A side that waits for the GPU has no time on the GPU alone, so only loops can be compared.
inline bool goes_by_loop(const result& before, const result& after) noexcept {
  const basis chosen = result_access::data(before).basis;
  if (chosen == basis::gpu) return waits(before) != waits(after);
  return chosen == basis::loop || waits(before) || waits(after);
}

/// One loop against another. Both results must have one.
struct loop_judgement : judgement {
  /// The risk of a false verdict is shared among this many `candidates`.
  loop_judgement(const result& before, const result& after, std::size_t candidates) {
    const result_data& one = result_access::data(before);
    const result_data& other = result_access::data(after);
    // A program doesn't gain from a call that overlaps itself. The floor is for both sides, since
    // their data may stay in L2 too.
    const auto paid = [&](const result_data& of, double time) {
      return std::max(time, one.overlaps || other.overlaps ? of.median : 1e-9);
    };
    std::vector<double> ratios;
    for (const loop_chunk& first : one.chunks) {
      for (const loop_chunk& second : other.chunks) {
        if (first.round == second.round)
          ratios.push_back(paid(other, second.time) / paid(one, first.time));
      }
    }
    const double time = paid(one, *one.loop);
    const double least = std::max(one.min_effect, least_seconds / time);
    const bool is_fine = goes_by_loop(before, after);
    const double effect = std::max(least, is_fine ? where_it_decides : clearly);
    const thresholds limits{0, effect, effect};
    if (ratios.empty()) {
      ratio = paid(other, *other.loop) / time;
      interval = {ratio / apart, ratio * apart};
      smallest_effect = effect;
      if (limits.side(ratio) == verdict::same || interval.high < 1 || interval.low > 1)
        verdict = limits.side(ratio);
      return;
    }
    is_final = judge(ratios, risk / static_cast<double>(candidates), limits, *this);
    if (!is_final && !is_fine && limits.side(ratio) == verdict::same) verdict = verdict::same;
    is_final = verdict != verdict::unsure || ratios.size() >= most_pairs;
  }

  [[nodiscard]] bool is_clear() const noexcept {
    return verdict == verdict::faster || verdict == verdict::slower;
  }

  /// More pairs would change nothing. That is never so of loops that didn't take turns.
  bool is_final = false;

  // A host's pace varies from one millisecond to the next, so only these differences count: one to
  // overrule the GPU's times, one where there are none, and a factor for loops that didn't take
  // turns.
  static constexpr double clearly = 0.1;
  static constexpr double where_it_decides = 0.02;
  static constexpr double apart = 1.5;
  static constexpr double least_seconds = 1e-6;
  /// For each look. It takes eleven pairs.
  static constexpr double risk = 1e-3;
  static constexpr std::size_t most_pairs = 96;
};

inline judgement in_doubt(judgement judged, const char* reason) noexcept {
  judged.verdict = verdict::unsure;
  judged.doubt = reason;
  return judged;
}

/// `judged` is by the samples of the two results, which are valid.
inline judgement with_loops(const result& before, const result& after, judgement judged,
                            std::size_t candidates) {
  const basis chosen = result_access::data(before).basis;
  if (!before.loop() || !after.loop())
    return chosen == basis::loop ? in_doubt(judged, "a side has no loop") : judged;
  loop_judgement loops(before, after, candidates);
  judged.loop_ratio = loops.loop_ratio = loops.ratio;
  if (goes_by_loop(before, after)) {
    loops.by_loop = true;
    if (!waits(before) && !waits(after)) loops.gpu_ratio = judged.ratio;
    // Where time has run out for the loops, the samples may have had enough.
    const thresholds limits{0, loops.smallest_effect, loops.smallest_effect};
    if (!loops.gpu_ratio && loops.verdict == verdict::unsure &&
        judged.verdict == limits.side(loops.ratio))
      loops.verdict = judged.verdict;
    return chosen == basis::gpu
               ? in_doubt(loops, "a side waits for the GPU, and so has no time on it alone")
               : judgement(loops);
  }
  if (chosen == basis::gpu || !loops.is_clear() || loops.verdict == judged.verdict) return judged;
  const bool is_uneven = warns_of(before, pitfall::uneven) || warns_of(after, pitfall::uneven);
  const thresholds roughly{0, loop_judgement::clearly, loop_judgement::clearly};
  const verdict on_gpu =
      judged.verdict == verdict::unsure && !is_uneven ? roughly.side(judged.ratio) : judged.verdict;
  if (on_gpu != verdict::same && on_gpu != verdict::unsure && on_gpu != loops.verdict) {
    return in_doubt(judged,
                    "the two times disagree. Set options.basis to loop for calls that follow each "
                    "other, or to gpu for those in a graph or behind longer work");
  }
  judged.verdict = loops.verdict;
  judged.doubt = nullptr;
  return judged;
}

/// The last word on two valid results, given what their samples say.
inline judgement weigh(const result& before, const result& after, const judgement& by_samples,
                       std::size_t candidates = 1) {
  const judgement judged = with_loops(before, after, by_samples, candidates);
  if (judged.verdict != verdict::slower && !why_barred(after, before.median().count()).empty())
    return in_doubt(judged, "the candidate can't win");
  if (judged.verdict != verdict::faster && !why_barred(before, after.median().count()).empty())
    return in_doubt(judged, "the baseline can't win");
  // The baseline runs first, and the candidate's first call may have found little left to do.
  if (result_access::data(before).changes_its_data)
    return in_doubt(judged, "the baseline's first call changed the data");
  return judged;
}

}  // namespace tare::detail
