#pragma once

#include "generated/body.hpp"
#include "generated/costs.hpp"

namespace generated {

/// Something that is really amiss in a phase, by the name of the pitfall for it.
struct fault {
  std::string pitfall;
  std::string phase;
  /// By how much a time may be too short or too long, once this has been reported.
  double explains_short = 0;
  double explains_long = 0;
};

struct declared_work {
  double bytes = 0;
  range time;
};

struct true_time {
  /// Empty for the whole body.
  std::string phase;
  range time{};
  /// The least that a call after the first takes.
  double least = 0;
  /// For each size that the phase declares.
  std::vector<declared_work> sizes{};
};

struct truth {
  /// The whole body first, then any phases.
  std::vector<true_time> times;
  std::vector<fault> faults;
};

/// Where calls differ, the true time is their mean; where later calls do less than the first, it is
/// the first one's.
truth truth_of(const body& described, std::int64_t calls_per_sample, const costs& machine);

/// Whether docs/pitfalls.md lists it among the graphs that can't be built.
bool may_be_refused(const body& described);

}  // namespace generated
