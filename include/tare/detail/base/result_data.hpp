#pragma once

#include <tare/finding.hpp>
#include <tare/memory_snapshot.hpp>
#include <tare/method.hpp>

namespace tare {

class result;

namespace detail {

struct result_access;

/// Times are in seconds, for one call.
struct result_figures {
  double median = 0;
  double mean = 0;
  std::optional<double> write_back;
  bounds<double> interval;
  double spread = 0;
  double gross = 0;
  double enqueue = 0;
  double first_call = 0;
  double sm_clock = 0;
  double peak_bandwidth = 0;
  work amount;
  method how;
  stop_reason stop = stop_reason::finding;
  std::int64_t dropped = 0;
  memory_snapshot peak;
  int device = 0;
  /// What a verdict needs: the overhead's error for one timed call, the timer's tick, and options.
  double overhead_error = 0;
  double tick = 0;
  double min_effect = 0;
  pitfall_set accept;
};

struct result_data : result_figures {
  std::string name;
  std::vector<duration> samples;
  std::vector<finding> findings;
  std::vector<result> phases;
  /// A finding that says that the time is too short for the work.
  std::optional<finding> disqualified_by;
};

/// What a comparison says of its two results.
struct judgement {
  tare::verdict verdict = tare::verdict::unsure;
  double ratio = 0;
  bounds<double> interval;
  double smallest_effect = 0;
  /// Why it is `unsure`, unless that is for lack of samples.
  const char* doubt = nullptr;
};

}  // namespace detail

}  // namespace tare
