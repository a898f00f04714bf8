#pragma once

#include <tare/detail/sample/call_policy.hpp>

namespace tare::detail {

/// The timed calls of one name.
struct phase_calls {
  /// For the next call in this iteration. One that is new is expected to be like the one before it,
  /// but only a call of the body's first iteration may have a lead.
  call_policy& next(std::int64_t iteration) {
    constexpr std::size_t most = 4096;  // any later ones share the last
    const bool is_first = phase.last_iteration < 0;
    if (std::exchange(phase.last_iteration, iteration) != iteration) made = 0;
    const bool is_new = made == calls.size() && made < most;
    if (is_new) calls.emplace_back(call_policy(calls.back())).strays.forgo_spare_checks();
    if ((is_first || is_new) && iteration > 0) calls.back().leads.give_up();
    return calls[std::min(made++, most - 1)];
  }

  void give_up_gate() noexcept {
    for (call_policy& each : calls) each.gate.give_up();
    phase.gated = false;
  }

  /// Brings the evidence in line with what one of the calls has learnt. Returns whether its gate or
  /// its streams have changed.
  bool follow(const call_policy& before, const call_policy& now) noexcept {
    if (before.strays.trusts_host() && !now.strays.trusts_host()) {
      for (sample& each : phase.samples) each.stray -= std::exchange(each.stray_by_host, 0);
    }
    if (before.gate.gated() == now.gate.gated() &&
        before.strays.all_streams() == now.strays.all_streams())
      return false;
    phase.gated = phase.gated && now.gate.gated();
    phase.all_streams = false;
    for (const call_policy& each : calls)
      phase.all_streams = phase.all_streams || each.strays.all_streams();
    return true;
  }

  void end_iteration(std::int64_t iteration, purpose aim) noexcept {
    if (phase.last_iteration == iteration && warm_ups_left > 0)
      warm_ups_left = has_more_to_teach ? warm_ups_left - 1 : 0;
    for (std::size_t i = phase.last_iteration == iteration ? made : 0; i < calls.size(); ++i) {
      if (aim == purpose::check) calls[i].strays.skip_check();
      // Else only the iterations without this call would be samples.
      if (calls[i].leads.is_trying()) calls[i].leads.give_up();
    }
  }

  phase_evidence& phase;
  std::int64_t first_iteration;
  std::vector<call_policy> calls;
  /// In the phase's latest iteration.
  std::size_t made = 0;
  int warm_ups_left = warm_ups;
  bool has_more_to_teach = false;
};

/// All phases of one body.
class phase_list {
 public:
  phase_list(evidence& gathered, bool may_gate, bool may_lead) noexcept
      : evidence_(gathered), may_gate_(may_gate), may_lead_(may_lead) {}

  /// Finds the phase, or begins it in this `iteration`.
  phase_calls& enter(std::string_view name, bool on_host, std::int64_t iteration) {
    auto known = all_.begin();
    while (known != all_.end() && known->phase.name != name) ++known;
    if (known == all_.end()) return add(name, on_host, iteration);
    if ((known->phase.timer == tare::timer::host_clock) != on_host)
      misuse("phase \"%s\" is timed by both time and time_host.", known->phase.name.c_str());
    return *known;
  }

  /// The only one, for a body that takes a stream and has run.
  [[nodiscard]] call_policy& first_call() noexcept { return all_.front().calls.front(); }

  /// These two are `stray_policy`'s, for all calls.
  [[nodiscard]] bool check_due(bool quick) const noexcept {
    for (const phase_calls& phase : all_) {
      for (const call_policy& each : phase.calls) {
        if (each.strays.check_due(quick)) return true;
      }
    }
    return false;
  }
  void check_properly() noexcept {
    for (phase_calls& phase : all_) {
      for (call_policy& each : phase.calls) each.strays.check_properly();
    }
  }

  /// Keeps or drops the iteration's sample in all phases alike, so that they can be summed.
  void end_iteration(std::int64_t iteration, purpose aim, bool keeps) noexcept {
    for (phase_calls& each : all_) {
      each.end_iteration(iteration, aim);
      std::vector<sample>& samples = each.phase.samples;
      if (!keeps && !samples.empty() && samples.back().iteration == iteration) samples.pop_back();
    }
  }

 private:
  phase_calls& add(std::string_view name, bool on_host, std::int64_t iteration) {
    constexpr std::size_t most = 256;
    if (all_.size() == most)
      misuse("a body has more than %zu phases. Use the same names in every iteration.", most);
    all_.push_back({evidence_.phases.emplace_back(), iteration, std::vector<call_policy>(1)});
    phase_calls& added = all_.back();
    added.phase.name = name;
    added.phase.gated = true;
    if (on_host) added.phase.timer = tare::timer::host_clock;
    if (on_host || !may_gate_) added.give_up_gate();
    if (all_.size() > 1) added.calls.front().strays.forgo_spare_checks();
    if (!may_lead_) added.calls.front().leads.give_up();
    return added;
  }

  evidence& evidence_;
  bool may_gate_;
  bool may_lead_;
  std::list<phase_calls> all_;
};

}  // namespace tare::detail
