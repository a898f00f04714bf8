#pragma once

// The loop: how many calls its chunks have, what a call takes in them, and what else they show.

#include <tare/detail/judge/unevenness.hpp>

namespace tare::detail {

/// What a body's next chunks are for.
enum class loop_effort {
  none,
  /// To time the loop, and to find slow calls that are not too rare.
  brief,
  /// To find rarer ones too, since the body is about to win or tie.
  thorough,
};

/// The chunks in which the thread kept its core; all of them if there are none.
inline std::vector<loop_chunk> undisturbed(const std::vector<loop_chunk>& chunks) {
  std::vector<loop_chunk> kept;
  for (const loop_chunk& each : chunks) {
    if (!each.preempted) kept.push_back(each);
  }
  return kept.empty() ? chunks : kept;
}

inline bool are_all_preempted(const std::vector<loop_chunk>& chunks) {
  return std::all_of(chunks.begin(), chunks.end(),
                     [](const loop_chunk& each) { return each.preempted; });
}

inline double calls_in(const std::vector<loop_chunk>& chunks) noexcept {
  double calls = 0;
  for (const loop_chunk& each : chunks) calls += each.calls;
  return calls;
}

inline std::vector<double> times_of(const std::vector<loop_chunk>& chunks) {
  std::vector<double> times(chunks.size());
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = chunks[i].time;
  return times;
}

/// The mean of a field over all calls of the chunks, of which there must be some.
inline double mean_of(const std::vector<loop_chunk>& chunks, double loop_chunk::*field) noexcept {
  double sum = 0;
  for (const loop_chunk& each : chunks) sum += each.calls * each.*field;
  return sum / calls_in(chunks);
}

inline std::optional<double> loop_time(const std::vector<loop_chunk>& chunks) {
  if (chunks.empty()) return std::nullopt;
  return mean_of(undisturbed(chunks), &loop_chunk::time);
}

/// The share by which the host's time for the same calls varies.
inline constexpr double host_jitter = 0.1;

/// Whether the GPU kept waiting for the host in the chunks, of which there must be some.
inline bool is_paced_by_host(const std::vector<loop_chunk>& chunks) noexcept {
  return mean_of(chunks, &loop_chunk::host) >
         (1 - host_jitter) * mean_of(chunks, &loop_chunk::time);
}

/// The least that a call costs the host in a loop, given what the quicker samples cost the `host`.
/// A call by itself finds the host's caches cold, which can double a short one.
inline double least_in_a_loop(double host) noexcept {
  constexpr double cold_caches = 100e-6;
  return std::max(host / 2, (1 - host_jitter) * host - cold_caches);
}

/// What the samples say of one call of a body that takes a stream.
struct call_costs {
  call_costs(const evidence& body, const overhead_figures& known) {
    const auto calls = static_cast<double>(body.calls_per_sample);
    const phase_evidence& phase = body.phases.front();
    gpu = (phase.median(&sample::timed) - known.empty) / calls;
    host = phase.median(&sample::host) / calls;
    pace = loop_time(body.loop.chunks).value_or(std::max(gpu, host));
  }

  /// The GPU's time, with the gap between two launches.
  double gpu;
  double host;
  /// What it will take in a loop.
  double pace;
};

/// How the slow calls that the samples have shown are spaced. Both are in calls.
struct slow_calls {
  /// From one to the next; 1 if that varies, or if there are none.
  std::int64_t period = 1;
  /// This many calls in a row include a slow one; 0 if there are none.
  double span = 0;

  explicit slow_calls(const evidence& body) {
    const bool alone = unevenness(body.single_calls).found;
    const phase_evidence& phase = alone ? body.single_calls : body.phases.front();
    const unevenness seen(phase);
    // A call that waits holds a loop up, however short it is.
    std::vector<std::size_t> slow = phase.where(&sample::gated, false);
    if (seen.found) slow = seen.chief_outliers(phase.gross());
    if (slow.size() < 2 || slow.size() == phase.samples.size()) return;
    const std::int64_t calls = alone ? 1 : body.calls_per_sample;
    // Their common divisor, since in a comparison some of the slow calls are no samples.
    std::int64_t common = 0;
    for (std::size_t i = 1; i < slow.size(); ++i)
      common =
          std::gcd(common, phase.samples[slow[i]].iteration - phase.samples[slow[i - 1]].iteration);
    if (common > 1) period = common * calls;
    span = period > 1 ? static_cast<double>(period)
                      : 2 * static_cast<double>(phase.samples.size()) /
                            static_cast<double>(slow.size()) * static_cast<double>(calls);
  }
};

/// A chunk takes about this many seconds, which leaves the cost of its events at about 1%.
inline constexpr double chunk_length = 200e-6;

/// For a call of this many seconds, the state of L2 hardly matters, and a few calls make a loop.
inline constexpr double long_call_in_loop = 1e-3;

inline double calls_sampled(const evidence& body) noexcept {
  return static_cast<double>(body.sampled.size()) * static_cast<double>(body.calls_per_sample);
}

/// The calls among which slow ones are looked for.
inline double calls_to_search(double pace, loop_effort effort) noexcept {
  constexpr double most_for_a_winner = 256;
  constexpr double affordable_for_a_winner = 50e-3;
  return effort == loop_effort::brief ? static_cast<double>(precision_goal::calls_to_search(pace))
                                      : std::min(most_for_a_winner, affordable_for_a_winner / pace);
}

/// How many of `calls_to_search` the loop has yet to make. A batch's gate hides a call that is slow
/// on the host.
inline double calls_unseen(const evidence& body, double pace,
                           loop_effort effort = loop_effort::brief) {
  const double seen = (body.calls_per_sample == 1 ? calls_sampled(body) : 0) +
                      body.loop.watched.calls + calls_in(body.loop.chunks);
  return std::max(calls_to_search(pace, effort) - seen, 0.0);
}

/// Whether more chunks would mend their mean: short ones may escape preemption, and those of a body
/// that `has_slow_calls` differ by chance.
inline bool needs_more_chunks(const std::vector<loop_chunk>& all, const call_costs& alone,
                              bool has_slow_calls) {
  constexpr std::size_t most = 48;
  if (all.empty() || all.size() >= most) return false;
  if (are_all_preempted(all) && !has_slow_calls)
    return std::max(alone.gpu, alone.host) < chunk_length;
  const std::vector<loop_chunk> chunks = undisturbed(all);
  if (chunks.size() < 2 || !has_slow_calls) return false;
  const double mean = mean_of(chunks, &loop_chunk::time);
  double squares = 0;
  for (const loop_chunk& each : chunks) squares += (each.time - mean) * (each.time - mean);
  const auto count = static_cast<double>(chunks.size());
  return 2 * std::sqrt(squares / count / (count - 1)) > notable_share * mean;
}

/// The calls that each of the next `rounds` chunks should have.
inline double calls_for_chunk(const evidence& body, const call_costs& alone, double pace,
                              loop_effort effort, double rounds) {
  // A framework's calls vary threefold on the host, so the mean of a few may be far off.
  constexpr double calls_for_host = 20;
  const double for_host =
      alone.host > alone.gpu ? std::min(calls_for_host, std::floor(long_call_in_loop / pace)) : 0;
  return std::max({chunk_length / pace, calls_unseen(body, pace, effort) / rounds, body.loop.span,
                   for_host, 1.0});
}

/// The chunk as it would be had the host kept the pace at which a call takes the `usual` time. A
/// host can stay at down to half its pace for whole chunks, whereas a body's slow calls have
/// quick ones among them.
inline loop_chunk at_pace(double usual, loop_chunk chunk) noexcept {
  constexpr double slowest_host = 2;
  if (chunk.quickest_call < slowest_host * usual)
    chunk.time -= std::max(chunk.quickest_call - usual, 0.0);
  return chunk;
}

inline std::vector<loop_chunk> at_pace(double usual, std::vector<loop_chunk> chunks) {
  for (loop_chunk& each : chunks) each = at_pace(usual, each);
  return chunks;
}

/// Looks in the loop for slow calls that the samples lack. Slow chunks may be chance, so longer
/// ones are taken first.
inline void look_for_slow_calls(evidence& body, const call_costs& alone) {
  loop_evidence& loop = body.loop;
  std::vector<loop_chunk> chunks = undisturbed(loop.chunks);
  if (are_all_preempted(chunks) || loop.is_stale || (loop.span > 0 && loop.usual == 0)) return;
  const phase_evidence& phase = body.phases.front();
  const double host = mean_of(chunks, &loop_chunk::host);
  constexpr double too_little_to_tell = 0.1e-6;
  const double margin = too_little_to_tell + notable_share * alone.pace + host_jitter * host +
                        phase.bus_allowance(alone.gpu) / static_cast<double>(body.calls_per_sample);
  const auto want_samples = [&](double count) {
    constexpr double most = 1000;
    loop.samples_wanted = std::clamp(count, loop.samples_wanted, most);
  };
  constexpr double several = several_slow_calls;
  const auto usual_number = static_cast<double>(precision_goal::calls_to_search(alone.gpu));
  if (loop.logs_differ) want_samples(several * usual_number);

  if (const double earlier = std::exchange(loop.usual, 0); earlier > 0) {
    const std::vector<loop_chunk> own = at_pace(earlier, chunks);
    if (mean_of(own, &loop_chunk::time) > earlier + margin) {
      loop.is_stale = distribution(times_of(own)).quantile(0) <= earlier + margin;
      if (!loop.is_stale) return want_samples(std::max(several * loop.span, usual_number));
      loop.span *= 2;  // until every chunk has some
      loop.usual = earlier;
      return;
    }
    loop.span = 0;
  }
  const double usual = distribution(times_of(chunks)).enclosure((chunks.size() + 3) / 4).first;
  chunks = at_pace(usual, chunks);
  const double pace = mean_of(chunks, &loop_chunk::time);
  if (loop.watched.time > 0)
    chunks.push_back(at_pace(usual, std::exchange(loop.watched, {0, loop.watched.calls})));
  if (std::max(pace, mean_of(chunks, &loop_chunk::time)) > usual + margin) {
    const auto slow = static_cast<double>(outside(times_of(chunks), 0, usual + margin).size());
    loop.span = 2 * calls_in(chunks) / (slow + 1);
    loop.usual = usual;
    loop.is_stale = true;
    return;
  }
  // If every chunk has slow calls, neither the usual call's work nor its launch explains the pace.
  constexpr double host_varies = 1.5;
  const double on_gpu = alone.gpu + phase.write_back().value_or(0);
  if (alone.pace > std::max(on_gpu, std::min(host, host_varies * alone.host)) + margin)
    want_samples(usual_number);
}

/// Whether the samples have yet to show slow calls, and are fewer than the loop wants.
inline bool lacks_slow_samples(const evidence& body) {
  const auto is_uneven = [](const phase_evidence& each) { return unevenness(each).found; };
  return calls_sampled(body) < body.loop.samples_wanted &&
         std::none_of(body.phases.begin(), body.phases.end(), is_uneven);
}

}  // namespace tare::detail
