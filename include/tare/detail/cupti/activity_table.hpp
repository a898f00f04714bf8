#pragma once

#include <map>
#include <tare/activity.hpp>
#include <tare/detail/analysis/statistics.hpp>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace tare::detail {

/// One kernel, copy or memset on the trace's clock.
struct trace_record {
  std::string name;
  cupti::activity_kind kind = cupti::activity_kind::kernel;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

inline std::string demangled(const std::string& name) {
#if __has_include(<cxxabi.h>)
  // Only real symbols: an extern "C" kernel called "f" would come back as "float".
  if (name.rfind("_Z", 0) != 0) return name;
  if (char* readable = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
    std::string text = readable;
    std::free(readable);
    return text;
  }
#endif
  return name;
}

/// Sums the records of each iteration by name.
class activity_table {
 public:
  /// `unit` is the seconds that one step of the records' timestamps stands for.
  explicit activity_table(double unit = 1e-9) : unit_(unit) {}

  /// Adds one call's records, and returns the seconds from their first start to their last end.
  double add(std::vector<trace_record> records, const std::string& phase, std::int64_t iteration) {
    if (records.empty()) return 0;
    std::sort(records.begin(), records.end(),
              [](const trace_record& a, const trace_record& b) { return a.start < b.start; });
    std::uint64_t busy_until = records.front().start;
    for (const trace_record& record : records) {
      const auto [place, is_new] = index_.try_emplace({phase, record.name}, entries_.size());
      if (is_new) entries_.push_back({{demangled(record.name), record.kind, phase}, {}});
      totals& sum = entries_[place->second].by_iteration[static_cast<std::size_t>(iteration)];
      sum.count += 1;
      sum.time += seconds(record.start, record.end);
      sum.gap += seconds(std::min(busy_until, record.start), record.start);
      busy_until = std::max(busy_until, record.end);
    }
    return seconds(records.front().start, busy_until);
  }

  /// In the order first seen, over the `iterations` that became samples, each of `calls` calls.
  [[nodiscard]] std::vector<cupti::activity> rows(const std::vector<std::size_t>& iterations,
                                                  double calls) const {
    std::vector<cupti::activity> all;
    for (const entry& each : entries_) {
      std::map<double, std::vector<totals>> by_count;
      for (const std::size_t iteration : iterations) {
        const auto found = each.by_iteration.find(iteration);
        if (found != each.by_iteration.end())
          by_count[found->second.count].push_back(found->second);
      }
      // Samples in which it ran equally often give a median, which counts by their share of all.
      const auto per_call = [&](double totals::*field) {
        double sum = 0;
        for (const auto& group : by_count) {
          std::vector<double> values;
          values.reserve(group.second.size());
          for (const totals& sample : group.second) values.push_back(sample.*field);
          const double share =
              static_cast<double>(values.size()) / static_cast<double>(iterations.size());
          sum += share * distribution(values).median();
        }
        return sum / calls;
      };
      cupti::activity row = each.row;
      row.count = per_call(&totals::count);
      row.time = duration(per_call(&totals::time));
      row.gap = duration(per_call(&totals::gap));
      if (row.count > 0) all.push_back(std::move(row));
    }
    return all;
  }

 private:
  struct totals {
    double count = 0;
    double time = 0;
    double gap = 0;
  };

  struct entry {
    cupti::activity row;
    std::map<std::size_t, totals> by_iteration;
  };

  [[nodiscard]] double seconds(std::uint64_t from, std::uint64_t to) const noexcept {
    return static_cast<double>(to - from) * unit_;
  }

  double unit_;
  std::map<std::pair<std::string, std::string>, std::size_t> index_;
  std::vector<entry> entries_;
};

}  // namespace tare::detail
