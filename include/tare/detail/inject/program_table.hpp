#pragma once

// A program's records, summed up in memory that doesn't grow with their number.

#include <tare/detail/base/portable_random.hpp>
#include <tare/detail/explain/activity_table.hpp>
#include <tare/detail/inject/busy_time.hpp>
#include <tare/detail/inject/ranges.hpp>
#include <tare/detail/output/fields.hpp>

namespace tare::detail {

/// The count and sum of all the times, and a fair sample of them.
class sampled_times {
 public:
  void add(double seconds) {
    constexpr std::size_t most = 1024;
    ++count_;
    total_ += seconds;
    if (samples_.size() < most) return samples_.push_back(seconds);
    if (const std::size_t place = random_.below(count_); place < most) samples_[place] = seconds;
  }

  [[nodiscard]] fields described(std::string_view name) const {
    const distribution times(samples_);
    const auto [low, high] = times.median_interval();
    fields all;
    all.text("name", name);
    all.number("count", count_);
    all.number("total", total_);
    all.number("median", times.median());
    all.number("low", low);
    all.number("high", high);
    all.number("spread", times.interquartile_range());
    return all;
  }

 private:
  std::size_t count_ = 0;
  double total_ = 0;
  std::vector<double> samples_;
  portable_random random_;
};

/// With -rdc, nvcc calls a static kernel __nv_static_LENGTH_FILE_SYMBOL, and FILE has a digest of
/// the path, on which two checkouts differ.
inline std::string symbol_in(const std::string& name) {
  constexpr std::string_view prefix = "__nv_static_";
  if (name.rfind(prefix, 0) != 0) return name;
  char* end = nullptr;
  const std::size_t length = std::strtoul(name.c_str() + prefix.size(), &end, 10);
  const std::string_view rest = end;
  return length + 2 < rest.size() ? end + length + 2 : name;
}

class program_table {
 public:
  void add(const trace_record& record, range_name range) {
    constexpr std::size_t most_by_range = 4096;
    entry& row = rows_[record.name];
    row.is_kernel = record.kind == cupti::activity_kind::kernel;
    if (range != nullptr && row.by_range.count(range) == 0 && ++by_range_ > most_by_range)
      range = open_ranges::only().others();
    row.all.add(seconds(record.end - record.start));
    row.by_range[range].add(seconds(record.end - record.start));
    devices_[record.device].add(record.start, record.end);
    if (row.is_kernel && !record.from_graph) ++launches_;
  }

  /// The kernels that weren't in a graph.
  [[nodiscard]] std::uint64_t launches() const noexcept { return launches_; }

  /// `cards` describes each device, by its ordinal.
  void describe(fields& into, const std::vector<fields>& cards) {
    std::vector<std::string> rows;
    for (const auto& [name, each] : rows_) {
      std::vector<fields> ranges;
      ranges.reserve(each.by_range.size());
      for (const auto& [range, times] : each.by_range)
        ranges.push_back(times.described(range != nullptr ? *range : ""));
      fields row = each.all.described(demangled(symbol_in(name)));
      row.boolean("is_kernel", each.is_kernel);
      row.objects("ranges", ranges);
      rows.push_back(row.json());
    }
    into.list("work", rows);
    std::vector<fields> devices;
    for (auto& [ordinal, time] : devices_) {
      fields& device = devices.emplace_back();
      device.number("busy", seconds(time.busy()));
      device.number("span", seconds(time.span()));
      if (ordinal < cards.size()) device.object("card", cards[ordinal]);
    }
    into.objects("devices", devices);
  }

 private:
  struct entry {
    bool is_kernel = false;
    sampled_times all;
    std::map<range_name, sampled_times> by_range;
  };

  static double seconds(std::uint64_t nanoseconds) noexcept {
    return static_cast<double>(nanoseconds) * 1e-9;
  }

  std::unordered_map<std::string, entry> rows_;
  std::map<std::uint32_t, busy_time> devices_;
  std::size_t by_range_ = 0;
  std::uint64_t launches_ = 0;
};

}  // namespace tare::detail
