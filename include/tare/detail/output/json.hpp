#pragma once

#include <ostream>
#include <tare/detail/output/record_fields.hpp>
#include <tare/detail/output/sink.hpp>

namespace tare::detail {

class json_sink final : public sink {
 public:
  /// Where the stream `can_rewind`, it holds a whole document after every checkpoint.
  json_sink(std::ostream& out, bool can_rewind) : out_(out), can_rewind_(can_rewind) {}

  void begin(const run_header& header) override {
    fields context = header.context;
    for (const auto& [key, value] : header.notes) context.text(context.free_key(key), value);
    out_ << "{\n  \"context\": " << context.json("    ") << ",\n  \"benchmarks\": [";
  }

  void row(const record& row) override {
    fields all = fields_of(row);
    add_counters(all, row);
    out_ << (first_ ? "\n    " : ",\n    ") << all.json("      ");
    first_ = false;
  }

  void checkpoint(const run_summary& so_far) override {
    if (!can_rewind_) return;
    const auto rows_end = out_.tellp();
    end(so_far);
    out_.flush().seekp(rows_end);
  }

  void end(const run_summary& whole) override {
    fields summary;
    summary.text("outcome", whole.outcome);
    if (!whole.culprit.empty()) summary.text("culprit", whole.culprit);
    summary.number("ok", whole.ok);
    summary.number("failed", whole.failed);
    summary.number("skipped", whole.skipped);
    summary.number("not_run", whole.not_run);
    std::string tail = "\n  ],\n  \"tare_summary\": " + summary.json() + "\n}";
    longest_tail_ = std::max(longest_tail_, tail.size());
    tail.resize(longest_tail_, ' ');  // covers what is left of an earlier one
    out_ << tail << '\n';
  }

 private:
  std::ostream& out_;
  bool can_rewind_;
  bool first_ = true;
  std::size_t longest_tail_ = 0;
};

}  // namespace tare::detail
