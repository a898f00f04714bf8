#pragma once

#include <tare/detail/analysis/audits.hpp>
#include <tare/result.hpp>

namespace tare::detail {

/// Adds the findings of all audits in `scope`, and says whether there were any.
inline bool run_audits(audit_scope scope, const audited& seen, result_data& r) {
  const std::size_t before = r.findings.size();
  for (const audit& each : audits) {
    if ((each.scope & scope) == 0) continue;
    const remark said = each.look(seen);
    if (said.remedy == nullptr) continue;
    const finding made{each.pitfall, said.evidence, said.remedy, r.name, said.samples};
    r.findings.push_back(made);
  }
  return r.findings.size() > before;
}

/// Fills in the estimate from net samples of whole batches. `error` is the overhead's.
inline void estimate(result_data& r, const std::vector<double>& net, double error) {
  const auto calls = static_cast<double>(r.how.calls_per_sample);
  const distribution all(net);
  const auto [low, high] = all.median_interval();
  r.median = all.smooth_median(error) / calls;
  r.interval = {std::max(0.0, low - error) / calls, (high + error) / calls};
  r.spread = all.interquartile_range() / calls;
  r.samples = std::vector<duration>(net.size());
  for (std::size_t i = 0; i < net.size(); ++i) r.samples[i] = duration(net[i] / calls);
}

/// Turns one body's evidence into its result.
class summary {
 public:
  summary(const evidence& body, const conditions& machine, stop_reason why)
      : body_(body), machine_(machine), why_(why) {}

  [[nodiscard]] result whole() const {
    if (body_.phases.size() != 1 || !body_.phases.front().name.empty()) return result(sum());
    const work& own = body_.phases.front().amount;
    const bool has_own = own.bytes > 0 || own.flops > 0 || own.items > 0;
    return result(of_phase(body_.phases.front(), has_own ? own : given_work()).data);
  }

 private:
  struct part {
    std::shared_ptr<result_data> data;
    /// How many of its findings are about the whole body.
    std::size_t shared_findings = 0;
    /// For whole batches, one for each of the phase's samples; none if it has no time.
    std::vector<double> net{};
    double error = 0;
  };

  [[nodiscard]] work given_work() const noexcept {
    const options& given = machine_.settings;
    return {given.bytes > 0 ? given.bytes : body_.operands.bytes, given.flops, given.items};
  }

  void audit_without_samples(audit_scope scope, result_data& r) const {
    run_audits(scope, {machine_, body_, {}, {}, distribution(nullptr, 0), r}, r);
  }

  /// What doesn't depend on the samples.
  [[nodiscard]] std::shared_ptr<result_data> begin(const std::string& name,
                                                   const work& amount) const {
    std::shared_ptr<result_data> r(new result_data);
    r->name = name;
    r->amount = amount;
    r->how = {machine_.settings.mode, machine_.settings.load, tare::timer::host_clock, false,
              body_.calls_per_sample};
    r->stop = why_;
    r->dropped = body_.dropped;
    r->peak = body_.peak;
    r->peak_bandwidth = machine_.peak_bandwidth;
    audit_without_samples(whole_body, *r);
    return r;
  }

  [[nodiscard]] part of_phase(const phase_evidence& phase, const work& amount) const {
    part made{begin(phase.name, amount)};
    result_data& r = *made.data;
    made.shared_findings = r.findings.size();
    const auto calls = static_cast<double>(body_.calls_per_sample);
    const std::vector<double> gross = phase.gross();
    const std::vector<double> clocks = phase.column(&sample::clock);
    std::vector<double> net(gross.size());
    for (std::size_t i = 0; i < net.size(); ++i) net[i] = gross[i] / phase.samples[i].timed_calls;
    const distribution per_timed_call(net);
    r.how.timer = phase.timer;
    r.how.gated = phase.gated;
    r.first_call = phase.first_call;
    r.gross = distribution(gross).median() / calls;
    r.enqueue = distribution(phase.column(&sample::host)).median() / calls;
    r.sm_clock = median_of(clocks, outside(clocks, 0, 0));
    const audited seen{machine_, body_, phase, gross, per_timed_call, r};
    if (run_audits(any_phase, seen, r) || gross.empty()) return made;

    const overhead_figures& known = machine_.overhead;
    const double timed_calls = distribution(phase.column(&sample::timed_calls)).median();
    const bool by_events = phase.timer == tare::timer::events;
    const bool on_host = phase.timer == tare::timer::host_clock;
    const double overhead = by_events ? known.to_subtract(per_timed_call.median(), phase.gated) : 0;
    if (!on_host) made.error = timed_calls * (by_events ? known.error() : known.tick / 2);
    for (std::size_t i = 0; i < net.size(); ++i) {
      net[i] = std::max(0.0, gross[i] - phase.samples[i].timed_calls * overhead);
    }
    estimate(r, net, made.error);
    r.gross = r.median + timed_calls * overhead / calls;
    made.net = std::move(net);
    if (!machine_.profiling) run_audits(on_host ? host_phase : gpu_phase, seen, r);
    return made;
  }

  static void add_to(result_data& total, const part& added) {
    const result_data& phase = *added.data;
    total.gross += phase.gross - phase.median;  // the overhead, until the total has a median
    total.enqueue += phase.enqueue;
    total.first_call += phase.first_call;
    if (phase.how.timer != tare::timer::host_clock) {
      const bool first = total.how.timer == tare::timer::host_clock;
      total.how.timer = phase.how.timer;
      total.how.gated = phase.how.gated && (first || total.how.gated);
      if (first || phase.sm_clock < total.sm_clock) total.sm_clock = phase.sm_clock;
    }
    for (std::size_t i = added.shared_findings; i < phase.findings.size(); ++i) {
      total.findings.push_back(phase.findings[i]);
    }
  }

  /// For a body with phases: its samples are the sums over each iteration.
  [[nodiscard]] std::shared_ptr<result_data> sum() const {
    std::shared_ptr<result_data> total = begin({}, given_work());
    if (body_.phases.empty()) audit_without_samples(any_phase, *total);
    std::vector<double> sums(body_.sampled.size());
    total->phases = std::vector<result>(body_.phases.size());
    std::size_t number = 0;
    double error = 0;
    bool complete = !body_.phases.empty();
    for (const phase_evidence& phase : body_.phases) {
      const part each = of_phase(phase, phase.amount);
      total->phases[number++] = result(each.data);
      if (phase.samples.empty() && !sums.empty()) continue;  // it ran only in the warm-up
      complete = complete && !each.net.empty();
      for (std::size_t i = 0, row = 0; i < each.net.size(); ++i) {
        while (body_.sampled[row] != static_cast<std::size_t>(phase.samples[i].iteration)) ++row;
        sums[row] += each.net[i];
      }
      error += each.error;
      add_to(*total, each);
    }
    if (complete) {
      estimate(*total, sums, error);
      total->gross += total->median;
      audit_without_samples(sum_of_phases, *total);
    }
    return total;
  }

  const evidence& body_;
  const conditions& machine_;
  stop_reason why_;
};

inline result summarize(const evidence& body, const conditions& machine, stop_reason why) {
  return summary(body, machine, why).whole();
}

}  // namespace tare::detail
