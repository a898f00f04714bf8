#pragma once

#include <tare/detail/base/views.hpp>
#include <tare/detail/judge/reading.hpp>

namespace tare::detail {

/// Decides when to look for work on other streams, and how much of it a reading shows.
///
/// Only events around all streams see that work exactly, but while they are queued, every launch
/// may take 1 µs longer. So they are used in check calls, which are no samples, until those have
/// found something. Samples get a coarser look by the host's clock, which disturbs nothing.
///
/// Two check calls with stray work are proof. A delay that the bus could explain counts only once
/// it has come in so many check calls that chance is ruled out. They must be in a row, or in every
/// other call if it is longer than any delay of tare's own events.
class stray_policy {
 public:
  /// Whether samples are timed on all streams.
  [[nodiscard]] bool all_streams() const noexcept { return found_ >= 2; }
  /// With `quick`, one check call that finds nothing is enough.
  [[nodiscard]] bool check_due(bool quick) const noexcept {
    return checks_due_ > 0 && !all_streams() && !(quick && has_checked_ && !seen_lately_);
  }
  /// False once a check call has shown that something else makes the host's waits slow.
  [[nodiscard]] bool trusts_host() const noexcept { return trusts_host_; }

  /// Seconds for which the next call on all streams waits for work from other threads.
  /// Samples wait only once one that didn't has shown nothing.
  [[nodiscard]] double linger() const noexcept {
    return (all_streams() ? has_missed_ : !has_checked_ || seen_lately_) ? 1e-3 : 0;
  }

  /// The seconds for which other streams ran on in a sample. It may make a check call due.
  double stray_time(const reading& read, const overhead_figures& known) noexcept {
    // The host misses what ran while the gate was shut; beside a long call, that is nothing.
    const bool routine =
        samples_++ % 32 == 0 && read.stream < 10e-3 + (read.gated ? 200 * read.host : 0);
    const bool on_host = read.all_streams == 0;
    const double seen =
        on_host ? (trusts_host_ ? by_host(read, known) : 0) : by_events(read, known);
    // Two in a row, where calls are cheap, catch a body that strays in every other one.
    if (routine || (on_host && seen > 0)) checks_due_ = read.stream < 1e-3 ? 2 : 1;
    return seen;
  }

  /// For every call whose tail is exact. `control` costs some calls of its own.
  void observe(const reading& read, const overhead_figures& known,
               function_ref<lateness()> control) {
    const double delay = read.tail - known.tail;
    const bool seen = by_events(read, known) > 0;
    has_checked_ = true;
    if (seen && !all_streams()) bus_ = control();
    for_good_ = for_good_ || (seen && delay > bus_noise && !bus_.could_explain(delay));
    if (all_streams()) {
      clean_in_a_row_ = seen ? 0 : clean_in_a_row_ + 1;
      has_missed_ = has_missed_ || !seen;
      return;
    }
    const bool proven = seen && !bus_.could_explain(delay);
    const bool suspect = seen && extend_run(delay);
    if (!suspect) bar_ = 0;
    score_alternation(seen && delay > bar_for(bus_noise) && bar_for(delay) > bus_.worst);
    // The first delay may have come in the last check call that was due, with no other to match it.
    if (seen && std::exchange(has_spare_checks_, false)) checks_due_ = 2;
    const bool goes_on = suspect || alternating_ > 0;
    if (proven) {
      ++found_;
      checks_due_ = 4;
    } else if (!goes_on && --checks_due_ <= 0) {
      found_ = 0;
    }
    if ((suspect && chance_of_run_ < 1e-4) || alternating_ >= enough_alternating) found_ = 2;
    seen_lately_ = goes_on || found_ > 0;
    if (!seen && read.gated && by_host(read, known) > 0) trusts_host_ = false;
  }

  /// Only small delays led to timing all streams, and they have stopped: it was the bus.
  [[nodiscard]] bool was_mistaken() const noexcept { return !for_good_ && clean_in_a_row_ >= 24; }

  /// Goes back to the body's stream alone. That happens only once.
  void take_back() noexcept {
    found_ = checks_due_ = alternating_ = 0;
    bar_ = 0;
    for_good_ = true;
  }

  /// After quick checks, which don't wait for other threads.
  void check_properly() noexcept { has_checked_ = false; }

  void skip_check() noexcept { checks_due_ = 0; }

  /// For all but a body's first timed call. Else each spare check would show some other call its
  /// first delay, and so bring more.
  void forgo_spare_checks() noexcept { has_spare_checks_ = false; }

 private:
  static constexpr double host_noise = 20e-6;
  /// Five long delays, and the calls between them.
  static constexpr int enough_alternating = 9;

  /// What another delay must reach to count as the same.
  static constexpr double bar_for(double delay) noexcept { return 0.75 * delay; }

  /// Returns false for a delay that is too common on this bus to prove anything.
  bool extend_run(double delay) noexcept {
    if (bar_ == 0 || delay < bar_) {
      bar_ = bar_for(delay);
      chance_of_run_ = 1;
    } else {
      chance_of_run_ *= bus_.chance_of(bar_);
    }
    return bus_.chance_of(bar_) < 0.5;
  }

  /// A call that breaks the pattern is only a setback, since a late event on the body's own stream
  /// hides as much of the stray work. Each step is odd, so the score says which kind of call is
  /// next.
  void score_alternation(bool is_long) noexcept {
    const bool fits = is_long == (alternating_ % 2 == 0);
    alternating_ = std::max(0, alternating_ + (fits ? 1 : -3));
  }

  [[nodiscard]] double by_events(const reading& read,
                                 const overhead_figures& known) const noexcept {
    const bool late = read.exact_tail
                          ? known.is_late(read.tail)
                          : all_streams() || read.tail - known.tail > host_noise + 2 * known.tick;
    // The last event waits for each of the driver's queues in turn, which takes longer the more of
    // them a program has used. Most of that is over by the time that stray work ends.
    const double way_back = std::min(known.tail, known.of_kernel());
    return late ? std::max(0.0, read.all_streams - way_back - read.stream) : 0;
  }

  static double by_host(const reading& read, const overhead_figures& known) noexcept {
    // After a long wait the host is slow to wake, and a check would cost a whole call.
    const double noise =
        std::max(std::clamp(0.01 * read.stream, host_noise, 100e-6), 1e-3 * read.stream);
    return read.host_tail > 2 * known.host_tail + noise ? read.host_tail : 0;
  }

  std::size_t samples_ = 0;
  int found_ = 0;
  int checks_due_ = 0;
  /// The delay that the latest check calls have all reached, and the chance that the bus did that.
  double bar_ = 0;
  double chance_of_run_ = 1;
  /// How well the latest check calls have had a long delay and none, in turn.
  int alternating_ = 0;
  std::size_t clean_in_a_row_ = 0;
  /// Once all streams are timed, that stays so.
  bool for_good_ = false;
  bool trusts_host_ = true;
  bool has_checked_ = false;
  bool has_spare_checks_ = true;
  bool seen_lately_ = false;
  bool has_missed_ = false;
  lateness bus_;
};

}  // namespace tare::detail
