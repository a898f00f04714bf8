#pragma once

#include <tare/finding.hpp>

namespace tare::detail {

inline std::string finding_title(const finding& seen) {
  if (seen.phase.empty()) return to_string(seen.pitfall);
  return format("%s in \"%s\"", to_string(seen.pitfall), seen.phase.c_str());
}

inline std::string finding_text(const finding& seen) {
  return format("%s: %s %s", finding_title(seen).c_str(), seen.evidence.c_str(),
                seen.remedy.c_str());
}

}  // namespace tare::detail
