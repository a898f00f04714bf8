#pragma once

// For --tare_explain. It is in the user's own file, since only that is known to link CUPTI.

#include <tare/detail/explain/explain_probe.hpp>
#include <tare/detail/gbench/declarations.hpp>
#ifdef TARE_DETAIL_DEFINES_ADAPTER
#include <tare/detail/gbench/follow_ups.hpp>
#endif

namespace tare::detail::gbench {

inline result explain_row(const body& code, const options& given, const operand_list& operands,
                          unsigned file, const std::vector<std::string>& metrics) {
  explain_probe probe(metrics, given);
  const probe_set probes(operands, given, false, &probe);
  return probe.explained(run(code, given, file, probes.get()));
}

inline const bool can_explain = set_explainer(explain_row);

}  // namespace tare::detail::gbench
