#pragma once

#include <tare/detail/sample/event_timer.hpp>

namespace tare::detail {

/// Seconds for which a thread that works for a body may still launch, once the body has returned.
inline constexpr double late_launch = 2e-3;

/// What other threads have done during one body's iterations.
struct thread_history {
  /// Some work for it.
  bool has_helpers = false;
  /// Iterations with work from a thread that isn't known yet, and the host's time after the first.
  int sightings = 0;
  double first_seen = 0;
  int disturbed_in_a_row = 0;
};

/// Tells the threads that work for a body from those with work of their own. Only the second kind
/// goes on while no body is called.
class other_threads {
 public:
  explicit other_threads(watch& calls) noexcept : watch_(calls) {}

  /// After each iteration. Returns whether work that isn't the body's came with it, unless there is
  /// always some.
  bool has_disturbed(thread_history& body, bool is_sample) {
    // So that a late launch isn't put down to the next body.
    if (careful_iterations_ > 0) rest(late_launch);
    careful_iterations_ = std::max(careful_iterations_ - 1, 0);
    const other_work seen = watch_.take_other_work();
    body.disturbed_in_a_row = seen.example.empty() ? 0 : body.disturbed_in_a_row + 1;
    if (seen.example.empty()) return false;
    if (is_sample) (seen.unexplained.empty() ? unrelated_ : unexplained_) = seen.example;
    if (!seen.unexplained.empty()) {
      careful_iterations_ = enough_sightings;
      if (body.sightings++ == 0) body.first_seen = host_now();
      if (body.sightings == enough_sightings) decide(body, seen.unexplained);
    }
    return body.disturbed_in_a_row <= enough_sightings;
  }

  /// Some work that was no body's, as `mention` has it; empty if there was none.
  [[nodiscard]] const std::string& example() const noexcept {
    return unrelated_.empty() ? unexplained_ : unrelated_;
  }

 private:
  /// A thread that launches at random is silent for three times the span of five sightings only
  /// once in 256.
  static constexpr int enough_sightings = 5;

  void decide(thread_history& body, const std::vector<std::thread::id>& suspects) {
    constexpr double shortest_rest = 10e-3;
    constexpr double longest_rest = 1;
    const double span = host_now() - body.first_seen;
    rest(late_launch);
    watch_.take_other_work();
    rest(std::clamp(3 * span, shortest_rest, longest_rest));
    const other_work meanwhile = watch_.take_other_work();
    watch_.mark_unrelated(meanwhile.unexplained);
    for (const std::thread::id each : suspects) {
      if (std::count(meanwhile.unexplained.begin(), meanwhile.unexplained.end(), each) == 0)
        body.has_helpers = true;
    }
    if (!meanwhile.example.empty()) unrelated_ = meanwhile.example;
    unexplained_.clear();
    body.sightings = careful_iterations_ = 0;
  }

  watch& watch_;
  int careful_iterations_ = 0;
  std::string unrelated_;
  std::string unexplained_;
};

}  // namespace tare::detail
