#pragma once

#include <tare/detail/operands/error_rule.hpp>
#include <tare/detail/operands/pass_runner.hpp>
#include <tare/detail/operands/validation.hpp>
#include <tare/detail/operands/wording.hpp>

namespace tare::detail {

/// Other values for the floating-point inputs, for one call. The default is the user's own.
struct input_change {
  static constexpr std::size_t all = SIZE_MAX;

  /// Halving keeps signs, order, symmetry and sparsity, and so suits nearly any kernel.
  bool halves = false;
  /// Each value is that of another element, for outputs that don't depend on the inputs' scale.
  bool resamples = false;
  /// The place of the one input that is halved, among those that can change.
  std::size_t only = all;
  /// Picks the random nudges, unless it is 0. Its negative gives the opposite ones.
  int nudge = 0;

  [[nodiscard]] bool is_none() const noexcept { return !halves && !resamples && nudge == 0; }

  [[nodiscard]] input_change with_nudge(int which) const noexcept {
    return {halves, resamples, only, which};
  }
};

/// All that the bodies read, `in_out` data included: what it holds, and keeping it so.
class inputs {
 public:
  /// Copies them all. It writes to none.
  inputs(span<const declaration> all, pass_runner& passes) : passes_(passes) {
    for (const declaration& each : all) {
      if (each.role != role::input && !each.data.type.is_integer())
        nudge_bits_ = std::max(nudge_bits_, nudge_bits_for(each.data.type));
      if (each.role == role::output) continue;
      const std::string name = operand_name(all, each);
      kept_elements saved(each.data, name);
      const pass_figures held = passes_.run(pass_over(pass::step::survey_input, saved.get()));
      read_.push_back({&each, name, std::move(saved), held});
    }
    if (nudge_bits_ == 0) nudge_bits_ = nudge_bits_for(encoding_of<float>());
    // Beside other data, whole numbers are likely to be indices, counts or a mask.
    const bool any_fractions = std::any_of(read_.begin(), read_.end(),
                                           [](const entry& each) { return each.held.digest > 0; });
    for (const entry& each : read_) {
      if (!each.declared->data.type.is_integer() && (each.held.digest > 0 || !any_fractions) &&
          each.held.counted > 0)
        changeable_.push_back(&each);
    }
  }

  /// What is odd about their values, as sentences.
  [[nodiscard]] std::string oddities() const {
    constexpr std::uint64_t more_than_coefficients = 16;
    const bool any_data = std::any_of(read_.begin(), read_.end(),
                                      [](const entry& each) { return each.held.counted > 0; });
    std::string text;
    for (const entry& each : read_) {
      const elements& data = each.saved.get();
      const tally& not_finite = each.held.faults;
      const bool is_accumulator = each.declared->role == role::in_out && any_data;
      if (each.held.counted == 0 && data.count >= more_than_coefficients && !is_accumulator)
        add_sentence(text, each.name + " is all zeros.");
      if (not_finite.count > 0) {
        add_sentence(text,
                     each.name + " is not finite in " +
                         tally_text(not_finite, data, "is " + value_text(data, not_finite.first)));
      }
    }
    return text;
  }

  [[nodiscard]] bool are_finite() const {
    return std::all_of(read_.begin(), read_.end(),
                       [](const entry& each) { return each.held.faults.count == 0; });
  }

  /// How many an `input_change` applies to.
  [[nodiscard]] std::size_t changeable() const noexcept { return changeable_.size(); }

  /// The mean nudge of the input that gets the largest, as a share of the value. It is 0 if there
  /// is nothing to nudge.
  [[nodiscard]] double nudge_size() const noexcept {
    double most = 0;
    for (const entry* each : changeable_) {
      const encoding& type = each->declared->data.type;
      most = std::max(most, precision_of(type) * static_cast<double>(steps_for(type) + 1) / 2);
    }
    return most;
  }

  /// Before each call of a body.
  void hand_over(const input_change& change = {}) {
    restore();
    must_restore_ = may_have_changed_ = true;
    if (change.is_none()) return;
    are_altered_ = true;
    for (std::size_t i = 0; i < changeable_.size(); ++i) {
      const entry& each = *changeable_[i];
      pass job = pass_over(pass::step::copy, each.declared->data, each.saved.get());
      job.halves = change.halves && (change.only == input_change::all || change.only == i);
      job.resamples = change.resamples;
      job.key = draw(i, static_cast<std::uint64_t>(std::abs(change.nudge)));
      job.nudge = change.nudge == 0 ? 0 : steps_for(job.data.type);
      job.inverse = change.nudge < 0;
      passes_.run_anywhere(job);
    }
  }

  /// After a call with a change: whether an `input` still has it. A body may fill its own inputs.
  [[nodiscard]] bool kept_a_change() const {
    return std::any_of(changeable_.begin(), changeable_.end(), [this](const entry* each) {
      return each->declared->role == role::input && changes_of(*each).count > 0;
    });
  }

  /// Puts back the `in_out` data, if a body has had it, and tare's own changes.
  void restore() {
    for (const entry& each : read_) {
      if (are_altered_ || (must_restore_ && each.declared->role == role::in_out))
        each.saved.copy_back(each.declared->data);
    }
    may_have_changed_ = may_have_changed_ && !are_altered_;
    must_restore_ = are_altered_ = false;
  }

  /// Puts back any input that has changed, and says so in sentences that blame `culprit`.
  std::string undo_changes(const char* culprit) {
    std::string text;
    if (are_altered_) restore();
    for (const entry& each : read_) {
      if (each.declared->role != role::input || !may_have_changed_) continue;
      const elements& data = each.declared->data;
      const tally changed = changes_of(each);
      if (changed.count == 0) continue;
      const std::string detail = "went from " + value_text(each.saved.get(), changed.first) +
                                 " to " + value_text(data, changed.first);
      add_sentence(text, format("%s was changed by %s in %s", each.name.c_str(), culprit,
                                tally_text(changed, data, detail).c_str()));
      each.saved.copy_back(data);
    }
    may_have_changed_ = false;
    return text;
  }

 private:
  struct entry {
    const declaration* declared;
    std::string name;
    kept_elements saved;
    /// Of `pass::step::survey_input`.
    pass_figures held;
  };

  [[nodiscard]] std::uint64_t steps_for(const encoding& type) const noexcept {
    return std::uint64_t{1} << (type.mantissa_bits - std::min(type.mantissa_bits, nudge_bits_));
  }

  [[nodiscard]] tally changes_of(const entry& one) const {
    const elements& data = one.declared->data;
    if (passes_.are_identical(data, one.saved.get())) return {};
    return passes_.run_anywhere(pass_over(pass::step::find_changes, data, one.saved.get())).faults;
  }

  pass_runner& passes_;
  std::list<entry> read_;
  std::vector<const entry*> changeable_;
  /// The bits of a mantissa that a nudge leaves alone, for the finest output.
  std::uint64_t nudge_bits_ = 0;
  bool must_restore_ = false;
  bool may_have_changed_ = false;
  bool are_altered_ = false;
};

}  // namespace tare::detail
