#pragma once

#include <tare/detail/analysis/reading.hpp>
#include <tare/detail/analysis/statistics.hpp>

namespace tare::detail {

/// Decides which lead, if any, comes before a call's start event.
///
/// The stream changes to a copy engine after the start event, which adds 1 to 8 µs to a copy's
/// time, differently in each sample. A lead on the same engine makes that change earlier. But any
/// other lead adds a change, and CUDA doesn't say what a call has enqueued. So a call that seems to
/// end in a copy tries each lead, and keeps the one with which it reads least.
class lead_policy {
 public:
  /// While this holds, the calls are no samples.
  [[nodiscard]] bool is_trying() const noexcept { return tried_ < tries; }
  [[nodiscard]] lead next() const noexcept {
    return is_trying() ? static_cast<lead>(tried_ % leads) : chosen_;
  }
  [[nodiscard]] lead chosen() const noexcept { return chosen_; }

  /// For each gated check call. The first two decide whether leads are tried.
  void note_check(const reading& read, const overhead_figures& known) noexcept {
    constexpr double longest = 200e-6;  // beyond it, a lead is lost in the bus's noise
    if (checks_ == enough_checks) return;
    way_back_ += read.way_back / enough_checks;
    if (++checks_ == enough_checks && read.stream < longest && known.follows_a_copy(way_back_))
      tried_ = 0;
  }

  /// For each gated call that `is_trying`.
  void note_try(const reading& read) {
    readings_[tried_ % leads][tried_ / leads] = read.stream;
    if (++tried_ < tries) return;
    const auto with = [this](lead which) {
      return distribution(readings_[static_cast<std::size_t>(which)].data(), rounds);
    };
    // A lead must beat the quicker readings without one, or a busy bus could make it seem better.
    double least = with(lead::none).quantile(0.25);
    for (const lead each : {lead::upload, lead::download}) {
      if (with(each).median() >= least) continue;
      least = with(each).median();
      chosen_ = each;
    }
  }

  void give_up() noexcept {
    checks_ = enough_checks;
    tried_ = tries;
    chosen_ = lead::none;
  }

 private:
  static constexpr int enough_checks = 2;
  static constexpr std::size_t leads = 3;
  static constexpr std::size_t rounds = 5;
  static constexpr std::size_t tries = leads * rounds;

  int checks_ = 0;
  double way_back_ = 0;
  std::size_t tried_ = tries;
  std::array<std::array<double, rounds>, leads> readings_{};
  lead chosen_ = lead::none;
};

}  // namespace tare::detail
