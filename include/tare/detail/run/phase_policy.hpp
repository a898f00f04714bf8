#pragma once

#include <tare/detail/analysis/gate_policy.hpp>
#include <tare/detail/analysis/stray_policy.hpp>
#include <tare/detail/base/validation.hpp>
#include <tare/detail/run/plan.hpp>
#include <tare/detail/run/session.hpp>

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
  /// For a profiler: a sample with no gate and no kernel of tare's.
  profile,
};

/// How one phase's next call is timed, as learnt from the readings of its calls so far.
struct phase_policy {
  [[nodiscard]] call_settings settings(purpose aim, bool flushes_l2,
                                       const overhead_figures& known) const noexcept {
    call_settings how;
    how.reads_clock = aim != purpose::profile;
    if (aim == purpose::untimed || aim == purpose::profile || warm_ups_left > 0) return how;
    // Without a gate, other streams start before the clock unless they wait for the start event.
    return {gate.timeout(), flushes_l2,
            aim == purpose::check || strays.all_streams() || !gate.gated(),
            !known.is_less_than_a_kernel(undisturbed)};
  }

  /// Notes in `phase` how it is timed now. Returns true if that has changed, so that earlier
  /// samples don't mix with later ones.
  bool learn(const reading& read, purpose aim, session& shared, team& others) {
    const bool was_gated = gate.gated();
    const bool trusted_host = strays.trusts_host();
    const bool was_all_streams = strays.all_streams();
    if (warm_ups_left > 0) {
      learn_from_warm_up(read, shared.settings.mode, others);
    } else if (read.timed_out) {
      gate.timed_out(read.host);
    } else if (read.gated) {
      gate.passed();
      if (aim == purpose::check || was_all_streams) {
        strays.observe(read, shared.overhead.early(),
                       [&] { return shared.overhead.events_run_late(); });
      }
    }
    if (strays.was_mistaken() && others.follows_readings()) strays.take_back();
    if (aim != purpose::check && !strays.all_streams()) undisturbed = read.stream;
    if (trusted_host && !strays.trusts_host()) {
      for (sample& each : phase.samples) each.stray = 0;
    }
    if (read.traced) phase.timer = tare::timer::cupti;
    phase.gated = gate.gated();
    phase.all_streams = strays.all_streams();
    return phase.gated != was_gated || phase.all_streams != was_all_streams;
  }

  void end_iteration(std::int64_t iteration, purpose aim) noexcept {
    if (last_iteration == iteration && warm_ups_left > 0) --warm_ups_left;
    if (last_iteration != iteration && aim == purpose::check) strays.skip_check();
  }

  phase_evidence& phase;
  std::int64_t first_iteration;
  gate_policy gate{};
  stray_policy strays{};
  int warm_ups_left = warm_ups;
  std::int64_t last_iteration = -1;
  /// The stream's time in the latest call that no look for stray work disturbed.
  double undisturbed = 0;

 private:
  void learn_from_warm_up(const reading& read, mode how, team& others) {
    gate.expect(read.host);
    // A long call that is quick on the host has nothing more to teach, and costs much to repeat.
    const bool enough = read.stream > 10e-3 + 10 * read.host && !repeats_calls(how);
    if (!others.any(!enough, true)) warm_ups_left = 1;
  }
};

}  // namespace tare::detail
