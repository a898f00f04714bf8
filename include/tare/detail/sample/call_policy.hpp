#pragma once

#include <tare/detail/base/validation.hpp>
#include <tare/detail/judge/gate_policy.hpp>
#include <tare/detail/judge/lead_policy.hpp>
#include <tare/detail/judge/stray_policy.hpp>
#include <tare/detail/sample/plan.hpp>
#include <tare/detail/sample/session.hpp>

namespace tare::detail {

/// Why the body is being called.
enum class purpose {
  /// It becomes a sample, unless it is a warm-up call or the gate times out.
  sample,
  /// To look for work on other streams.
  check,
  /// Only so that it has run: to load the card, or to fill the cache.
  untimed,
  /// The same, but for probes to look at what it did: the first call, or one after sampling.
  inspected,
  /// For a probe, once the result is made: one call, with no gate and nothing after it.
  observed,
  /// For a profiler: a sample with no gate and no kernel of tare's.
  profile,
};

/// How one of a body's timed calls is timed, as learnt from its readings so far. The n-th call of a
/// phase in each iteration is the same call.
struct call_policy {
  [[nodiscard]] call_settings settings(purpose aim, bool flushes_l2, bool hurried,
                                       const overhead_figures& known) const noexcept {
    call_settings how;
    how.only_events = aim == purpose::profile || aim == purpose::observed;
    if (aim == purpose::untimed || aim == purpose::profile) return how;
    how.flushes_l2 = flushes_l2;
    if (aim == purpose::observed) return how;
    how.timeout = gate.timeout(hurried);
    how.only_checks = aim == purpose::check;
    how.all_streams = how.only_checks || strays.all_streams() || !gate.gated();
    if (!how.all_streams) how.lead = leads.next();
    // A small download may read as short as a tiny kernel, but without a lead no shorter.
    how.may_copy = leads.chosen() != lead::none || !known.is_less_than_a_kernel(undisturbed);
    how.linger = how.all_streams && !hurried ? strays.linger() : 0;
    return how;
  }

  void learn_from_warm_up(const reading& read) noexcept {
    gate.expect(read.slowest_host);
    undisturbed = read.stream;
  }

  void learn(const reading& read, purpose aim, session& shared) {
    if (read.timed_out) gate.timed_out(read.slowest_host, shared.team.has_others());
    if (read.gated) gate.passed();
    if (read.exact_tail && (aim == purpose::check || strays.all_streams())) {
      strays.observe(read, shared.overhead.early(),
                     [&] { return shared.overhead.events_run_late(); });
    }
    if (strays.was_mistaken() && shared.team.follows_readings()) strays.take_back();
    if (!gate.gated() || strays.all_streams()) leads.give_up();
    if (aim != purpose::check && !strays.all_streams()) undisturbed = read.stream;
    if (read.gated && aim == purpose::sample) {
      if (leads.is_trying()) strays.stray_time(read, shared.overhead.early());
      leads.observe(read.stream, shared.overhead.early().tick);
      // One reading may be a tick off, so close ones are averaged.
      typical += (read.stream - typical) * (std::abs(read.stream - typical) > 2e-6 ? 1 : 0.25);
    }
  }

  gate_policy gate{};
  stray_policy strays{};
  lead_policy leads{};
  /// The stream's time in the latest call that no look for stray work disturbed.
  double undisturbed = 0;
  /// About what its latest samples read.
  double typical = -1;
};

}  // namespace tare::detail
