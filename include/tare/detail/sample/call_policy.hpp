#pragma once

#include <tare/detail/base/validation.hpp>
#include <tare/detail/sample/event_timer.hpp>

namespace tare::detail {

/// Why the body is being called.
enum class purpose {
  /// It becomes a sample, unless it is a warm-up call or is spoilt.
  sample,
  /// Only so that it has run: to load the card, or to fill the cache.
  untimed,
  /// The same, but for probes to look at what it did: the first call, or one after sampling.
  inspected,
  /// For a probe, once the result is made: one call, with no gate and nothing after it.
  observed,
  /// The same behind the gate, so that its events hold nothing of the host's.
  observed_gated,
  /// For a profiler: a sample with no gate and no kernel of tare's.
  profile,
};

constexpr bool is_observed(purpose aim) noexcept {
  return aim == purpose::observed || aim == purpose::observed_gated;
}

/// The one check for stray work in a call that isn't watched. The bus only adds to a reading, so
/// the work must outlast the given stream in each of a few calls.
class stray_check {
 public:
  explicit stray_check(int calls) noexcept : calls_left_(calls) {}

  [[nodiscard]] bool is_over() const noexcept { return calls_left_ == 0; }
  /// By how many seconds other streams outlast the given one; 0 if they haven't been found to.
  [[nodiscard]] double found() const noexcept { return is_over() ? least_ : 0; }

  void observe(const reading& read) noexcept {
    const double tail = read.all_streams - read.time;
    least_ = tail > gross_stray_work ? std::min(least_, tail) : 0;
    calls_left_ = least_ == 0 || least_ > long_call ? 0 : calls_left_ - 1;
  }

 private:
  int calls_left_;
  double least_ = HUGE_VAL;
};

/// How one of a body's timed calls is timed. The n-th call of a phase in each iteration is the same
/// call.
struct call_policy {
  [[nodiscard]] call_settings settings(purpose aim, bool flushes_l2, bool after_many_timeouts,
                                       bool is_watched) const {
    call_settings how;
    how.only_events = aim == purpose::profile || is_observed(aim);
    how.flushes_l2 = flushes_l2 && (aim == purpose::sample || is_observed(aim));
    how.all_streams = !is_watched && !how.only_events && (!strays.is_over() || strays.found() > 0);
    if ((aim != purpose::sample && aim != purpose::observed_gated) || recipe.waits) return how;
    how.timeout = gate.timeout(after_many_timeouts);
    if (gate.gated()) how.starts = recipe.starts;
    how.varies_pauses = gate.gated() && recipe.changes_engine;
    if (how.varies_pauses)
      how.timeout += 2 * engine_period * static_cast<double>(recipe.most_operations);
    return how;
  }

  /// The first call may set things up, so the second replaces what it has shown.
  void learn_from_warm_up(const reading& read, const outline* seen) {
    gate.expect(read.slowest_host);
    warm_up_time = read.facts ? read.time : std::max(read.time, read.all_streams);
    if (read.facts) warm_up_facts = *read.facts;
    recipe = {read.waited};
    if (seen != nullptr)
      recipe = {read.waited, seen->facts.changes_engine, starts_of(*seen), seen->facts.operations};
    // In so long a call the host's latency hardly matters, so the check needs no gate.
    constexpr double times_the_host = 200;
    if (read.time > preemption + times_the_host * read.host &&
        read.all_streams - read.time < gross_stray_work)
      strays.observe(read);
  }

  /// Returns whether the call was timed as it should have been.
  bool learn(const reading& read, const outline* seen, bool among_others) {
    if (read.timed_out && !read.met_other_thread) gate.timed_out(read.slowest_host, among_others);
    if (read.gated) gate.passed();
    bool suited = !read.timed_out && (read.waited || !recipe.waits);
    recipe.waits = recipe.waits && read.waited;
    if (seen != nullptr) suited = adapt(recipe, *seen) && suited;
    return suited;
  }

  stray_check strays;
  gate_policy gate{};
  detail::recipe recipe{};
  double warm_up_time = 0;
  call_facts warm_up_facts{};
};

}  // namespace tare::detail
