#pragma once

#include <tare/detail/base/finding_text.hpp>
#include <tare/memory_snapshot.hpp>
#include <tare/method.hpp>
#include <tare/operation.hpp>
#include <tare/output_error.hpp>

namespace tare {

class result;

namespace detail {

struct result_access;
struct explanation_data;

/// In seconds. A write-back is good to about this much, so a shorter one is not reported.
inline constexpr double least_write_back = 1e-6;

/// A difference of less than this share of a time is not worth reporting.
inline constexpr double notable_share = 0.05;

/// A figure with its 95% interval.
struct estimate_of {
  double value = 0;
  bounds<double> interval;
};

/// What a body draws under sustained load.
struct energy_figures {
  estimate_of joules;
  estimate_of watts;
  double idle_watts = 0;
  /// For one call.
  double seconds = 0;
  double flops = 0;

  [[nodiscard]] std::optional<estimate_of> flops_per_joule() const noexcept {
    if (flops == 0) return std::nullopt;
    return {{flops / joules.value, {flops / joules.interval.high, flops / joules.interval.low}}};
  }
};

/// Some calls that followed each other. Times are in seconds, for one of them.
struct loop_chunk {
  /// The host's time when its round began. Chunks of one round are a pair.
  double round = 0;
  double calls = 0;
  double time = 0;
  double host = 0;
  /// The system took the thread off its core meanwhile.
  bool preempted = false;
  /// The least that any of them cost the host; 0 if there is only one.
  double quickest_call = 0;
};

/// Times are in seconds, for one call.
struct result_figures {
  double median = 0;
  double mean = 0;
  std::optional<double> loop;
  /// In a loop, a call may begin before the one before it has ended.
  bool overlaps = false;
  std::optional<double> write_back;
  bounds<double> interval;
  /// What the overhead's error adds to that, for a whole sample.
  double sample_error = 0;
  double spread = 0;
  double gross = 0;
  double enqueue = 0;
  /// The least that a call would cost the host in a loop, by the samples.
  double least_host = 0;
  /// What a whole sample copies over the PCIe bus, where other traffic may delay it.
  double bus_copies = 0;
  double bus_bytes = 0;
  double first_call = 0;
  double sm_clock = 0;
  double peak_bandwidth = 0;
  work amount;
  std::optional<tare::output_error> output_error;
  /// The body has said that some calls do more than others.
  bool amounts_differ = false;
  /// Some work could be timed only by an event for all streams.
  bool all_streams = false;
  /// The first call changed the data, so that the same launches now have less to do.
  bool changes_its_data = false;
  /// A finding about the body rests on its times alone.
  bool has_inferred_finding = false;
  method how;
  stop_reason stop = stop_reason::finding;
  std::int64_t dropped = 0;
  memory_snapshot peak;
  int device = 0;
  /// What a verdict needs: the overhead's error for one timed call, the samples' resolution, and
  /// options.
  double overhead_error = 0;
  double tick = 0;
  double min_effect = 0;
  tare::basis basis = tare::basis::both;
  pitfall_set accept;
};

struct result_data : result_figures {
  std::string name;
  std::vector<duration> samples;
  std::vector<loop_chunk> chunks;
  std::vector<operation> operations;
  std::vector<finding> findings;
  std::vector<result> phases;
  /// A finding for which it may not win.
  std::optional<finding> disqualified_by;
  /// From calls after the timing, for the sinks.
  std::shared_ptr<const explanation_data> explanation;
  std::optional<energy_figures> energy;

  /// For a finding that is made after the timing. The timing's own come from the audits.
  void add_finding(pitfall kind, const std::string& evidence, const char* remedy) {
    findings.push_back({kind, reworded(evidence), reworded(remedy), "", {}, accept.has(kind)});
  }
};

/// What a comparison says of its two results.
struct judgement {
  tare::verdict verdict = tare::verdict::unsure;
  double ratio = 0;
  bounds<double> interval;
  double smallest_effect = 0;
  /// Why it is `unsure`, unless that is for lack of samples.
  const char* doubt = nullptr;
  std::optional<double> loop_ratio{};
  /// The ratio and its interval are the loop's. The samples' own is here, if they share a clock.
  bool by_loop = false;
  std::optional<double> gpu_ratio{};
};

}  // namespace detail

}  // namespace tare
