#pragma once

// A verdict from both times: the GPU's, and the loop's.

#include <tare/detail/judge/loops.hpp>
#include <tare/detail/judge/sample_verdict.hpp>

namespace tare::detail {

/// A side that waits for the GPU has no time on the GPU alone, so only loops can be compared.
inline bool goes_by_loop(const result& before, const result& after) noexcept {
  const basis chosen = result_access::data(before).basis;
  if (chosen == basis::gpu) return waits_for_gpu(before) != waits_for_gpu(after);
  return chosen == basis::loop || waits_for_gpu(before) || waits_for_gpu(after);
}

/// What a call takes in a loop; without one, the most that its samples suggest.
inline double pace_of(const result& r) noexcept {
  const result_data& own = result_access::data(r);
  return own.loop.value_or(std::max(own.mean + own.write_back.value_or(0), own.enqueue));
}

/// One loop against another.
struct loop_judgement : judgement {
  /// The risk of a false verdict is shared among this many `candidates`.
  loop_judgement(const result& before, const result& after, std::size_t candidates) {
    const result_data& one = result_access::data(before);
    const result_data& other = result_access::data(after);
    // A program doesn't gain from a call that overlaps itself. The floor is for both sides, since
    // their data may stay in L2 too.
    const auto paid = [&](const result_data& of, double time) {
      return std::max(time, one.overlaps || other.overlaps ? of.median : shortest_time);
    };
    const double time = paid(one, pace_of(before));
    const bool decides = goes_by_loop(before, after);
    smallest_effect =
        std::max({one.min_effect, least_seconds / time, decides ? where_it_decides : clearly});
    const thresholds limits{0, smallest_effect, smallest_effect};
    const double of_means = paid(other, pace_of(after)) / time;
    std::vector<double> ratios;
    for (const loop_chunk& first : one.chunks) {
      for (const loop_chunk& second : other.chunks) {
        if (first.round == second.round)
          ratios.push_back(paid(other, second.time) / paid(one, first.time));
      }
    }
    if (ratios.empty()) {
      ratio = of_means;
      // Against samples, only the host's cost is sure to show in a loop. The card may be hotter in
      // one.
      const auto least = [&](const result_data& of) {
        return paid(of, one.loop && other.loop ? *of.loop : of.least_host);
      };
      interval = {least(other) / time / apart, apart * paid(other, pace_of(after)) / least(one)};
      if (interval.high < 1 || interval.low > 1 ||
          (one.loop && other.loop && limits.side(ratio) == verdict::same))
        verdict = limits.side(ratio);
      if (is_clear() && !(ratio > 1 ? is_borne_out(other, one) : is_borne_out(one, other)))
        leaning = std::exchange(verdict, verdict::unsure);
      return;
    }
    const bool is_proved = judge(ratios, risk / static_cast<double>(candidates), limits, *this);
    const tare::verdict side = limits.side(ratio);
    // A few pairs can fall in step with the host's pace. The samples took turns call by call.
    const bool hosts_differ = (is_paced_by_host(one.chunks) || is_paced_by_host(other.chunks)) &&
                              std::abs(other.enqueue - one.enqueue) > smallest_effect * time;
    is_final = is_proved || (!decides && side == verdict::same && !hosts_differ);
    // If time runs out first, a few pairs will do that are all far apart.
    constexpr std::size_t a_few = 3;
    const distribution all(ratios);
    if (is_final ||
        (ratios.size() >= a_few && (all.quantile(0) > apart || all.quantile(1) < 1 / apart)))
      verdict = side;
    // Where only some chunks have a slow call, the usual pair lacks it.
    if (limits.side(of_means) != side && std::abs(of_means / ratio - 1) > notable_share) {
      ratio = of_means;
      interval = {std::min(interval.low, ratio), std::max(interval.high, ratio)};
      verdict = verdict::unsure;
      is_final = false;
    }
    is_final = is_final || ratios.size() >= most_pairs;
    leaning = limits.side(ratio);
  }

  [[nodiscard]] bool is_clear() const noexcept {
    return verdict == verdict::faster || verdict == verdict::slower;
  }

  /// For loops that didn't take turns. A host can keep half its pace for many milliseconds, so
  /// where it has set that of the `slow` one, it must be slower in the samples too, which did take
  /// turns.
  static bool is_borne_out(const result_data& slow, const result_data& quick) noexcept {
    return slow.chunks.empty() || !is_paced_by_host(slow.chunks) ||
           slow.enqueue > apart * std::max(quick.enqueue, quick.median);
  }

  /// More pairs would change nothing. That is never so of loops that didn't take turns.
  bool is_final = false;
  /// The side on which the ratio lies, proved or not. That of loops that didn't take turns must be
  /// `apart`.
  tare::verdict leaning = verdict::same;

  // A host's pace varies from one millisecond to the next, so only these differences count: one to
  // overrule the GPU's times, one where there are none, and a factor for loops that didn't take
  // turns.
  static constexpr double clearly = 0.1;
  static constexpr double where_it_decides = 0.02;
  static constexpr double apart = 1.5;
  static constexpr double least_seconds = 1e-6;
  /// The risk of each look. A proof at that risk takes eleven pairs.
  static constexpr double risk = 1e-3;
  static constexpr std::size_t most_pairs = 96;
};

inline judgement without_verdict(judgement judged, const char* reason) noexcept {
  judged.verdict = verdict::unsure;
  judged.doubt = reason;
  return judged;
}

/// `judged` is by the samples of the two results, which are valid.
inline judgement with_loops(const result& before, const result& after, judgement judged,
                            std::size_t candidates) {
  const basis chosen = result_access::data(before).basis;
  const bool has_both = before.loop() && after.loop();
  loop_judgement loops(before, after, candidates);
  if (has_both) judged.loop_ratio = loops.loop_ratio = loops.ratio;
  loops.by_loop = true;
  if (!waits_for_gpu(before) && !waits_for_gpu(after)) loops.gpu_ratio = judged.ratio;
  if (goes_by_loop(before, after)) {
    if (chosen == basis::gpu)
      return without_verdict(has_both ? loops : judged,
                             "a side waits for the GPU, and so has no time on it alone");
    if (!has_both) return loops.gpu_ratio ? without_verdict(judged, "a side has no loop") : judged;
    // Where time has run out for the loops, the samples may have had enough.
    if (!loops.gpu_ratio && loops.verdict == verdict::unsure && judged.verdict == loops.leaning)
      loops.verdict = judged.verdict;
    return loops;
  }
  const verdict in_loop = loops.is_clear() ? loops.verdict : loops.leaning;
  if (chosen == basis::gpu || in_loop == verdict::same || in_loop == judged.verdict) return judged;
  if (!loops.is_clear())
    return without_verdict(
        judged, "the loops seem to say something else, but too few calls were made to be sure");
  if (judged.verdict == verdict::unsure && either_is_uneven(before, after) && has_both)
    return loops;
  const thresholds roughly{0, loop_judgement::clearly, loop_judgement::clearly};
  const verdict on_gpu =
      judged.verdict == verdict::unsure ? roughly.side(judged.ratio) : judged.verdict;
  if (on_gpu != verdict::same && on_gpu != in_loop) {
    return without_verdict(
        judged,
        "the two times disagree. Set options.basis to loop for calls that follow each "
        "other, or to gpu for those in a graph or behind longer work");
  }
  judged.verdict = in_loop;
  judged.doubt = nullptr;
  return judged;
}

/// The last word on two valid results, given what their samples say.
inline judgement weigh(const result& before, const result& after, const judgement& by_samples,
                       std::size_t candidates = 1) {
  const judgement judged = with_loops(before, after, by_samples, candidates);
  if (judged.verdict != verdict::slower && !why_barred(after, before.median().count()).empty())
    return without_verdict(judged, "the candidate can't win");
  if (judged.verdict != verdict::faster && !why_barred(before, after.median().count()).empty())
    return without_verdict(judged, "the baseline can't win");
  // The baseline runs first, and the candidate's first call may have found little left to do.
  if (result_access::data(before).changes_its_data)
    return without_verdict(judged, "the baseline's first call changed the data");
  return judged;
}

}  // namespace tare::detail
