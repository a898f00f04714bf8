#pragma once

#include <tare/detail/operands/l2_refill.hpp>
#include <tare/detail/operands/original_data.hpp>
#include <tare/detail/operands/tolerance.hpp>
#include <tare/detail/operands/validation.hpp>

namespace tare::detail {

/// All that the bodies read, `in_out` data included: what it holds, and keeping it so.
class inputs {
 public:
  /// Downloads them all.
  explicit inputs(span<const declaration> all) : all_(all) {
    for (const declaration& each : all) {
      if (each.role == role::output) continue;
      const std::string name = operand_name(all, each);
      read_.push_back({&each, name, original_data(each, name)});
    }
  }

  /// What is odd about their values, as sentences.
  [[nodiscard]] std::string oddities() const {
    constexpr std::uint64_t more_than_coefficients = 16;
    const bool any_data = std::any_of(read_.begin(), read_.end(), [](const entry& each) {
      return !each.original.held().all_zero();
    });
    std::string text;
    for (const entry& each : read_) {
      const contents& held = each.original.held();
      const elements& data = each.declared->data;
      const bool is_accumulator = each.declared->role == role::in_out && any_data;
      if (held.all_zero() && data.count >= more_than_coefficients && !is_accumulator)
        add_sentence(text, each.name + " is all zeros.");
      if (held.not_finite().count > 0)
        add_sentence(
            text, each.name + " is not finite in " + held.not_finite().text(data.count, data.type));
    }
    return text;
  }

  [[nodiscard]] bool are_finite() const {
    return std::all_of(read_.begin(), read_.end(), [](const entry& each) {
      return each.original.held().not_finite().count == 0;
    });
  }

  [[nodiscard]] double reordering_error_of(const elements& output) const noexcept {
    double most = 0;
    for (const entry& each : read_)
      most = std::max(most, reordering_error(each.original.held(), output));
    return most;
  }

  /// On the device; null unless it is `in_out`.
  [[nodiscard]] const void* saved_copy_of(const declaration& declared) const noexcept {
    for (const entry& each : read_) {
      if (each.declared == &declared) return each.original.saved();
    }
    return nullptr;
  }

  /// Makes the copies on the device, which last until `free_saved`.
  void save(mode how) {
    for (entry& each : read_) {
      if (each.declared->role != role::in_out) continue;
      each.original.save(each.name);
      if (how == mode::hot && !refill_) refill_.emplace(all_);
    }
    TARE_CHECK(cudaDeviceSynchronize());
  }

  void free_saved() noexcept {
    for (entry& each : read_) each.original.free_saved();
    refill_.reset();
    must_restore_ = may_have_changed_ = false;
  }

  /// Before each call of a body.
  void hand_over() {
    restore();
    must_restore_ = may_have_changed_ = true;
  }

  [[nodiscard]] bool are_handed_over() const noexcept { return must_restore_ || may_have_changed_; }

  /// Puts the `in_out` data back, if a body has had it.
  void restore() {
    if (!must_restore_) return;
    bool any = false;
    for (entry& each : read_) {
      if (each.declared->role != role::in_out) continue;
      each.original.restore();
      any = true;
    }
    if (refill_) refill_->enqueue();
    if (any) TARE_CHECK(cudaDeviceSynchronize());
    must_restore_ = false;
  }

  /// Puts back any input that has changed, and says so in sentences that blame `culprit`.
  std::string undo_changes(const char* culprit) {
    std::string text;
    if (!may_have_changed_) return text;
    for (entry& each : read_) {
      if (each.declared->role != role::input) continue;
      const elements& data = each.declared->data;
      const tally changed = each.original.undo_changes();
      if (changed.count == 0) continue;
      add_sentence(text, format("%s was changed by %s in %s", each.name.c_str(), culprit,
                                changed.text(data.count, data.type).c_str()));
    }
    TARE_CHECK(cudaDeviceSynchronize());
    may_have_changed_ = false;
    return text;
  }

 private:
  struct entry {
    const declaration* declared;
    std::string name;
    original_data original;
  };

  span<const declaration> all_;
  std::list<entry> read_;
  std::optional<l2_refill> refill_;
  bool must_restore_ = false;
  bool may_have_changed_ = false;
};

}  // namespace tare::detail
