#pragma once

// A row for each candidate of a ranking, or each side of a comparison.

#include <tare/detail/output/record.hpp>

namespace tare::detail {

/// `row`, one level further down.
inline void name_variant(record& row, const std::string& variant, std::size_t width = 0) {
  const std::string part = format("/%s:", variant_axis) + variant;
  if (!row.run_name.empty()) {
    row.benchmark = row.run_name;
    row.run_name.insert(std::min(row.run_name.rfind("/iterations:"), row.run_name.size()), part);
  }
  row.name += part;
  row.place.all.push_back({variant_axis, variant, false, width});
}

/// Enters the candidate that came `index`-th, from 0.
inline void take_placing(record& row, const placing& one, std::size_t index) {
  if (!one.result.valid() && !one.reason.empty()) row.end(row_status::failed, one.reason);
  row.take(one.result);
  if (!one.reason.empty()) {
    row.cannot_win = one.reason;
    return;
  }
  row.rank = index + 1;
  row.ties = one.ties();
  row.judged = one.judged;
}

}  // namespace tare::detail
