#pragma once

// Calls on other inputs than the user's, which show an answer that is cached or stale.

#include <tare/detail/operands/soundness.hpp>

namespace tare::detail {

inline bool any_is_wrong(const std::vector<grading>& all) noexcept {
  return std::any_of(all.begin(), all.end(),
                     [](const grading& each) { return each.grade == grade::wrong; });
}

/// Two bodies that are each within a tolerance of the truth may be twice that apart, and other
/// inputs may give larger values.
inline constexpr double looser_on_other_inputs = 4;

inline constexpr input_change all_halved{true};

/// Right after a call with `all_halved`, which gave `got`.
inline bool ignores_its_inputs(caller& calls, std::size_t body, const survey& first, answer& got) {
  bool writes_floats = false;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const declaration* own = calls.written.operand(i, body);
    writes_floats = writes_floats || (own != nullptr && !own->data.type.is_integer());
  }
  if (!writes_floats || !survey(calls, got, body).is_same_as(first) || !calls.read.kept_a_change())
    return false;
  got.hold();
  const input_change resampled{false, true, input_change::all, 1};
  return survey(calls, calls.call(body, resampled), body).is_same_as(first);
}

/// For a body that differs from the `baseline` once all inputs are halved. It may just have its own
/// form of one, such as packed weights. So each is halved alone, and the body must either follow it
/// or ignore it. Returns whether it does, and follows any.
inline bool has_own_copies(caller& calls, std::size_t body, std::size_t baseline) {
  const auto usual = calls.reference_from(calls.call(baseline), looser_on_other_inputs);
  bool follows_one = false;
  bool ignores_one = false;
  for (std::size_t i = 0; i < calls.read.changeable(); ++i) {
    const input_change one{true, false, i};
    answer theirs = calls.call(baseline, one);
    if (!any_is_wrong(calls.judge(theirs, {baseline, one}, *usual, {baseline}))) continue;
    const auto changed = calls.reference_from(std::move(theirs), looser_on_other_inputs);
    answer got = calls.call(body, one);
    if (!any_is_wrong(calls.judge(got, {body, one}, *changed, {baseline, one}))) {
      follows_one = true;
    } else if (!any_is_wrong(calls.judge(got, {body, one}, *usual, {baseline}))) {
      ignores_one = true;
    } else {
      return false;
    }
  }
  return follows_one || !ignores_one;
}

/// For an answer that followed a call on other inputs, and isn't the body's first again: how it
/// differs from the body's steady one. A body that never repeats itself has none.
inline std::vector<grading> against_own_repeat(caller& calls, std::size_t body, answer& got) {
  got.hold();
  const auto steady = calls.reference_from(calls.call(body));
  answer again = calls.call(body);
  if (any_is_wrong(calls.judge(again, {body}, *steady, {body}))) return {};
  return calls.judge(got, {body}, *steady, {body});
}

}  // namespace tare::detail
