#pragma once

#include <tare/detail/operands/outputs.hpp>
#include <tare/detail/sample/plan.hpp>

namespace tare::detail {

/// Restores `in_out` data before every call, and checks all operands around the two inspected ones.
///
/// It is a template only so that it doesn't exist without operands. GCC would compile its functions
/// in every program, as possible targets of the engine's virtual calls.
template <class Unused>
class operand_probe final : public probe {
 public:
  operand_probe(span<const declaration> all, mode how, bool comparing)
      : all_(all), mode_(how), comparing_(comparing) {
    validate(all, how, comparing);
  }

 private:
  /// All that can be refused is refused here, before anything of the user's has been written to.
  void start(event_timer& /*timer*/) override {
    if (!outputs_) {  // the candidates of a range all get the same data
      for (const declaration& each : all_) {
        const std::string name = operand_name(all_, each);
        require_allocated(each.data, name, false);
        if (each.reference) require_allocated(*each.reference, "the reference of " + name, true);
      }
      inputs_.emplace(all_);
      outputs_.emplace(all_, comparing_);
    }
    inputs_->save(mode_);
    outputs_->forget();
    blamed_.clear();
    changed_while_sampling_.clear();
  }

  [[nodiscard]] bool wants_late_call() const noexcept override { return true; }

  [[nodiscard]] bool allows_loop() const noexcept override {
    return std::none_of(all_.begin(), all_.end(),
                        [](const declaration& each) { return each.role == role::in_out; });
  }

  void before_iteration(const iteration_info& next) override {
    if (next.inspected) {
      undo_changes_of_sampling();
      outputs_->poison(next.body, next.index > 0, *inputs_);
    }
    inputs_->hand_over();
  }

  void after_iteration(const iteration_info& last, evidence& body) override {
    if (!last.inspected) return;
    operand_evidence& seen = body.operands;
    if (last.index == 0) {
      seen.bytes = outputs_->bytes(last.body);
      seen.bad_input = inputs_->oddities();
    }
    outputs_->look(last.body, body);

    std::string changes = inputs_->undo_changes("the body");
    const bool is_certain = !changes.empty();
    seen.changes_input = seen.changes_input || is_certain;
    if (!is_certain && !any_change_is_certain_) changes = changed_while_sampling_;
    if (changes.empty() || std::count(blamed_.begin(), blamed_.end(), last.body) > 0) return;
    any_change_is_certain_ = any_change_is_certain_ || is_certain;
    blamed_.push_back(last.body);
    add_sentence(seen.bad_input, changes);
  }

  /// Here a failure can still be reported.
  void conclude(const evidence& /*body*/) override { put_back(); }

  void stop() noexcept override {
    if (!inputs_) return;
    try {
      if (!process_wide::context_is_gone) put_back();
    } catch (...) {
      // There is work left only while another exception is on its way, and that says more.
    }
    inputs_->free_saved();
    any_change_is_certain_ = false;
  }

  /// A body that has changed an input must not make another's late call wrong.
  void undo_changes_of_sampling() {
    const std::string changes =
        inputs_->undo_changes(comparing_ ? "one of the bodies" : "the body");
    if (!changes.empty()) changed_while_sampling_ = changes;
  }

  void put_back() {
    if (!inputs_->are_handed_over()) return;
    TARE_CHECK(cudaDeviceSynchronize());  // a body that threw may have left work in flight
    inputs_->restore();
    inputs_->undo_changes("");
  }

  span<const declaration> all_;
  mode mode_;
  bool comparing_;
  std::optional<inputs> inputs_;
  std::optional<outputs> outputs_;
  /// The bodies that have a finding for a changed input. A change between the inspected calls is
  /// held against all of them, unless one has been seen to make changes.
  std::vector<std::size_t> blamed_;
  bool any_change_is_certain_ = false;
  std::string changed_while_sampling_;
};

}  // namespace tare::detail
