#pragma once

// The keys of a row, as docs/result-format.md lists them.

#include <benchmark/benchmark.h>

#include <array>
#include <optional>
#include <string>
#include <tare/detail/gbench/fields.hpp>
#include <tare/detail/gbench/report.hpp>
#include <vector>

namespace tare::detail::gbench {

inline constexpr std::array rate_keys{"bytes_per_second", "flops_per_second", "items_per_second"};

TARE_DETAIL_COLD inline void add_method(fields& out, const std::string& prefix, const method& how) {
  out.text(prefix + "mode", tare::to_string(how.mode));
  out.text(prefix + "load", tare::to_string(how.load));
  out.text(prefix + "timer", tare::to_string(how.timer));
}

TARE_DETAIL_COLD inline void add_figures(fields& out, const std::string& prefix, const result& r) {
  out.number(prefix + "median", r.median().count());
  out.number(prefix + "low", r.interval().low.count());
  out.number(prefix + "high", r.interval().high.count());
  out.number(prefix + "spread", r.spread().count());
  out.number(prefix + "samples", r.samples().size());
  out.number(prefix + "sm_clock", r.sm_clock());
  add_method(out, prefix, r.method());
  out.boolean(prefix + "gated", r.method().gated);
  out.number(prefix + "calls_per_sample", r.method().calls_per_sample);
  out.text(prefix + "stop_reason", tare::to_string(r.stop_reason()));
  out.number(prefix + "gross", r.gross().count());
  out.number(prefix + "enqueue", r.enqueue_time().count());
  out.number(prefix + "first_call", r.first_call().count());
}

TARE_DETAIL_COLD inline void add_phases(fields& out, const result& r) {
  std::vector<std::string> phases;
  std::vector<std::string> warm_up_phases;
  for (const result& phase : r.phases()) {
    fields entry;
    entry.text("name", phase.name());
    if (!phase.valid()) {
      entry.number("first_call", phase.first_call().count());
      warm_up_phases.push_back(entry.json());
      continue;
    }
    add_figures(entry, "", phase);
    const std::array rates{phase.bytes_per_second(), phase.flops_per_second(),
                           phase.items_per_second()};
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (rates[i]) entry.number(rate_keys[i], *rates[i]);
    }
    phases.push_back(entry.json());
  }
  out.list("tare_phases", phases);
  if (!warm_up_phases.empty()) out.list("tare_warm_up_phases", warm_up_phases);
}

TARE_DETAIL_COLD inline void add_findings(fields& out, const row_report& row) {
  std::vector<std::string> findings;
  for (const finding& seen : row.findings()) {
    fields entry;
    entry.text("pitfall", tare::to_string(seen.pitfall));
    entry.text("phase", seen.phase);
    entry.text("evidence", seen.evidence);
    entry.text("remedy", seen.remedy);
    findings.push_back(entry.json());
  }
  out.list("tare_findings", findings);
}

inline const char* complexity_text(benchmark::BigO order) noexcept {
  constexpr std::array names{"", "(1)", "N", "N^2", "N^3", "lgN", "NlgN"};
  const auto index = static_cast<std::size_t>(order);
  return index < names.size() ? names[index] : "f(N)";
}

TARE_DETAIL_COLD inline void add_times(fields& out, const row_report& row) {
  const run_report& run = row.run;
  if (run.report_rms) return out.number("rms", run.GetAdjustedCPUTime());
  if (run.report_big_o) {
    out.number("cpu_coefficient", run.GetAdjustedCPUTime());
    out.number("real_coefficient", run.GetAdjustedRealTime());
    out.text("big_o", complexity_text(run.complexity));
  } else {
    out.number("iterations", run.iterations);
    out.number("real_time", row.is_share() ? run.real_accumulated_time : run.GetAdjustedRealTime());
    out.number("cpu_time", row.is_share() ? run.cpu_accumulated_time : run.GetAdjustedCPUTime());
  }
  out.text("time_unit", benchmark::GetTimeUnitString(run.time_unit));
}

TARE_DETAIL_COLD inline void add_stock_keys(fields& out, const row_report& row) {
  const run_report& run = row.run;
  out.text("name", run.benchmark_name());
  out.number("family_index", run.family_index);
  out.number("per_family_instance_index", run.per_family_instance_index);
  out.text("run_name", run.run_name.str());
  out.text("run_type", row.aggregate() ? "aggregate" : "iteration");
  out.number("repetitions", run.repetitions);
  if (!row.aggregate()) out.number("repetition_index", run.repetition_index);
  out.number("threads", run.threads);
  if (row.aggregate()) {
    out.text("aggregate_name", run.aggregate_name);
    out.text("aggregate_unit", row.is_share() ? "percentage" : "time");
  }
  if (row.status != status::ok) {
    const bool failed = row.status == status::failed;
    out.boolean(failed ? "error_occurred" : "skipped", true);
    out.text(failed ? "error_message" : "skip_message", row.reason);
  }
  add_times(out, row);
  for (const char* key : rate_keys) {
    const auto rate = run.counters.find(key);
    if (rate != run.counters.end()) out.number(key, rate->second.value);
  }
  if (!run.report_label.empty()) out.text("label", run.report_label);
}

/// All but the user's counters.
TARE_DETAIL_COLD inline fields fields_of(const row_report& row) {
  fields out;
  add_stock_keys(out, row);
  out.text("tare_name", row.name);
  out.text("tare_status", to_string(row.status));
  if (row.status != status::ok) out.text("tare_reason", row.reason);
  if (row.device) out.number("tare_device", *row.device);
  if (row.measured && row.status == status::ok) {
    add_figures(out, "tare_", *row.measured);
    add_phases(out, *row.measured);
  } else if (!row.repetitions.empty()) {
    add_method(out, "tare_", row.repetitions.front().method());
  }
  if (row.measured || !row.repetitions.empty()) add_findings(out, row);
  return out;
}

inline bool is_rate(const std::string& key) noexcept {
  return std::find(rate_keys.begin(), rate_keys.end(), key) != rate_keys.end();
}

/// A counter may not pose as a key that this row happens to lack, either.
TARE_DETAIL_COLD inline void add_counters(fields& out, const row_report& row) {
  constexpr std::array optional_keys{
      "label",          "error_occurred", "error_message",    "skipped", "skip_message",
      "aggregate_name", "aggregate_unit", "repetition_index", "big_o",   "rms"};
  for (const auto& [key, counter] : row.run.counters) {
    if (is_rate(key)) continue;
    const bool reserved =
        starts_with(key, "tare_") ||
        std::find(optional_keys.begin(), optional_keys.end(), key) != optional_keys.end();
    out.number(out.free_key(reserved ? "user_" + key : key), counter.value);
  }
}

}  // namespace tare::detail::gbench
