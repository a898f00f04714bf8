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
  uneven,
  less_work,
  empty_kernel,
  debug_build,
  untraced,
  bad_input,
  light_load,
  slow_rank,
  less_accurate,
  different_result,
  overrun,
};

/// Any number of pitfalls: `{pitfall::synchronizes, pitfall::host_bound}`.
class pitfall_set {
 public:
  constexpr pitfall_set() noexcept = default;
  constexpr pitfall_set(pitfall only) noexcept : bits_(bit(only)) {}
  constexpr pitfall_set(std::initializer_list<pitfall> all) noexcept {
    for (const pitfall each : all) bits_ |= bit(each);
  }

  [[nodiscard]] constexpr bool has(pitfall which) const noexcept {
    return (bits_ & bit(which)) != 0;
  }

  constexpr pitfall_set& operator|=(pitfall_set more) noexcept {
    bits_ |= more.bits_;
    return *this;
  }

 private:
  static constexpr std::uint64_t bit(pitfall which) noexcept {
    return std::uint64_t{1} << static_cast<unsigned>(which) % 64;
  }

  std::uint64_t bits_ = 0;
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
  /// `options::accept` has this pitfall, so the finding is recorded but not printed.
  bool accepted = false;
};

inline const char* to_string(pitfall value) noexcept {
  return detail::name_of(
      value, {"no_work",       "stray_work",       "synchronizes", "host_bound", "leak",
              "above_peak",    "wrong_result",     "throttled",    "contended",  "drift",
              "imprecise",     "degraded",         "uneven",       "less_work",  "empty_kernel",
              "debug_build",   "untraced",         "bad_input",    "light_load", "slow_rank",
              "less_accurate", "different_result", "overrun"});
}

}  // namespace tare
