#pragma once

// How the readings of timed calls go into a body's evidence, and how samples leave it.

#include <tare/detail/sample/call_policy.hpp>

namespace tare::detail {

inline work sum_of(const work& a, const work& b) noexcept {
  return {a.bytes + b.bytes, a.flops + b.flops, a.items + b.items};
}

/// NCCL has a stream of its own wait for each collective, which takes some microseconds and is no
/// work. Beside a green context, the wait for all streams scatters by as much.
inline void excuse_short_tail(reading& read, const overhead_figures& known) noexcept {
  if (read.tail < known.tail + bus_noise) read.tail = std::min(read.tail, known.tail);
}

/// For every call. `iteration` counts from the phase's first.
inline void note_early(phase_evidence& phase, std::int64_t iteration, const reading& read,
                       const work& amount) {
  if (iteration == 0) {
    phase.first_call += read.stream;
    phase.first_amount = sum_of(phase.first_amount, amount);
  }
  if (iteration >= 2) return;
  phase.early_cycles[static_cast<std::size_t>(iteration)] +=
      std::max(0.0, read.stream - read.queueing) * read.clock;
}

/// Any wait for a later rank is that rank's to report.
inline void note_time_out(phase_evidence& phase, const reading& read) {
  phase.timed_out.push_back(read.stream - (read.slowest_host - read.host));
  phase.held_the_gate = phase.held_the_gate || 2 * read.host >= read.slowest_host;
}

/// Adds a call to the sample of its `iteration`.
inline void add_to_sample(phase_evidence& phase, std::int64_t iteration, const reading& read,
                          const work& amount, call_policy& policy, const overhead_figures& known) {
  if (phase.samples.empty() || phase.samples.back().iteration != iteration)
    phase.samples.push_back({iteration});
  sample& taken = phase.samples.back();
  const double stray =
      phase.timer == tare::timer::host_clock ? 0 : policy.strays.stray_time(read, known);
  taken.timed += read.traced.value_or(read.stream);
  taken.stray += stray;
  if (read.all_streams == 0) taken.stray_by_host += stray;
  if (read.traced) taken.untraced += read.stream - (read.gated ? 0 : read.queueing) - *read.traced;
  if (read.traced && !read.gated) taken.untraced_or_host += read.stream - *read.traced;
  taken.host += read.host;
  taken.clock = read.clock;
  taken.timed_calls += 1;
  if (read.gated && !read.led && !known.is_less_than_a_kernel(policy.typical + stray))
    taken.kernel_calls += 1;
  if (read.write_back) taken.write_back = taken.write_back.value_or(0) + *read.write_back;
  taken.amount = sum_of(taken.amount, amount);
}

/// Drops all but the latest `count` samples.
inline void keep_latest(evidence& body, std::size_t count) {
  std::vector<std::size_t>& sampled = body.sampled;
  if (sampled.size() <= count) return;
  const auto last_dropped = static_cast<std::int64_t>(sampled[sampled.size() - count - 1]);
  for (phase_evidence& phase : body.phases) {
    auto kept = phase.samples.begin();
    while (kept != phase.samples.end() && kept->iteration <= last_dropped) ++kept;
    const std::vector<double> gross = phase.gross();
    phase.former.insert(phase.former.end(), gross.begin(),
                        gross.begin() + (kept - phase.samples.begin()));
    phase.samples.erase(phase.samples.begin(), kept);
  }
  const auto dropped = static_cast<std::ptrdiff_t>(sampled.size() - count);
  sampled.erase(sampled.begin(), sampled.begin() + dropped);
  body.dropped += dropped;
}

/// For samples that were sound, and so don't count as dropped.
inline void put_aside(evidence& body) {
  const std::int64_t dropped = body.dropped;
  keep_latest(body, 0);
  body.dropped = dropped;
}

/// Forgets the time-outs too.
inline void start_afresh(evidence& body) {
  put_aside(body);
  for (phase_evidence& phase : body.phases) phase.timed_out.clear();
}

/// Timing the write-back takes two more flushes, so only the first few samples have it; fewer if
/// they show none.
inline bool lacks_write_back(const phase_evidence& phase, std::int64_t iteration) noexcept {
  std::size_t enough = 3;
  for (std::size_t i = 0; i < 3 && i < phase.samples.size(); ++i) {
    if (phase.samples[i].write_back.value_or(0) > 0.4e-6) enough = 7;
  }
  const bool begun = !phase.samples.empty() && phase.samples.back().iteration == iteration;
  return phase.samples.size() - (begun ? 1 : 0) < enough;
}

}  // namespace tare::detail
