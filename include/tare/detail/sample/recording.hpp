#pragma once

// How the readings of timed calls go into a body's evidence.

#include <tare/detail/sample/phases.hpp>

namespace tare::detail {

inline work sum_of(const work& a, const work& b) noexcept {
  return {a.bytes + b.bytes, a.flops + b.flops, a.items + b.items};
}

/// Notes what a phase's first iterations took. `iteration` counts from the phase's first.
inline void note_early(phase_evidence& phase, std::int64_t iteration, const reading& read,
                       const work& amount) {
  if (iteration == 0) {
    phase.first_call += read.time;
    phase.first_wait += read.facts ? read.facts->waiting : read.time;
    phase.first_amount = sum_of(phase.first_amount, amount);
  }
  if (iteration >= warm_ups) return;
  const double later_member = read.slowest_host - read.host;
  phase.early_cycles[static_cast<std::size_t>(iteration)] +=
      std::max(0.0, read.time - read.queueing - later_member) * read.clock;
}

/// Adds a call's operations to those that the result lists.
inline void note_operations(phase_calls& calls, std::int64_t iteration, const outline& seen) {
  phase_evidence& phase = calls.phase;
  if (calls.made == 1) phase.operations.clear();
  for (const logged_call* each : seen.work) phase.operations.push_back(operation_of(*each));
  if (iteration == calls.first_iteration) phase.first_operations = phase.operations;
}

/// For a call that waited for the GPU, or let the gate time out. Any wait for a later rank is that
/// rank's to report.
inline void note_wait(phase_evidence& phase, const reading& read) {
  if (read.met_other_thread && read.timed_out) return;
  if (read.timed_out) phase.timed_out.push_back(read.time - (read.slowest_host - read.host));
  const bool is_named = read.facts && !read.facts->waits_in.empty();
  if (is_named) phase.waits_in = read.facts->waits_in;
  phase.held_the_gate =
      phase.held_the_gate || (read.timed_out ? 2 * read.host >= read.slowest_host : is_named);
}

inline void add_facts(phase_evidence& phase, const call_facts& facts) {
  sample& taken = phase.samples.back();
  taken.operations += static_cast<double>(facts.operations);
  taken.signature += facts.signature;
  taken.bus_copies += facts.bus_copies;
  taken.bus_bytes += facts.bus_bytes;
  taken.strays = taken.strays || !facts.stray.empty() || !facts.late.empty();
  if (!facts.stray.empty()) phase.stray = facts.stray;
  if (!facts.late.empty()) phase.late = facts.late;
  phase.changes_engine = phase.changes_engine || facts.changes_engine;
  phase.has_events = phase.has_events || facts.has_events;
  phase.starts_early = phase.starts_early || facts.starts_early;
}

/// Adds a call to the sample of its `iteration`. With `all_streams`, the time is that of all.
inline void add_to_sample(phase_evidence& phase, std::int64_t iteration, const reading& read,
                          bool all_streams, const work& amount, const overhead_figures& known) {
  if (phase.samples.empty() || phase.samples.back().iteration != iteration)
    phase.samples.push_back({iteration});
  sample& taken = phase.samples.back();
  // The event for all streams comes one event later. So does the stop event, if the driver has to
  // tell the host first.
  const double time =
      (all_streams ? std::max(read.time, read.all_streams - known.empty) : read.time) -
      (read.facts && read.facts->ends_in_event ? known.empty : 0);
  taken.timed += read.traced.value_or(time);
  if (read.traced) taken.untraced += read.time - (read.gated ? 0 : read.queueing) - *read.traced;
  if (read.traced && !read.gated) taken.untraced_or_host += read.time - *read.traced;
  taken.host += read.host;
  taken.clock = read.clock;
  taken.gated = taken.gated && read.gated;
  taken.timed_calls += 1;
  const bool is_logged = read.facts && read.facts->operations > 0;
  if (read.gated && (is_logged ? read.launches : !known.is_less_than_a_kernel(time)))
    taken.kernel_calls += 1;
  taken.flushes.dirty += read.flushes.dirty;
  taken.flushes.clean += read.flushes.clean;
  taken.flushes.calls += read.flushes.calls;
  taken.amount = sum_of(taken.amount, amount);
  phase.all_streams = phase.all_streams || all_streams;
  if (read.facts) add_facts(phase, *read.facts);
}

/// For a race's last stage, which is judged by new samples alone.
inline void discard_samples(evidence& body) {
  body.sampled.clear();
  for (phase_evidence& phase : body.phases) {
    phase.samples.clear();
    phase.timed_out.clear();
  }
}

/// Only the first samples have their write-back timed, and then in all of their calls.
inline bool lacks_write_back(const phase_evidence& phase, std::int64_t iteration) {
  const bool begun = !phase.samples.empty() && phase.samples.back().iteration == iteration;
  const std::size_t taken = phase.samples.size() - (begun ? 1 : 0);
  constexpr std::size_t fewest = 2;
  if (taken < fewest) return true;
  return phase.samples[taken - 1].flushes.calls > 0 &&
         write_back_readings(phase.flushes(taken)).are_too_few();
}

}  // namespace tare::detail
