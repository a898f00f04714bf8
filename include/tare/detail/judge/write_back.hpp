#pragma once

// What it takes to write out the stores that a call leaves in L2.

#include <tare/detail/base/result_data.hpp>
#include <tare/detail/judge/statistics.hpp>

namespace tare::detail {

/// The seconds that a flush of L2 took right after a call, and right after that flush. For a
/// sample, they are summed over its `calls`.
struct flush_times {
  double dirty = 0;
  double clean = 0;
  double calls = 0;
};

/// Flushes agree to a few tenths of a microsecond, except that one in three meets a stall of the
/// memory. So a write-back no longer than a stall must show in the quickest of many flushes.
class write_back_readings {
 public:
  /// There must be `some`.
  explicit write_back_readings(const std::vector<flush_times>& some) : count_(some.size()) {
    std::vector<double> differences;
    flush_times quickest = some.front();
    for (const flush_times& each : some) {
      differences.push_back(each.dirty - each.clean);
      quickest.dirty = std::min(quickest.dirty, each.dirty);
      quickest.clean = std::min(quickest.clean, each.clean);
    }
    usual_ = distribution(differences).midmean();
    constexpr double longest_stall = 2.5e-6;  // 1.4 µs is usual on an H200
    is_beyond_stalls_ = usual_ >= longest_stall * std::sqrt(some.back().calls);
    shows_in_quickest_ = quickest.dirty - quickest.clean >= least_write_back;
  }

  /// Each costs two flushes, so they end once they show too little to report.
  [[nodiscard]] bool are_too_few() const noexcept {
    constexpr std::size_t for_a_figure = 4;
    return is_beyond_stalls_ ? count_ < for_a_figure
                             : shows_in_quickest_ && count_ < never_all_stalled;
  }

  /// 0 unless it stands out.
  [[nodiscard]] double figure() const noexcept {
    const bool stands_out =
        is_beyond_stalls_ || (shows_in_quickest_ && count_ >= never_all_stalled);
    return stands_out && usual_ >= least_write_back ? usual_ : 0;
  }

 private:
  static constexpr std::size_t never_all_stalled = 10;

  std::size_t count_;
  double usual_ = 0;
  bool is_beyond_stalls_ = false;
  bool shows_in_quickest_ = false;
};

}  // namespace tare::detail
