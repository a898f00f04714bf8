#include "summary.hpp"

#include <algorithm>
#include <tare/detail/base/text.hpp>
#include <vector>

namespace suites {
namespace {

using tare::detail::append;
using tare::detail::rate_text;
using tare::detail::time_text;

std::string gains_text(const char* what, const std::map<std::string, double>& gains) {
  if (gains.empty()) return {};
  const auto count =
      std::count_if(gains.begin(), gains.end(), [](auto& each) { return each.second > 1; });
  const auto most = std::max_element(gains.begin(), gains.end(),
                                     [](auto& a, auto& b) { return a.second < b.second; });
  std::string text;
  append(text, "%s is faster for %td of %zu rows.\n", what, count, gains.size());
  if (count > 0) text += "  At best " + gain_text(most->second) + ": " + most->first + '\n';
  return text;
}

}  // namespace

summary& the_summary() {
  static summary only;
  return only;
}

std::string gain_text(double gain) { return tare::detail::format("%.2f times as fast", gain); }

void summary::copied(route way, std::uint64_t bytes, const tare::result& r) {
  // The largest counts, since a smaller one may end in L2.
  if (r.valid())
    copies_[way].offer({static_cast<double>(bytes), *r.bytes_per_second(),
                        r.share_of_peak_bandwidth().value_or(0)});
}

void summary::launched(bool from_graph, int kernels, const tare::result& r) {
  if (r.valid()) launches_[from_graph].offer({1.0 * kernels, r.median().count() / kernels});
}

void summary::multiplied(const std::string& name, type of, const tare::result& r,
                         double sustained) {
  if (!r.valid()) return;
  if (replays_.count(name) > 0) {
    replays_[name].seconds = r.median().count();
    return;
  }
  // A row with both rates comes before any without.
  gemms_[of].offer(
      {*r.flops_per_second() * (sustained > 0 ? 1e3 : 1), *r.flops_per_second(), sustained});
}

std::string summary::replay_text() const {
  std::vector<std::pair<double, std::string>> parts;
  double total = 0;
  std::uint64_t calls = 0;
  std::uint64_t missing = 0;
  bool counted = true;
  for (const auto& [name, each] : replays_) {
    const std::uint64_t count = std::max<std::uint64_t>(each.calls, 1);
    counted = counted && each.calls > 0;
    (each.seconds ? calls : missing) += count;
    if (!each.seconds) continue;
    total += parts
                 .emplace_back(*each.seconds * static_cast<double>(count),
                               std::to_string(count) + " × " + name.substr(name.find('/') + 1))
                 .first;
  }
  if (parts.empty()) return {};
  std::string text =
      "The program's " + std::to_string(calls) + " GEMMs take " + time_text(total).c_str() +
      (counted ? "." : ", at one call each where there is no count.") +
      (missing > 0 ? " Not in that: " + std::to_string(missing) + " that were not timed.\n" : "\n");
  std::sort(parts.rbegin(), parts.rend());
  parts.resize(std::min<std::size_t>(parts.size(), 5));
  for (const auto& [seconds, name] : parts)
    append(text, "  %3.0f%%  %s\n", 100 * seconds / total, name.c_str());
  return text;
}

std::string summary::text() const {
  std::string text = replay_text();
  for (const auto& [way, copy] : copies_) {
    constexpr std::array names{"Upload", "Download", "Device memory"};
    append(text, "%s: %s", names.at(static_cast<std::size_t>(way)),
           rate_text(copy.value, "B/s").c_str());
    if (way == route::d2d && copy.beside > 0)
      append(text, ", %.0f%% of its peak", 100 * copy.beside);
    text += way == copies_.rbegin()->first ? ".\n" : ". ";
  }
  for (const auto& [of, gemm] : gemms_) {
    append(text, "GEMM in %s: %s", to_string(of), rate_text(gemm.value, "FLOP/s").c_str());
    text += gemm.beside > 0 ? std::string(" in a burst, ") +
                                  rate_text(gemm.beside, "FLOP/s").c_str() + " sustained.\n"
                            : " at best.\n";
  }
  for (const auto& [from_graph, launch] : launches_) {
    append(text, "A launch %s: %s.%c", from_graph ? "in a graph" : "on a stream",
           time_text(launch.value).c_str(), from_graph == launches_.rbegin()->first ? '\n' : ' ');
  }
  text += gains_text("Another cuBLASLt algorithm", tuned_) + gains_text("A larger FFT", padded_);
  return text.empty() ? text : text + '\n';
}

}  // namespace suites
