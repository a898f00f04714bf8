#pragma once

#include <tare/result.hpp>

namespace tare::detail {

/// How one candidate of a ranking came out.
struct placing {
  std::string name;
  /// Its place in the list that was given.
  std::size_t given_at = 0;
  tare::result result{};
  /// Why it can't win; empty if it can.
  std::string reason{};
  /// Against the best.
  judgement judged{};

  [[nodiscard]] bool ties() const noexcept {
    return reason.empty() && judged.verdict != verdict::slower;
  }
};

/// What a result holds beyond its public figures.
struct result_access {
  static const result_data& data(const result& r) noexcept { return r.data(); }
  /// The finding that makes it invalid, or null.
  static const finding* fatal_finding(const result& r) noexcept { return r.fatal_finding(); }
  /// To make another result of, with more in it.
  static std::shared_ptr<result_data> copy(const result& r) {
    return std::shared_ptr<result_data>(new result_data(r.data()));
  }
};

/// Whether `r` has a finding of this kind that wasn't accepted.
inline bool warns_of(const result& r, pitfall which) noexcept {
  for (const finding& seen : r.findings()) {
    if (seen.pitfall == which) return !seen.accepted;
  }
  return false;
}

}  // namespace tare::detail
