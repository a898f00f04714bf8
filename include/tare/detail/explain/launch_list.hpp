#pragma once

#include <tare/detail/explain/metrics.hpp>
#include <tare/detail/explain/refusal.hpp>

namespace tare::detail {

/// Every launch of one iteration, tare's own and the untimed ones too. The profiler only numbers
/// its ranges, and this tells whose each is.
class launch_list {
 public:
  /// Each launch that is counted takes 10 ms and 1 MiB of the host's memory.
  static constexpr std::size_t most_counted = 256;

  /// `rows` are the body's kernels.
  explicit launch_list(const std::vector<activity_row>& rows) : kernels_(rows.size()) {
    for (const activity_row& row : rows) {
      places_.emplace(std::tuple(row.phase, row.name, row.launch), places_.size());
      varies_ = varies_ || std::abs(row.count - std::round(row.count)) > 1e-9;
    }
  }

  /// `phase` is null for records from outside the timed calls.
  void add(std::vector<trace_record> records, const std::string* phase) {
    std::stable_sort(records.begin(), records.end(),
                     [](const trace_record& a, const trace_record& b) { return a.call < b.call; });
    spare_ += phase != nullptr ? 1 : 0;  // the driver launches something before a flush
    for (const trace_record& record : records) {
      has_graph_ = has_graph_ || record.from_graph;
      if (record.kind != cupti::activity_kind::kernel) {
        ++spare_;  // it may run a kernel for a copy or memset
        continue;
      }
      const auto found = phase == nullptr
                             ? places_.end()
                             : places_.find({*phase, demangled(record.name), record.launch});
      all_.push_back({record.launch.blocks(), found == places_.end() ? kernels_ : found->second});
    }
  }

  /// Throws unless the profiler can count these launches. `again` is from another iteration.
  void require_countable(const launch_list& again) const {
    if (has_graph_) {
      throw no_counters{"the body launches a CUDA graph, whose kernels CUPTI can't count",
                        "Explain a body that launches those kernels itself. mode::graph times "
                        "such a body as a graph."};
    }
    if (varies_ || all_ != again.all_) differs();
  }

  /// The ranges to make room for. In a long list they end once each kernel has had a launch.
  [[nodiscard]] std::size_t ranges() const { return wanted() + std::min(spare_, most_counted); }

  /// Gives each kernel the metrics of its launches. Those that weren't counted are taken to be like
  /// those that were.
  void share_out(const std::vector<std::map<std::string, double>>& ranges,
                 std::vector<cupti::kernel_facts>& kernels) const {
    std::vector<std::vector<const std::map<std::string, double>*>> own(kernels_ + 1);
    const std::size_t needed = wanted();
    std::size_t next = 0;
    for (const auto& range : ranges) {
      const auto blocks = range.find(metric::blocks);
      if (next < all_.size() && blocks != range.end() && blocks->second == all_[next].first)
        own[all_[next++].second].push_back(&range);
    }
    if (next < needed) differs();
    for (std::size_t i = 0; i < kernels_; ++i) {
      if (!own[i].empty()) take_metrics(own[i], kernels[i]);
    }
  }

 private:
  [[noreturn]] static void differs() {
    throw no_counters{"the body's launches differ from one call to the next, or from their trace",
                      "Counting takes several calls, so make each one launch the same kernels, and "
                      "none from the device."};
  }

  [[nodiscard]] std::size_t wanted() const {
    constexpr std::size_t always_counted = 16;
    std::vector<bool> seen(kernels_ + 1);
    seen.back() = true;
    std::size_t count = 0;
    for (std::size_t i = 0; i < std::min(all_.size(), most_counted); ++i) {
      if (!seen[all_[i].second] || i < always_counted) count = i + 1;
      seen[all_[i].second] = true;
    }
    return count;
  }

  static void take_metrics(const std::vector<const std::map<std::string, double>*>& launches,
                           cupti::kernel_facts& kernel) {
    const auto counted = static_cast<double>(launches.size());
    for (const auto& first : *launches.front()) {
      metric_total total(first.first);
      for (const auto* each : launches) {
        const auto value = each->find(first.first);
        const auto time = each->find(metric::duration);
        if (value != each->end()) total.add(value->second, time != each->end() ? time->second : 1);
      }
      kernel.metrics[first.first] =
          total.is_sum() ? total.value() / counted * kernel.count : total.value();
    }
  }

  std::size_t kernels_;
  std::map<std::tuple<std::string, std::string, launch_config>, std::size_t> places_;
  /// Each one's blocks, and its place among the body's kernels; `kernels_` if it has none.
  std::vector<std::pair<double, std::size_t>> all_;
  std::size_t spare_ = 0;
  bool has_graph_ = false;
  /// Some kernel ran more often in some samples than in others.
  bool varies_ = false;
};

}  // namespace tare::detail
