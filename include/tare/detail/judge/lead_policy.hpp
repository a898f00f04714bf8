#pragma once

#include <tare/detail/judge/reading.hpp>
#include <tare/detail/judge/statistics.hpp>

namespace tare::detail {

/// Decides which lead, if any, comes before a call's start event. Times are in seconds.
///
/// The stream changes to a copy engine after the start event, which adds 0 to 8 µs to a copy's
/// time, differently in each sample. A lead on the same engine makes that change earlier. But any
/// other lead adds a change of 1 µs or more, and CUDA doesn't say what a call has enqueued. So a
/// call whose samples scatter tries each lead, and keeps one with which it reads as little as it
/// ever has.
class lead_policy {
 public:
  /// While this holds, the calls are no samples.
  [[nodiscard]] bool is_trying() const noexcept { return stage_ == stage::trying; }
  [[nodiscard]] lead next() const noexcept {
    return is_trying() ? turns[count_ % turns.size()] : chosen_;
  }
  [[nodiscard]] lead chosen() const noexcept { return chosen_; }

  /// For each gated call that had the `next` lead.
  void observe(double gross, double tick) {
    if (next() == lead::none) lowest_ = std::min(lowest_, gross);
    const double near_lowest = lowest_ + 0.5e-6 + tick;
    if (stage_ == stage::watching) {
      watch(gross, near_lowest);
    } else if (is_trying()) {
      try_out(gross, near_lowest);
    } else if (chosen_ != lead::none) {
      confirm(gross, tick);
    }
  }

  void give_up() noexcept {
    stage_ = stage::done;
    chosen_ = lead::none;
  }

  /// Trying leads and starting over may take some fifty iterations, each as long as `iteration`.
  void give_up_if_costly(double iteration, double max_time) noexcept {
    if (stage_ == stage::watching && iteration > std::min(2e-3, max_time / 200)) give_up();
  }

 private:
  enum class stage { watching, trying, done };

  /// The calls without a lead keep `lowest_` up to date.
  static constexpr std::array turns{lead::upload, lead::download, lead::none};
  static constexpr std::size_t rounds = 5;

  void watch(double gross, double near_lowest) {
    constexpr std::size_t most_samples = 32;
    constexpr double longest = 200e-6;  // beyond it, a lead is lost in the bus's noise
    latest_[count_++ % latest_.size()] = gross;
    if (count_ < latest_.size()) return;
    if (count_ > most_samples || lowest_ > longest) {
      stage_ = stage::done;
    } else if (distribution(latest_.data(), latest_.size()).median() > near_lowest) {
      stage_ = stage::trying;
      count_ = 0;
    }
  }

  /// A lead may miss once, since the bus delays any call now and then.
  void try_out(double gross, double near_lowest) {
    if (next() != lead::none) tries_[count_ % turns.size()][count_ / turns.size()] = gross;
    if (++count_ % turns.size() != 0 || count_ == turns.size()) return;
    const std::size_t made = count_ / turns.size();
    const auto second_worst = [&](std::size_t turn) {
      return distribution(tries_[turn].data(), made).enclosure(2).second;
    };
    const std::size_t better = second_worst(0) <= second_worst(1) ? 0 : 1;
    if (second_worst(better) > near_lowest) {
      stage_ = stage::done;
    } else if (made == rounds) {
      stage_ = stage::done;
      chosen_ = turns[better];
      level_ = second_worst(better);
      count_ = 0;
    }
  }

  /// Calls that read a little differently may have other work now, which the lead would delay. It
  /// is given up if more than about one in nine does. That drops the samples, so calls that are far
  /// off are left to the audits, unless they take over before there are samples to show the change.
  void confirm(double gross, double tick) noexcept {
    constexpr std::size_t enough_to_show = 10;
    const double distance = std::abs(gross - level_);
    if (distance > bus_noise) {
      ++far_off_;
    } else {
      ++count_;
      doubt_ = std::max(0.0, doubt_ + (distance > 1.5e-6 + tick ? 1 : -0.125));
    }
    if (doubt_ > 2 || (count_ < enough_to_show && far_off_ >= enough_to_show)) give_up();
  }

  stage stage_ = stage::watching;
  /// The calls in this stage, but for those that are `far_off_`.
  std::size_t count_ = 0;
  /// Of the calls without a lead.
  double lowest_ = HUGE_VAL;
  std::array<double, 7> latest_{};
  std::array<std::array<double, rounds>, turns.size() - 1> tries_{};
  lead chosen_ = lead::none;
  /// What it read with that.
  double level_ = 0;
  double doubt_ = 0;
  std::size_t far_off_ = 0;
};

}  // namespace tare::detail
