#pragma once

#include <tare/detail/base/text.hpp>

namespace tare {

/// docs/pitfalls.md has each one's symptom, cause and remedy.
enum class pitfall {
  no_work,
  stray_work,
  synchronizes,
  host_bound,
  leak,
  above_peak,
  wrong_result,
  throttled,
  contended,
  drift,
  imprecise,
  degraded,
};

struct finding {
  tare::pitfall pitfall = tare::pitfall::no_work;
  /// What was seen, in figures.
  std::string evidence{};
  std::string remedy{};
  /// Empty unless it was seen in a named phase.
  std::string phase{};
  /// Indices into the `samples()` of that phase, where only some of them are concerned.
  std::vector<std::size_t> samples{};
};

inline const char* to_string(pitfall value) noexcept {
  return detail::name_of(
      value, {"no_work", "stray_work", "synchronizes", "host_bound", "leak", "above_peak",
              "wrong_result", "throttled", "contended", "drift", "imprecise", "degraded"});
}

}  // namespace tare
