#pragma once

// One benchmark that ranks variants, and so gives a row for each.

#include <tare/detail/gbench/measuring.hpp>
#include <tare/detail/output/variants.hpp>

namespace tare::detail::gbench {

/// Those that --tare_axis leaves, and the baseline. With `keep_first`, that one stays to vouch for
/// their outputs.
inline std::vector<body> chosen_variants(const std::vector<body>& all, bool keep_first,
                                         program_state& program) {
  const auto list = program.given.axes.find(variant_axis);
  std::vector<body> chosen;
  for (const body& each : all) {
    program.variant_names.insert(*each.name);
    const std::optional<coordinate>& baseline = program.given.baseline;
    if (list == program.given.axes.end() ||
        (baseline && baseline->axis == variant_axis && baseline->value == *each.name) ||
        std::count(list->second.begin(), list->second.end(), *each.name) > 0)
      chosen.push_back(each);
  }
  if (keep_first && !chosen.empty() && chosen[0].name != all[0].name)
    chosen.insert(chosen.begin(), all[0]);
  return chosen;
}

inline ranking rank_row(benchmark::State& state, const std::vector<body>& all, const options& given,
                        const operand_list& operands, unsigned file) {
  open_row* row = live_row(state);
  if (row == nullptr) return {};
  require_untimed(*row, state, "rank");
  row_call& entry = row->entry;
  if (entry.place.find(variant_axis) != nullptr)
    misuse("rank adds the axis \"%s\", which this row has already.", variant_axis);
  program_state& program = process_wide::program();
  const auto needs_first = [](const declaration& each) {
    return each.role != role::input && !each.reference;
  };
  std::vector<body> chosen = chosen_variants(
      all, std::any_of(operands.all.begin(), operands.all.end(), needs_first), program);
  if (chosen.empty() && !all.empty()) {
    entry.end(row_status::skipped, "--tare_axis names none of this row's variants.");
    return {};
  }
  std::vector<body> relays;
  relays.reserve(chosen.size());
  for (body& each : chosen) relays.push_back(relay(&each));

  const options settings = overridden(given, program.given);
  entry.device = settings.device;
  std::vector<placing> placed =
      run_race(relays, settings, file, true, probe_set(operands, settings, true).get());
  for (placing& each : placed)
    each.result = followed_up(each.result, &relays[each.given_at], settings, operands, file);
  entry.variants.resize(placed.size());
  for (std::size_t i = 0; i < placed.size(); ++i) {
    row_call& variant = entry.variants[placed[i].given_at];
    variant.name = placed[i].name;
    take_placing(variant, placed[i], i);
  }
  // Google Benchmark has room for one time, and under another `main` that is all that is shown.
  const placing& best = placed.front();
  entry.measured = best.result;
  if (!program.reporting && !best.ties()) entry.end(row_status::failed, best.reason);
  entry.label = "best: " + best.name + "; ";
  const double seconds = best.result.valid() ? best.result.median().count() : 1;
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  return ranking(placed);
}

}  // namespace tare::detail::gbench
