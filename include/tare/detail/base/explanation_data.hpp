#pragma once

#include <tare/kernel_facts.hpp>

namespace tare::detail {

struct explanation_data {
  tare::limit limit = tare::limit::unknown;
  /// Of the limit's ceiling, where it has one.
  std::optional<double> share;
  std::string sentence;
  std::vector<cupti::remark> remarks;
  std::vector<cupti::kernel_facts> kernels;
  double busy = 0;
  std::optional<double> dram_bytes;
  /// The metrics that the user has named.
  std::vector<std::string> asked;

  /// Over all kernels; empty if one of them lacks it.
  [[nodiscard]] std::optional<double> metric(const std::string& name) const;
};

/// A kernel's name without its type, outer namespaces, template arguments and parameters.
inline std::string short_name(std::string full) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = full.find(unnamed)) != std::string::npos;)
    full.erase(at, unnamed.size());
  std::string name;
  int depth = 0;
  for (const char letter : full) {
    if (depth == 0 && letter == '(') break;
    if (depth == 0 && letter != '<') name += letter;
    depth = std::max(0, depth + (letter == '<' ? 1 : 0) - (letter == '>' ? 1 : 0));
  }
  name.erase(0, name.rfind(' ') + 1);
  while (name.find("::") != name.rfind("::")) name.erase(0, name.find("::") + 2);
  constexpr std::size_t each_end = 24;  // libraries' names differ at both
  return name.size() <= 2 * each_end + 3
             ? name
             : name.replace(each_end, name.size() - 2 * each_end, "...");
}

/// One metric's value for several launches, from each one's own.
class metric_total {
 public:
  explicit metric_total(const std::string& name) : rollup_(name.substr(name.rfind('.') + 1)) {}

  [[nodiscard]] bool is_sum() const noexcept { return rollup_ == "sum"; }

  /// A rate or a share counts by the `time` for which it held.
  void add(double value, double time) noexcept {
    if (is_sum()) {
      value_ += value;
    } else if (rollup_ == "max" || rollup_ == "min") {
      if (time_ == 0 || (rollup_ == "max") == (value > value_)) value_ = value;
    } else if (time > 0) {
      value_ += (value - value_) * time / (time_ + time);
    }
    time_ += time;
  }

  [[nodiscard]] double value() const noexcept { return value_; }

 private:
  std::string rollup_;
  double value_ = 0;
  double time_ = 0;
};

inline std::optional<double> metric_of(const cupti::kernel_facts& kernel, const std::string& name) {
  const auto found = kernel.metrics.find(name);
  return found == kernel.metrics.end() ? std::nullopt : std::optional(found->second);
}

inline std::optional<double> explanation_data::metric(const std::string& name) const {
  metric_total total(name);
  for (const cupti::kernel_facts& each : kernels) {
    const std::optional<double> own = metric_of(each, name);
    if (!own) return std::nullopt;
    total.add(*own, each.time.count());
  }
  return kernels.empty() ? std::nullopt : std::optional(total.value());
}

}  // namespace tare::detail
