#pragma once

#include <algorithm>
#include <cstddef>
#include <tare/detail/judgement.hpp>
#include <tare/detail/statistics.hpp>
#include <tare/detail/text.hpp>
#include <vector>

namespace tare::detail {

/// The risk that one look may take. Over all looks (1/2 + 1/6 + 1/12 + ...) at all candidates, the
/// risks add up to less than 5%. Looks count from 1.
inline double risk_of_look(std::size_t look, std::size_t candidates) noexcept {
  return 0.05 / static_cast<double>(look * (look + 1)) / static_cast<double>(candidates);
}

/// From each pair's ratio. `resolution` is the timer's, as a share of the baseline's time.
TARE_DETAIL_COLD inline judgement judge(const std::vector<double>& ratios, double risk,
                                        double min_effect, double resolution) {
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

}  // namespace tare::detail
