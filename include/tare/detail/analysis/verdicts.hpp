#pragma once

#include <tare/detail/analysis/stopping.hpp>
#include <tare/detail/analysis/summary.hpp>

namespace tare::detail {

/// The risk that one look may take. Over all looks (1/2 + 1/6 + 1/12 + ...) at all candidates, the
/// risks add up to less than 5%. Looks count from 1.
inline double risk_of_look(std::size_t look, std::size_t candidates) noexcept {
  return 0.05 / static_cast<double>(look * (look + 1)) / static_cast<double>(candidates);
}

/// From each pair's ratio. `resolution` is the timer's, as a share of the baseline's time.
inline judgement judge(const std::vector<double>& ratios, double risk, double min_effect,
                       double resolution) {
  const distribution all(ratios);
  const std::size_t rank = enclosing_rank(ratios.size(), risk);
  const auto [low, high] = all.enclosure(rank);
  const double effect = std::max(min_effect, resolution);
  judgement judged{
      verdict::unsure, all.median(), {std::max(0.0, low - resolution), high + resolution}, effect};
  if (rank == 0) return judged;

  const auto side = [&](double ratio) {
    if (ratio < 1 - effect) return verdict::faster;
    return ratio > 1 + effect ? verdict::slower : verdict::same;
  };
  // A difference right at the threshold would never be decided; once it is pinned down, it is real
  // and either word is fair.
  if (side(low) == side(high) || high - low <= effect / 2) judged.verdict = side(judged.ratio);
  return judged;
}

/// For each pair of samples. A side that had to stop may lack some.
inline std::vector<double> ratios_of(const result& before, const result& after) {
  const auto from_end = [](const result& r, std::size_t i) {
    return std::max(r.samples()[r.samples().size() - 1 - i].count(), 1e-9);
  };
  std::vector<double> ratios(std::min(before.samples().size(), after.samples().size()));
  for (std::size_t i = 0; i < ratios.size(); ++i)
    ratios[i] = from_end(after, i) / from_end(before, i);
  return ratios;
}

/// The least difference that the timer can show, as a share of `before`. The overhead's error
/// differs from kernel to kernel, so it doesn't cancel.
inline double resolution_of(const result& before, const result& after,
                            const overhead_figures& known) {
  constexpr double stream_change = 3e-6;
  const auto error_of = [&](const result& r) {
    const auto phases = static_cast<double>(std::max<std::size_t>(r.phases().size(), 1));
    const double error = std::max(
        {known.error() * phases, known.tick, r.has(pitfall::stray_work) ? stream_change : 0,
         before.method().gated != after.method().gated ? host_latency : 0});
    return error / static_cast<double>(r.method().calls_per_sample);
  };
  return std::max(error_of(before), error_of(after)) / std::max(before.median().count(), 1e-9);
}

/// The rule of a comparison: until there is a verdict on the second body against the first.
class verdict_rule final : public stopping_rule {
 public:
  /// The risk of a false verdict is shared among all `candidates` for this baseline.
  verdict_rule(const options& given, std::size_t candidates) noexcept
      : stopping_rule(given), candidates_(candidates) {}

  /// At the latest look.
  [[nodiscard]] const judgement& judged() const noexcept { return judged_; }

 private:
  std::optional<stop_reason> look(span<const evidence> bodies,
                                  function_ref<conditions()> machine_now, const progress& now,
                                  bool last) override {
    const conditions machine = machine_now();
    constexpr std::size_t enough_for_each_side = 60;
    if (!last && now.samples < enough_for_each_side && !is_precise(bodies, machine)) {
      return std::nullopt;
    }
    const result before = summarize(bodies.data[0], machine, stop_reason::precision);
    const result after = summarize(bodies.data[1], machine, stop_reason::precision);
    judged_ = {};
    if (!before.valid() || !after.valid()) return stop_reason::finding;

    judged_ = judge(ratios_of(before, after), risk_of_look(++looks_, candidates_),
                    machine.settings.min_effect, resolution_of(before, after, machine.overhead));
    if (is_only_latency(before.method(), before.median().count()) ||
        is_only_latency(after.method(), after.median().count())) {
      judged_.verdict = verdict::unsure;  // and no number of pairs would change that
      return stop_reason::finding;
    }
    if (judged_.verdict == verdict::unsure) return std::nullopt;
    return stop_reason::precision;
  }

  std::size_t candidates_;
  std::size_t looks_ = 0;
  judgement judged_;
};

}  // namespace tare::detail
