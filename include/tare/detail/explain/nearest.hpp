#pragma once

#include <tare/detail/base/text.hpp>

namespace tare::detail {

/// The letters that must be changed, added or taken out. `name` may go on past the end of `typed`
/// at a quarter of that cost.
inline double edit_distance(std::string_view typed, std::string_view name) {
  std::vector<double> row(typed.size() + 1);
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = static_cast<double>(i);
  for (const char letter : name) {
    double diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const double changed = diagonal + (typed[i - 1] == letter ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({changed, row[i - 1] + 1, row[i] + (i == typed.size() ? 0.25 : 1)});
    }
  }
  return row.back();
}

/// Up to `count` of `names`, the nearest first.
inline std::vector<std::string> nearest(std::string_view typed,
                                        const std::vector<std::string>& names, std::size_t count) {
  std::vector<std::pair<double, std::string>> all;
  all.reserve(names.size());
  for (const std::string& name : names) all.emplace_back(edit_distance(typed, name), name);
  std::sort(all.begin(), all.end());
  std::vector<std::string> chosen(std::min(count, all.size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = all[i].second;
  return chosen;
}

}  // namespace tare::detail
