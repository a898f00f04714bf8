#pragma once

#include <tare/detail/analysis/evidence.hpp>
#include <tare/detail/analysis/statistics.hpp>

namespace tare::detail {

/// Any one sample may have been preempted, so this leaves out the one furthest from `median`.
inline double mean_but_one(const std::vector<double>& values, double median) noexcept {
  double sum = 0;
  double furthest = 0;
  for (const double each : values) {
    sum += each - median;
    if (std::abs(each - median) > std::abs(furthest)) furthest = each - median;
  }
  return values.size() < 2 ? median
                           : median + (sum - furthest) / static_cast<double>(values.size() - 1);
}

/// A phase's mean, held against its median.
struct unevenness {
  /// The samples that are far from the median, on the mean's side of it.
  std::vector<std::size_t> outliers;
  /// Several of them pull the mean away.
  bool found = false;
  /// Too few do as yet. More samples will bring more of them, or dilute these.
  bool in_doubt = false;

  explicit unevenness(const phase_evidence& phase) {
    const std::vector<double> gross = phase.gross();
    const std::size_t n = gross.size();
    if (n < fewest_for_interval || phase.amounts_differ()) return;
    const distribution all(gross);
    const double median = all.median();
    // An ungated sample includes whatever happened to the host.
    const double margin = 0.05 * median + (phase.gated ? 0.5e-6 : 10e-6);
    if (std::abs(all.mean() - median) <= margin) return;
    // With samples in two clusters, the median's interval may span both, so the scatter counts too.
    std::vector<double> distances(n);
    for (std::size_t i = 0; i < n; ++i) distances[i] = std::abs(gross[i] - median);
    const double noise = 8 * distribution(distances).median() / std::sqrt(static_cast<double>(n));
    const double low = std::max(all.median_interval().first, median - noise) - margin;
    const double high = std::min(all.median_interval().second, median + noise) + margin;
    const auto disagrees = [&](double mean) { return mean < low || mean > high; };
    const double mean = all.mean();
    if (!disagrees(mean)) return;

    for (std::size_t i = 0; i < n; ++i) {
      if ((mean > median ? gross[i] - median : median - gross[i]) > 2 * margin)
        outliers.push_back(i);
    }
    const bool faint = std::abs(median_of(gross, outliers) - median) < bus_noise;
    const bool several = disagrees(mean_but_one(gross, median));
    found = several && outliers.size() >= (n <= 100 ? 2 : 3) && (!faint || is_regular(phase));
    // An ungated body has a slow sample too often for each to be worth more of them.
    in_doubt =
        (several || phase.gated) && !(several && outliers.size() >= (faint ? 4 : 3)) && n < 256;
  }

 private:
  /// Traffic on the PCIe bus delays samples by some microseconds too, but at random.
  [[nodiscard]] bool is_regular(const phase_evidence& phase) const {
    if (outliers.size() < 4) return false;
    std::vector<double> gaps(outliers.size() - 1);
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      gaps[i] = static_cast<double>(phase.samples[outliers[i + 1]].iteration -
                                    phase.samples[outliers[i]].iteration);
    }
    // Not every iteration is a sample, so a gap may be several periods.
    const double period = distribution(gaps).lower_median();
    std::size_t fitting = 0;
    for (const double gap : gaps) fitting += std::fmod(gap, period) == 0 ? 1U : 0U;
    return period >= 2 && 5 * fitting >= 4 * gaps.size();
  }
};

}  // namespace tare::detail
