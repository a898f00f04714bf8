#pragma once

// Turns what Google Benchmark reports of a run, and what tare knows of it, into a record.

#include <tare/detail/gbench/program_state.hpp>
#include <tare/detail/gbench/versions.hpp>

namespace tare::detail::gbench {

/// For other people's reporters. It goes in the label, because their CSV reporter aborts on a
/// counter that the first row lacked.
inline std::string label_of(const result& r) {
  std::string label = headline(r) + "; " + sampling(r) + loop_text(r, "; ", "") + rates(r, "; ");
  for (const finding& seen : r.findings()) {
    if (!seen.accepted) append(label, "; %s", tare::to_string(seen.pitfall));
  }
  return label;
}

/// Removes the counter, and returns its value.
inline std::optional<double> take_counter(record& row, const char* name) {
  const auto found = row.counters.find(name);
  if (found == row.counters.end()) return std::nullopt;
  const double value = found->second;
  row.counters.erase(found);
  return value;
}

/// The records of the repetitions that a batch of aggregates is about.
inline std::vector<const row_call*> repetitions_of(const std::vector<run_report>& batch,
                                                   const program_state& program) {
  std::vector<const row_call*> found;
  for (const run_report& run : batch) {
    // The median of a constant counter is that constant.
    const auto instance = run.counters.find(instance_counter);
    if (run.aggregate_name != "median" || instance == run.counters.end()) continue;
    const auto& numbers = program.instances.at(static_cast<std::size_t>(instance->second.value));
    const std::size_t count = std::min(numbers.size(), static_cast<std::size_t>(run.repetitions));
    for (std::size_t i = numbers.size() - count; i < numbers.size(); ++i) {
      found.push_back(&program.records[numbers[i]]);
    }
  }
  return found;
}

/// A mean of the repetitions that happened to survive must not pass for a good row.
inline void join_aggregate(row_call& row, const std::vector<const row_call*>& all) {
  const bool central = row.aggregate == "mean" || row.aggregate == "median";
  for (const row_call* each : all) {
    row.culprit = row.culprit || each->culprit;
    if (each->status > row.status) {
      row.status = each->status;
      row.reason = each->reason;
    }
    if (central && each->measured) row.repeated.push_back(*each->measured);
  }
}

inline void copy_times(record& row, const run_report& run) {
  const bool percentage = row.aggregate && run.aggregate_unit == benchmark::kPercentage;
  row.quantity = percentage ? quantity::share : quantity::time;
  if (run.report_big_o) row.quantity = quantity::fit;
  if (run.report_rms) row.quantity = quantity::fit_error;
  const bool as_summed = row.quantity == quantity::share;
  row.real_time = as_summed ? run.real_accumulated_time : run.GetAdjustedRealTime();
  row.cpu_time = as_summed ? run.cpu_accumulated_time : run.GetAdjustedCPUTime();
  row.time_unit = benchmark::GetTimeUnitString(run.time_unit);
  row.units_a_second = benchmark::GetTimeUnitMultiplier(run.time_unit);
  row.complexity = run.complexity > benchmark::oNLogN
                       ? "f(N)"
                       : name_of(run.complexity, {"", "(1)", "N", "N^2", "N^3", "lgN", "NlgN"});
}

/// All that Google Benchmark itself knows of a run, under this full name.
inline void copy_run(record& row, const run_report& run, benchmark::BenchmarkName name) {
  row.run_name = name.str();
  name.iterations.clear();
  if (name.time_type == "manual_time") name.time_type.clear();
  row.name = name.str();
  row.label = run.report_label;
  row.family_index = run.family_index;
  row.instance_index = run.per_family_instance_index;
  row.repetitions = run.repetitions;
  row.repetition_index = run.repetition_index;
  row.threads = run.threads;
  row.iterations = static_cast<std::int64_t>(run.iterations);
  if (run.run_type == run_report::RT_Aggregate) row.aggregate = run.aggregate_name;
  for (const auto& [key, counter] : run.counters) row.counters[key] = counter.value;
  copy_times(row, run);
}

inline coordinates place_of(const benchmark::BenchmarkName& name, const program_state& program) {
  const auto registered = program.places.find(name.function_name);
  coordinates place =
      registered != program.places.end() ? registered->second : coordinates(name.function_name);
  for (coordinate& each : place.all) {
    const auto width = program.widths.find({place.family, each.axis});
    if (width != program.widths.end()) each.width = width->second;
  }
  if (!name.args.empty()) place.add_parts(name.args);
  return place;
}

inline row_call record_of(const run_report& run, const std::vector<const row_call*>& repetitions,
                          const program_state& program) {
  row_call row;
  benchmark::BenchmarkName name = run.run_name;
  if (program.given.devices)
    (name.args += name.args.empty() ? "" : "/") += device_part(program.given);
  copy_run(row, run, name);
  row.place = place_of(name, program);
  row.quiet_counters = program.quiet_counters;
  std::optional<double> number = take_counter(row, record_counter);
  row.timed_by_tare = take_counter(row, instance_counter).has_value();

  const stop_report stop = stop_of(run);
  if (starts_with(stop.message, record_message)) {
    number = std::atof(stop.message.c_str() + std::string_view(record_message).size());
  } else if (starts_with(stop.message, skip_message)) {
    row.end(row_status::skipped, stop.message.substr(std::string_view(skip_message).size()));
  } else if (stop.stopped) {
    row.end(stop.error ? row_status::failed : row_status::skipped, stop.message);
  }
  if (row.aggregate) {
    if (row.timed_by_tare) join_aggregate(row, repetitions);
  } else if (number) {
    const row_call& call = program.records.at(static_cast<std::size_t>(*number));
    row.end(call.status, call.reason);
    row.measured = call.measured;
    row.device = call.device;
    row.culprit = call.culprit;
    row.variants = call.variants;
  }
  if (program.given.devices) row.device = program.given.device;

  // The CPU time that Google Benchmark took is that of an empty loop.
  const bool fitted =
      (run.report_big_o || run.report_rms) && run.run_name.time_type == "manual_time";
  if (row.timed_by_tare || fitted) row.cpu_time = row.real_time;
  row.clear_unless_ok();
  return row;
}

}  // namespace tare::detail::gbench
