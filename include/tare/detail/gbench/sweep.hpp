#pragma once

// A sweep is one registration for each of its rows.

#include <tare/detail/gbench/registry.hpp>

namespace tare::detail::gbench {

inline std::size_t row_count(const std::string& name, const std::vector<axis_group>& groups) {
  double count = 1;
  for (const axis_group& each : groups) count *= static_cast<double>(each[0].values.size());
  if (count > most_rows)
    misuse("the sweep %s would have %.0f rows. The limit is %zu.", name.c_str(), count, most_rows);
  return static_cast<std::size_t>(count);
}

/// The last axis changes fastest. A row that comes twice runs once.
inline void register_rows(sweep_plan& plan, const std::vector<axis_group>& groups) {
  const std::size_t count = row_count(plan.name, groups);
  std::set<std::string> names;
  for (std::size_t row = 0; row < count; ++row) {
    coordinates place(plan.name);
    std::vector<axis_value> values;
    std::size_t period = count;
    for (const axis_group& group : groups) {
      period /= group[0].values.size();
      for (const axis& each : group) {
        values.push_back(each.values[row / period % each.values.size()]);
        place.all.push_back({each.name, values.back().text, each.holds != axis::kind::word});
      }
    }
    const auto function = [&plan, values](benchmark::State& state) {
      plan.function(state, values.data());
    };
    if (names.insert(place.name()).second)
      plan.rows.push_back(register_family(place.name(), function, place));
  }
}

TARE_DETAIL_ENTRY void add_sweep(sweep_plan plan) {
  std::set<std::string> names;
  for (const axis_group& group : plan.groups) {
    for (const axis& each : group) {
      if (!names.insert(each.name).second)
        misuse("the sweep %s has two axes called %s.", plan.name.c_str(), each.name.c_str());
    }
  }
  row_count(plan.name, plan.groups);
  sweep_plan& kept = process_wide::program().sweeps.emplace_back(std::move(plan));
  register_rows(kept, kept.groups);
}

TARE_DETAIL_ENTRY bool defer_errors(function_ref<void()> code) noexcept {
  try {
    code();
  } catch (const std::exception& thrown) {
    const std::string what = thrown.what();
    process_wide::program().early_error = what;
    register_family("tare", [what](benchmark::State&) { throw error(what); });
  }
  return true;
}

}  // namespace tare::detail::gbench
