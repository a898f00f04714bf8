#pragma once

// What a `tare::report` holds, and the way to its sinks.

#include <filesystem>
#include <ostream>
#include <tare/detail/output/fields.hpp>
#include <tare/detail/output/record.hpp>

namespace tare::detail {

struct report_rows {
  std::vector<record> all;
  std::set<std::string> names;
  /// Of the first row that has a time.
  std::optional<int> device;
  fields machine;
};

TARE_DETAIL_ENTRY void add_rows(report_rows& to, const std::vector<record>& rows);
TARE_DETAIL_ENTRY void save_rows(const report_rows& rows, const std::filesystem::path& path);
TARE_DETAIL_ENTRY std::string rows_as_markdown(const report_rows& rows);

}  // namespace tare::detail

#ifdef TARE_DETAIL_DEFINES_ENTRIES
#include <tare/detail/cuda/machine_fields.hpp>
#include <tare/detail/output/csv.hpp>
#include <tare/detail/output/file.hpp>
#include <tare/detail/output/json.hpp>
#include <tare/detail/output/markdown.hpp>

namespace tare::detail {

TARE_DETAIL_ENTRY void add_rows(report_rows& to, const std::vector<record>& rows) {
  for (const record& row : rows) {
    if (to.names.count(row.name) != 0)
      misuse("report::add: there is a row \"%s\" already.", row.name.c_str());
  }
  for (const record& row : rows) {
    to.names.insert(row.name);
    record& added = to.all.emplace_back(row);
    added.family_index = static_cast<std::int64_t>(to.all.size()) - 1;
    if (row.status != row_status::ok) continue;
    const int device = result_access::data(*row.measured).device;
    // Now, since a later fault could leave the card unable to answer.
    if (!to.device) add_machine(to.machine, to.device.emplace(device));
    if (device != to.device) added.device = device;
  }
}

inline void write_rows(const report_rows& rows, sink&& out) {
  run_header header{rows.machine};
  if (!rows.device) add_versions(header.context);
  add_date(header.context);
  out.begin(header);
  run_summary whole;
  whole.outcome = "complete";
  for (const record& row : rows.all) {
    out.row(row);
    ++whole.of(row.status);
  }
  out.end(whole);
}

TARE_DETAIL_ENTRY std::string rows_as_markdown(const report_rows& rows) {
  return markdown_of(rows.all);
}

TARE_DETAIL_ENTRY void save_rows(const report_rows& rows, const std::filesystem::path& path) {
  std::ostringstream text;
  const std::string kind = path.extension().string();
  if (kind == ".json") {
    write_rows(rows, json_sink(text, false));
  } else if (kind == ".csv") {
    write_rows(rows, csv_sink(text));
  } else if (kind == ".md") {
    text << rows_as_markdown(rows);
  } else {
    misuse("report::save: \"%s\" must end in .json, .csv or .md.", path.string().c_str());
  }
  replace_file(path, text.str());
}

}  // namespace tare::detail
#endif
