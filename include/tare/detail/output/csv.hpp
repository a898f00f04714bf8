#pragma once

#include <ostream>
#include <tare/detail/output/record_fields.hpp>
#include <tare/detail/output/sink.hpp>

namespace tare::detail {

/// The columns are fixed, so that each row can be written as soon as it is known.
class csv_sink final : public sink {
 public:
  explicit csv_sink(std::ostream& out) : out_(out) {}

  void begin(const run_header& header) override {
    for (const char* column : row_columns) out_ << column << ',';
    out_ << "counters";
    for (const char* column : context_columns) out_ << ',' << column;
    for (const char* column : last_columns) out_ << ',' << column;
    out_ << '\n';
    context_ = header.context;
  }

  void row(const record& row) override {
    const fields all = fields_of(row);
    for (const char* column : row_columns) out_ << all.csv_cell(column) << ',';
    fields counters;
    add_counters(counters, row);
    out_ << csv_text(counters.json());
    const fields& card = card_of(all);
    for (const char* column : context_columns)
      out_ << ',' << (card.find(column) != nullptr ? card : context_).csv_cell(column);
    for (const char* column : last_columns) out_ << ',' << all.csv_cell(column);
    out_ << '\n';
  }

 private:
  /// The row's own, in a run on several.
  [[nodiscard]] const fields& card_of(const fields& row) const {
    if (const auto* cards = context_.find("tare_devices")) {
      for (const fields& card : cards->items) {
        if (card.csv_cell("tare_device") == row.csv_cell("tare_device")) return card;
      }
    }
    return context_;
  }

  // clang-format off
  static constexpr std::array row_columns{
      "name", "iterations", "real_time", "cpu_time", "time_unit", "bytes_per_second",
      "items_per_second", "label", "error_occurred", "error_message",
      "run_type", "repetition_index", "aggregate_name", "flops_per_second",
      "tare_name", "tare_status", "tare_reason", "tare_median", "tare_low", "tare_high",
      "tare_spread", "tare_samples", "tare_sm_clock", "tare_mode", "tare_load", "tare_timer",
      "tare_gated", "tare_calls_per_sample", "tare_stop_reason", "tare_gross", "tare_enqueue",
      "tare_first_call", "tare_device", "tare_phases", "tare_findings"};
  static constexpr std::array context_columns{
      "tare_format", "tare_version", "tare_gpu_name", "tare_gpu_uuid", "tare_peak_bytes_per_second",
      "tare_driver_version", "tare_driver_release", "tare_runtime_version", "tare_cublas_version",
      "tare_cufft_version"};
  /// A new column goes here, so that no other changes its place.
  static constexpr std::array last_columns{
      "tare_axes", "tare_mean", "tare_write_back", "tare_rank", "tare_tie", "tare_baseline",
      "tare_ratio", "tare_ratio_low", "tare_ratio_high", "tare_verdict", "tare_benchmark",
      "tare_explanation", "tare_energy", "tare_loop", "tare_loop_ratio", "tare_cannot_win"};
  // clang-format on

  std::ostream& out_;
  fields context_;
};

inline constexpr const char* samples_header = "name,repetition,phase,index,seconds\n";

inline void write_samples(std::ostream& out, const std::string& name, std::int64_t repetition,
                          const result& r) {
  const auto write = [&](const std::string& phase, const result& part) {
    const std::string start = format("%s,%lld,%s", csv_text(name).c_str(),
                                     static_cast<long long>(repetition), csv_text(phase).c_str());
    std::size_t index = 0;
    for (const duration sample : part.samples()) {
      out << format("%s,%zu,%s\n", start.c_str(), index++, json_number(sample.count()).c_str());
    }
  };
  write("", r);
  for (const result& phase : r.phases()) write(label_of(phase), phase);
}

}  // namespace tare::detail
