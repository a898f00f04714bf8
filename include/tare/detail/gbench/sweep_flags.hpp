#pragma once

// Applies --tare_axis and --tare_baseline to the sweeps of a program.

#include <tare/detail/gbench/sweep.hpp>

namespace tare::detail::gbench {

/// For each axis of any sweep, its values; with `only_words`, none for an axis of numbers.
using known_axes = std::map<std::string, std::set<std::string>>;

inline void note_axes(known_axes& known, const std::vector<axis_group>& groups, bool only_words) {
  for (const axis_group& group : groups) {
    for (const axis& each : group) {
      std::set<std::string>& values = known[each.name];
      if (only_words && each.holds != axis::kind::word) continue;
      for (const axis_value& value : each.values) values.insert(value.text);
    }
  }
}

/// The names of variants are known only once rows have ranked them. Until then, any will do.
inline void require_known(const char* flag_name, const std::string& axis_name,
                          const std::vector<std::string>& values, const known_axes& known,
                          bool rows_have_run) {
  if (axis_name == variant_axis && !rows_have_run) return;
  const auto found = known.find(axis_name);
  if (found == known.end()) {
    std::set<std::string> names;
    for (const auto& each : known) names.insert(each.first);
    misuse(
        "%s: there is no axis \"%s\". The axes are: %s. Axes come from sweeps; tare::gbench::rank "
        "adds variant, and --tare_devices adds device.",
        flag_name, axis_name.c_str(), listed(names).c_str());
  }
  for (const std::string& value : values) {
    if (found->second.empty() || found->second.count(value) != 0) continue;
    misuse("%s: the axis %s has no value \"%s\". It has: %s.", flag_name, axis_name.c_str(),
           value.c_str(), listed(found->second).c_str());
  }
}

inline void require_known_axes(const program_state& program, bool rows_have_run) {
  known_axes coded;
  known_axes swept;
  for (const sweep_plan& plan : program.sweeps) {
    note_axes(coded, plan.groups, true);
    std::vector<axis_group> groups;
    groups.reserve(plan.groups.size());
    for (const axis_group& each : plan.groups) groups.push_back(replaced(each, program.given.axes));
    note_axes(swept, groups, false);
  }
  for (const std::string& name : program.variant_names) {
    coded[variant_axis].insert(name);
    swept[variant_axis].insert(name);
  }
  if (const auto& devices = program.given.devices) {
    std::set<std::string>& values = swept[device_axis];
    for (const int device : *devices) values.insert(std::to_string(device));
  }
  for (const auto& [name, values] : program.given.axes)
    require_known("--tare_axis", name, values, coded, rows_have_run);
  if (const auto& baseline = program.given.baseline)
    require_known("--tare_baseline", baseline->axis, {baseline->value}, swept, rows_have_run);
}

/// So that the baseline's rows run before those that are held against them.
inline bool move_to_front(axis_group& group, const coordinate& baseline) {
  for (const axis& each : group) {
    const axis_value* found = each.name == baseline.axis ? each.find(baseline.value) : nullptr;
    if (found == nullptr) continue;
    if (group.size() > 1) {
      misuse(
          "--tare_baseline: %s moves together with another axis, so no two rows differ in it "
          "alone.",
          each.name.c_str());
    }
    const auto place = group[0].values.begin() + (found - each.values.data());
    std::rotate(group[0].values.begin(), place, place + 1);
    return place != group[0].values.begin();
  }
  return false;
}

inline void apply_sweep_flags(program_state& program) {
  if (!program.early_error.empty()) throw error(program.early_error);
  require_known_axes(program, false);
  for (sweep_plan& plan : program.sweeps) {
    std::vector<axis_group> groups;
    bool changed = false;
    for (const axis_group& coded : plan.groups) {
      groups.push_back(replaced(coded, program.given.axes));
      for (const axis& each : coded) changed = changed || program.given.axes.count(each.name) != 0;
      if (program.given.baseline)
        changed = move_to_front(groups.back(), *program.given.baseline) || changed;
    }
    if (!changed) continue;
    for (registration* row : std::exchange(plan.rows, {})) disable(*row);
    register_rows(plan, groups);
  }
}

}  // namespace tare::detail::gbench
