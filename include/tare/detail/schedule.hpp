#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <tare/detail/text.hpp>
#include <tare/duration.hpp>
#include <tare/options.hpp>

namespace tare::detail {

/// Under sustained load the clock swings about its mean, and this many seconds span that.
inline constexpr double clock_swing = 0.25;

/// When sampling that starts now may first end for precision, and must end, on the host's clock.
struct sampling_window {
  explicit sampling_window(const options& given) noexcept
      : earliest(host_now() + (given.load == load::sustained ? clock_swing : 0)),
        deadline(given.samples ? HUGE_VAL : host_now() + given.max_time.count()) {}

  double earliest;
  double deadline;
};

/// The mean clock, in hertz, in the last two stretches of a load; 0 for one that didn't take place.
struct clock_trend {
  double before = 0;
  double latest = 0;

  [[nodiscard]] bool steady() const noexcept { return std::abs(latest - before) <= 0.01 * latest; }
};

/// Sustained load: runs `work` until the clock is steady, or for some seconds. `work` returns the
/// clock, or a negative number to give up, and then there is no trend.
template <class Work>
TARE_DETAIL_COLD std::optional<clock_trend> load_until_settled(const Work& work) {
  constexpr double longest = 4;
  const double began = host_now();
  clock_trend trend;
  do {
    double sum = 0;
    double readings = 0;
    for (const double end = host_now() + clock_swing; host_now() < end;) {
      const double clock = work();
      if (clock < 0) return std::nullopt;
      sum += clock;
      readings += clock > 0 ? 1 : 0;
    }
    trend = {trend.latest, sum / std::max(readings, 1.0)};
  } while (!trend.steady() && host_now() < began + longest);
  return trend;
}

}  // namespace tare::detail
