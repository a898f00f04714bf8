#pragma once

#include "generated/report.hpp"
#include "generated/truth.hpp"

namespace generated {

/// From best to worst. A body gets the worst that applies.
enum class outcome {
  right,
  /// With a finding that names a fault of the body's, and explains any error in the time.
  flagged,
  refused,
  /// The time is off, but another process was reported, or a wide interval that holds the truth.
  disturbed,
  false_alarm,
  wrongly_refused,
  /// No finding explains the error, whatever other findings there are.
  quiet_wrong_number,
};

struct judgement {
  generated::outcome outcome = generated::outcome::right;
  /// A line for each thing that is amiss.
  std::vector<std::string> reasons{};
};

/// Whether this pitfall is the machine's doing, and says nothing against a body.
bool is_about_machine(const std::string& pitfall);

judgement judge(const body& described, const report& said, const costs& machine);

}  // namespace generated
