#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace suites {

/// An array of scalars, wherever it is: a complex element takes two indices.
using scalars = std::function<double(std::uint64_t)>;

/// Indices below `count` to check: all of a few, or both ends and a fixed random choice of many.
/// Both ends take two `samples`.
inline std::vector<std::uint64_t> sample_of(std::uint64_t count, std::uint64_t samples = 64) {
  std::vector<std::uint64_t> chosen;
  std::mt19937_64 random(count);
  for (std::uint64_t i = 0; i < count && i < samples; ++i) {
    chosen.push_back(count <= samples || i == 0 ? i : random() % count);
  }
  if (!chosen.empty()) chosen.back() = count - 1;
  return chosen;
}

/// Keeps the comparison that used the most of its tolerance.
class verdict {
 public:
  void compare(std::uint64_t index, double got, double wanted, double tolerance) {
    const double error = std::abs(got - wanted);
    const double share = error == 0 ? 0 : std::isnan(error) ? HUGE_VAL : error / tolerance;
    if (compared_++ == 0 || share > worst_.share) worst_ = {index, got, wanted, tolerance, share};
    if (share > 1) ++wrong_;
    error_squares_ += error * error;
    wanted_squares_ += wanted * wanted;
  }

  /// From a scan of the whole output, which finds what sampling would miss.
  verdict& with_not_finite(std::uint64_t count) {
    not_finite_ += count;
    return *this;
  }

  [[nodiscard]] bool passed() const { return compared_ > 0 && wrong_ == 0 && not_finite_ == 0; }
  /// The worst error over its tolerance.
  [[nodiscard]] double share() const { return worst_.share; }

  /// The errors' root mean square over the right values'.
  [[nodiscard]] double relative_error() const {
    return error_squares_ == 0 ? 0 : std::sqrt(error_squares_ / wanted_squares_);
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    out.precision(10);
    out << wrong_ << " of " << compared_ << " values differ from the host's; the worst, at "
        << worst_.index << ", is " << worst_.got << " for " << worst_.wanted;
    out.precision(3);
    out << ", an error of " << std::abs(worst_.got - worst_.wanted) << " where the tolerance is "
        << worst_.tolerance;
    if (not_finite_ > 0) out << "; " << not_finite_ << " outputs are unwritten or not finite";
    return out.str();
  }

 private:
  struct comparison {
    std::uint64_t index;
    double got;
    double wanted;
    double tolerance;
    double share;
  };

  comparison worst_{};
  std::uint64_t compared_ = 0;
  std::uint64_t wrong_ = 0;
  std::uint64_t not_finite_ = 0;
  double error_squares_ = 0;
  double wanted_squares_ = 0;
};

}  // namespace suites
