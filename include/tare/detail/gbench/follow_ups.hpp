#pragma once

// --tare_explain and --tare_energy. They come after a row's own timing, and leave that as it is.

#include <tare/detail/energy/energy_run.hpp>
#include <tare/detail/gbench/program_state.hpp>

namespace tare::detail::gbench {

TARE_DETAIL_ENTRY bool set_explainer(explainer explain) noexcept {
  process_wide::program().explain = explain;
  return true;
}

/// Throws if the flags ask for what this program can't do.
inline void require_follow_ups(const program_state& program) {
  if (!program.given.explain || program.explain != nullptr) return;
  misuse(
      "--tare_explain and --tare_metrics need CUPTI. Link this program with tare::cupti, or build "
      "it with -DTARE_HAS_CUPTI -lcupti.");
}

/// Throws for a wrong metric, or a card without an energy counter, before any row has run.
inline void try_follow_ups(const program_state& program) {
  if (program.given.energy) require_energy_counter(nvml(current_device()));
  if (!program.given.explain) return;
  const body nothing{nullptr, [](void*, cudaStream_t, kept_values&) {}};
  options brief{mode::hot};
  brief.samples = 1;
  program.explain(nothing, brief, {}, 0, program.given.metrics);
}

/// Runs `further`, and gives the row its findings of one `kind`. If it fails, or there is a
/// `reason` not to run it, the row keeps its time and says why it lacks `what`.
inline result follow_up(result_data& row, const char* what, const char* reason, pitfall kind,
                        function_ref<result()> further) {
  result made;
  std::string lack = reason != nullptr
                         ? format("%s.", reason)
                         : failure_of([&] { made = further(); }, [] { return false; });
  for (const finding& seen : made.findings()) {
    const auto same = [&](const finding& known) { return known.evidence == seen.evidence; };
    if (seen.pitfall == pitfall::leak || &seen == result_access::fatal_finding(made))
      lack = finding_text(seen);
    if (seen.pitfall == kind && std::none_of(row.findings.begin(), row.findings.end(), same))
      row.findings.push_back(seen);
  }
  if (lack.empty()) return made;
  row.add_finding(pitfall::degraded, format("this row has no %s: %s", what, lack.c_str()),
                  "Its time is not affected.");
  return {};
}

/// `timed`, with whatever the flags ask for besides. `code` is null if it can't be called again.
inline result followed_up(const result& timed, const body* code, const options& given,
                          const operand_list& operands, unsigned file) {
  const program_state& program = process_wide::program();
  const flags& asked = program.given;
  if (!(asked.explain || asked.energy) || asked.dry_run || !timed.valid()) return timed;
  const std::shared_ptr<result_data> row = result_access::copy(timed);
  const char* reason = timed.has(pitfall::leak) ? "more calls could fill the card" : nullptr;
  if (code == nullptr) reason = "time_iteration and measure_with can't call the body again";
  if (asked.explain) {
    const result further = follow_up(*row, "explanation", reason, pitfall::degraded, [&] {
      return program.explain(*code, given, operands, file, asked.metrics);
    });
    row->explanation = result_access::data(further).explanation;
  }
  if (asked.energy) {
    const result further = follow_up(*row, "energy", reason, pitfall::light_load,
                                     [&] { return run_energy(*code, given, operands, file); });
    row->energy = result_access::data(further).energy;
  }
  return result(row);
}

}  // namespace tare::detail::gbench
