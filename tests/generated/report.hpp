#pragma once

#include <map>

#include "generated/body.hpp"
#include "generated/costs.hpp"

namespace generated {

struct reported_time {
  double median = 0;
  range interval{};
  /// Bytes a microsecond; 0 if there is no rate.
  double rate = 0;
};

struct reported_finding {
  std::string pitfall;
  std::string phase{};
};

/// Stands for the part of a `synchronizes` finding that says so. It may be a module load.
constexpr const char* long_first_call = "a long first call";
/// Stands for the `degraded` finding that says what an unwatched measurement doesn't see.
constexpr const char* unwatched = "unwatched";

/// What tare said of a body, as plain data.
struct report {
  /// By phase, with "" for the whole body. One that is invalid is missing.
  std::map<std::string, reported_time> times{};
  std::vector<reported_finding> findings{};
  std::int64_t calls_per_sample = 1;
  bool refused = false;
  /// What a call of each phase cost the host, by the body's own clock.
  std::map<std::string, double> host{};
  /// The printed result with its samples, or the error.
  std::string text{};
};

/// Runs the body under `tare::measure`.
report measure(const body& described);

}  // namespace generated
