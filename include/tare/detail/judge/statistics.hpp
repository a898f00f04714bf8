#pragma once

#include <tare/detail/base/views.hpp>

namespace tare::detail {

/// The largest k for which the k-th lowest and k-th highest of n samples enclose the true median
/// with a risk of at most `risk`, whatever the distribution; 0 if even the extremes don't.
inline std::size_t enclosing_rank(std::size_t n, double risk) {
  const auto count = static_cast<double>(n);
  double log_term = -count * std::log(2.0);  // of P(exactly k samples lie below the median)
  double tail = 0;
  std::size_t k = 0;
  for (; k < n / 2; ++k) {
    tail += std::exp(log_term);
    if (2 * tail > risk) break;
    log_term += std::log((count - static_cast<double>(k)) / static_cast<double>(k + 1));
  }
  return k;
}

/// A time that is divided by is taken for at least this many seconds, since a net time can be 0.
inline constexpr double shortest_time = 1e-9;

/// Fewer samples than this have no 95% interval.
inline constexpr std::size_t fewest_for_interval = 6;

/// Order statistics of some samples. All are 0 if there are none.
class distribution {
 public:
  distribution(const double* samples, std::size_t count)
      : sorted_(std::max<std::size_t>(count, 1)) {
    for (std::size_t i = 0; i < count; ++i) sorted_[i] = samples[i];
    // Not std::sort, which every user would have to compile.
    std::qsort(sorted_.data(), count, sizeof(double), [](const void* left, const void* right) {
      const double difference =
          *static_cast<const double*>(left) - *static_cast<const double*>(right);
      return static_cast<int>(difference > 0) - static_cast<int>(difference < 0);
    });
  }
  explicit distribution(const std::vector<double>& samples)
      : distribution(samples.data(), samples.size()) {}

  [[nodiscard]] double quantile(double share) const noexcept {
    const double rank = share * static_cast<double>(sorted_.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    const std::size_t above = std::min(below + 1, sorted_.size() - 1);
    return sorted_[below] + (rank - std::floor(rank)) * (sorted_[above] - sorted_[below]);
  }

  [[nodiscard]] double median() const noexcept { return quantile(0.5); }
  [[nodiscard]] double lower_median() const noexcept { return sorted_[(sorted_.size() - 1) / 2]; }
  /// What the quicker samples take, for times that a busy host only adds to.
  [[nodiscard]] double lowest_decile() const noexcept { return quantile(0.1); }
  [[nodiscard]] double interquartile_range() const noexcept {
    return quantile(0.75) - quantile(0.25);
  }

  [[nodiscard]] double mean() const noexcept { return central_mean(0, HUGE_VAL); }

  /// The mean of the middle half: as robust as a quartile, and finer than the timer's tick.
  [[nodiscard]] double midmean() const noexcept {
    return central_mean((sorted_.size() + 1) / 4, HUGE_VAL);
  }

  /// The median, smoothed over the 2√n samples around it but never moved by more than `reach`.
  /// Launch overhead jumps between a few levels, and a plain median jumps with it from run to run.
  [[nodiscard]] double smooth_median(double reach) const noexcept {
    const std::size_t n = sorted_.size();
    const auto half_window = static_cast<std::size_t>(std::sqrt(static_cast<double>(n)));
    return central_mean(std::max((n + 1) / 4, n / 2 - std::min(n / 2, half_window)), reach);
  }

  /// Encloses the true median. Sampling stops when this happens to be narrow, and that costs
  /// coverage, so it is built for 97.5% in order to deliver 95%.
  [[nodiscard]] std::pair<double, double> median_interval() const noexcept {
    return enclosure(enclosing_rank(sorted_.size(), 0.025));
  }

  /// The samples at `rank` from either end; for rank 0, the extremes.
  [[nodiscard]] std::pair<double, double> enclosure(std::size_t rank) const noexcept {
    const std::size_t k = std::max<std::size_t>(rank, 1);
    return {sorted_[k - 1], sorted_[sorted_.size() - k]};
  }

  [[nodiscard]] double half_width() const noexcept {
    const auto [low, high] = median_interval();
    return (high - low) / 2;
  }

 private:
  [[nodiscard]] double central_mean(std::size_t trim, double reach) const noexcept {
    const double middle = median();
    double sum = 0;
    for (std::size_t i = trim; i + trim < sorted_.size(); ++i) {
      sum += std::clamp(sorted_[i] - middle, -reach, reach);
    }
    return middle + sum / static_cast<double>(sorted_.size() - 2 * trim);
  }

  std::vector<double> sorted_;
};

inline double median_of(const std::vector<double>& values, const std::vector<std::size_t>& which) {
  std::vector<double> chosen(which.size());
  for (std::size_t i = 0; i < which.size(); ++i) chosen[i] = values[which[i]];
  return distribution(chosen).median();
}

/// 0 to `count` - 1, in the order that `before` gives. Equals keep theirs.
inline std::vector<std::size_t> sorted_places(std::size_t count,
                                              function_ref<bool(std::size_t, std::size_t)> before) {
  std::vector<std::size_t> places(count);
  for (std::size_t i = 0; i < count; ++i) places[i] = i;
  std::stable_sort(places.begin(), places.end(), before);
  return places;
}

/// A rule looks at its samples again after so many more. That keeps the cost of all looks linear,
/// and gives chance few openings to stop on a narrow interval in the wrong place.
inline std::size_t samples_until_next_look(std::size_t samples) noexcept { return samples / 4; }

/// No rule trusts fewer samples than this with a verdict or a finding.
inline constexpr std::size_t first_look = 10;

/// Says when there are enough samples. Times are in seconds.
struct precision_goal {
  double precision = 0;
  double tick = 0;
  /// The samples include the host's jitter, and are good to no more than that.
  bool host_timed = false;
  /// Shorter work gets the tolerance of a call this long. At the default precision, that tolerance
  /// is the overhead's error.
  double shortest = 60e-6;

  /// How far the median may be from either end of its interval.
  [[nodiscard]] double tolerance(double median) const noexcept {
    constexpr double host_allowance = 10;
    const double share = precision * (host_timed ? host_allowance : 1);
    return std::max(share * std::max(median, shortest), tick);
  }

  /// A steady call needs no more samples than this, and a long one two fewer.
  static constexpr std::size_t enough_if_steady = 12;

  static constexpr std::size_t most_calls_to_search = 60;

  /// The calls that are looked at for slow ones among them, as samples or in the loop.
  [[nodiscard]] static std::size_t calls_to_search(double median) noexcept {
    constexpr double affordable = 4e-3;
    return static_cast<std::size_t>(std::clamp(affordable / std::max(median, shortest_time),
                                               double{first_look}, double{most_calls_to_search}));
  }

  [[nodiscard]] bool met_by(const distribution& samples, std::size_t count,
                            bool may_be_few) const noexcept {
    const double median = samples.median();
    return precision > 0 &&
           count >= std::min(calls_to_search(median), may_be_few ? enough_if_steady : SIZE_MAX) &&
           samples.half_width() <= tolerance(median);
  }
};

/// The indices of the values above 0 that lie outside [low, high].
inline std::vector<std::size_t> outside(const std::vector<double>& values, double low,
                                        double high) {
  std::vector<std::size_t> which;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] > 0 && (values[i] < low || values[i] > high)) which.push_back(i);
  }
  return which;
}

}  // namespace tare::detail
