#pragma once

#include <tare/detail/judge/evidence.hpp>
#include <tare/detail/operands/inputs.hpp>
#include <tare/detail/operands/outputs.hpp>
#include <tare/detail/operands/overruns.hpp>
#include <tare/detail/operands/reference.hpp>
#include <tare/detail/sample/plan.hpp>

namespace tare::detail {

/// The operands of one measurement, and the calls that the checks make on them.
class caller {
 public:
  /// Nothing of the user's is written to. Either pointer may be null.
  caller(span<const declaration> all, returned_values* returns, extra_calls* engine)
      : read(all, passes), written(all, returns, passes), beyond(all, passes), engine_(engine) {}

  pass_runner passes;
  inputs read;
  outputs written;
  overruns beyond;
  /// A body reads copies of the inputs, which a change wouldn't reach.
  bool rotates = false;

  [[nodiscard]] bool can_call(std::size_t body) const {
    return engine_ != nullptr && engine_->can_call(body);
  }

  [[nodiscard]] bool can_change_inputs() const noexcept {
    return engine_ != nullptr && !rotates && read.changeable() > 0;
  }

  void call_without_answer(std::size_t body, const input_change& change = {},
                           bool inverse_poison = false) {
    written.prepare(body, true, inverse_poison);
    read.undo_changes("");
    read.hand_over(change);
    note_call(body, !change.is_none());
    engine_->call(body);
  }

  answer call(std::size_t body, const input_change& change = {}, bool inverse_poison = false) {
    call_without_answer(body, change, inverse_poison);
    return written.collect(body);
  }

  /// Notes whose answer is in the outputs. The engine's own calls are noted too.
  void note_call(std::size_t body, bool with_change) noexcept {
    (body == 0 && !written.are_shared() ? left_by_baseline_ : left_) =
        with_change ? std::optional(body) : std::nullopt;
  }

  /// Calls a body again if its last call had changed inputs, so that the outputs hold an answer to
  /// the user's own.
  void repeat_changed_calls() {
    for (const std::optional<std::size_t> body : {left_by_baseline_, left_}) {
      if (body && can_call(*body)) engine_->attempt(*body, [&](evidence&) { call(*body); });
    }
  }

  void attempt(std::size_t body, function_ref<void(evidence&)> act) { engine_->attempt(body, act); }

  /// A body's answer, as what others are held against. Its tolerances are `looser` by that factor.
  [[nodiscard]] std::unique_ptr<reference> reference_from(answer values, double looser = 1) {
    values.hold();
    std::vector<slot> slots = written.slots();
    for (slot& each : slots) {
      if (each.tolerance)
        each.tolerance = {looser * each.tolerance->relative, looser * each.tolerance->absolute};
    }
    return std::make_unique<reference>(passes, std::move(values), slots, scale(), false);
  }

  [[nodiscard]] std::unique_ptr<reference> given_reference() {
    return std::make_unique<reference>(passes, written.given(), written.slots(), scale(), true);
  }

  /// Who made a call, and on which inputs.
  struct origin {
    std::size_t body;
    input_change change{};
  };

  /// `got` came from `own`, and the reference from `source`.
  std::vector<grading> judge(answer& got, const origin& own, reference& against,
                             const origin& source) {
    if (!can_call(source.body)) against.lose_source();
    return against.judge(
        got, [&](nudge which) { return call(own.body, own.change.with(which)); },
        [&](nudge which) { return call(source.body, source.change.with(which)); });
  }

 private:
  [[nodiscard]] input_scale scale() const noexcept {
    return can_change_inputs() ? read.scale() : input_scale{};
  }

  extra_calls* engine_;
  /// The body whose answer to changed inputs is in the outputs; apart, in the baseline's own.
  std::optional<std::size_t> left_;
  std::optional<std::size_t> left_by_baseline_;
};

}  // namespace tare::detail
