#pragma once

#include "generated/judge.hpp"

namespace generated {

/// How many bodies had each outcome.
using totals = std::map<outcome, int>;

/// Measures and judges the bodies that a command line of `[COUNT [SEED]]` asks for, whose seeds
/// count up from SEED. It prints each failure, and then the totals.
totals survey(const std::vector<std::string>& arguments, std::uint64_t usual_count,
              const costs& machine);

}  // namespace generated
