#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <tare/detail/gbench/row_fields.hpp>
#include <tare/detail/gbench/writer.hpp>
#include <tare/print.hpp>

namespace tare::detail::gbench {

inline constexpr std::size_t console_width = 120;

inline std::set<std::string>& quiet_counters() {
  static std::set<std::string> names;
  return names;
}

inline std::size_t columns(std::string_view text) noexcept {
  return text.size() -
         static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_character));
}

/// Writes `text` in lines that fit, broken at spaces where there are any.
TARE_DETAIL_COLD inline void write_wrapped(std::ostream& out, std::size_t indent,
                                           std::string_view text) {
  const std::string clean = console_text(text);
  std::string_view rest = clean;
  for (std::size_t margin = indent; !rest.empty(); margin = indent + 2) {
    std::size_t cut = rest.size();
    if (margin + columns(rest) > console_width) {
      cut = rest.rfind(' ', console_width - margin);
      if (cut == std::string_view::npos || cut == 0) cut = console_width - margin;
      while (continues_character(rest[cut])) --cut;
    }
    out << std::string(margin, ' ') << rest.substr(0, cut) << '\n';
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', cut), rest.size()));
  }
}

TARE_DETAIL_COLD inline void write_summary(std::ostream& out, const run_summary& whole) {
  std::string text = format("%zu ok, %zu failed, %zu skipped, %zu not run.", whole.ok, whole.failed,
                            whole.skipped, whole.not_run);
  const std::string_view outcome = whole.outcome;
  if (outcome != "complete") {
    text += outcome == "context_lost" ? " The CUDA context was lost"
                                      : format(" The run was %s", whole.outcome);
    text += whole.culprit.empty() ? "." : " in " + whole.culprit + ".";
  }
  write_wrapped(out, 0, text);
}

/// A table with one line for each row and phase. Anything else goes in indented lines below.
class console_writer final : public writer {
 public:
  explicit console_writer(std::ostream& out) : out_(out) {}

  void begin(const fields& context, std::size_t name_width) override {
    const std::size_t hidden = std::string_view("/iterations:1/manual_time").size();
    name_width_ = std::clamp<std::size_t>(name_width, 24 + hidden, 50 + hidden) - hidden;
    std::string text;
    const auto add = [&](const char* before, const char* key) {
      if (const auto* found = context.find(key)) (text += before) += found->value;
    };
    add("Device ", "tare_device");
    add(": ", "tare_gpu_name");
    add(", ", "tare_gpu_uuid");
    write_wrapped(out_, 0, std::exchange(text, {}));
    add("tare ", "tare_version");
    add(", CUDA runtime ", "tare_runtime_version");
    add(", driver for CUDA ", "tare_driver_version");
    add(", release ", "tare_driver_release");
    add(", cuBLAS ", "tare_cublas_version");
    add(", cuFFT ", "tare_cufft_version");
    write_wrapped(out_, 0, text);
    if (const auto* custom = benchmark::internal::GetGlobalContext()) {
      for (const auto& [key, value] : *custom)
        write_wrapped(out_, 0, (text = key).append(": ") + value);
    }
    out_ << '\n';
    print({"Benchmark", "Time", "±95%", "Samples", "FLOP/s", "B/s", "MHz", "Mode"});
  }

  void row(const row_report& row) override {
    line cells{row.aggregate() ? row.name + "_" + row.run.aggregate_name : row.name};
    if (row.status != status::ok) return print_stopped(cells, row);

    cells.time = time_cell(row);
    std::string notes = row.run.report_label;
    if (!row.timed_by_tare && !row.aggregate()) {
      append(notes, format("not timed by tare; %lld iterations",
                           static_cast<long long>(row.run.iterations)));
    }
    for (const auto& [key, counter] : row.run.counters) {
      if (quiet_counters().count(key) != 0) continue;
      if (row.is_share()) {
        if (!is_rate(key)) append(notes, format("%s=%.3g%%", key.c_str(), counter.value * 100));
      } else if (key == "flops_per_second") {
        cells.flops = rate_text(counter.value, "").c_str();
      } else if (key == "bytes_per_second") {
        cells.bytes = rate_text(counter.value, "").c_str();
      } else if (key == "items_per_second") {
        append(notes, rate_text(counter.value, "items/s").c_str());
      } else {
        append(notes, format("%s=%.6g", key.c_str(), counter.value));
      }
    }
    if (row.measured) fill(cells, *row.measured);
    print(cells);
    if (row.measured) print_phases(*row.measured, row.run.time_unit);
    write_wrapped(out_, 4, notes);
    if (row.run.aggregate_name == "median") return;  // the mean has just shown them
    for (const finding& seen : row.findings()) write_wrapped(out_, 4, tare::to_string(seen));
  }

  void end(const run_summary& whole) override { write_summary(out_ << '\n', whole); }

 private:
  struct line {
    std::string name{}, time{}, interval{}, samples{}, flops{}, bytes{}, clock{}, mode{};
  };

  static void append(std::string& notes, const std::string& note) {
    (notes += notes.empty() ? "" : "; ") += note;
  }

  /// Nanoseconds are only Google Benchmark's default, so they give way to a unit that suits.
  static std::string in_unit(double seconds, benchmark::TimeUnit unit) {
    if (unit == benchmark::kNanosecond) return time_text(seconds).c_str();
    return format("%.4g %s", seconds * benchmark::GetTimeUnitMultiplier(unit),
                  benchmark::GetTimeUnitString(unit));
  }

  static std::string time_cell(const row_report& row) {
    const run_report& run = row.run;
    if (row.is_share() && !run.report_rms) return format("%.3g%%", run.real_accumulated_time * 100);
    const double time = run.GetAdjustedRealTime();
    if (run.report_rms) return format("%.3g%%", time * 100);
    if (run.report_big_o) return format("%.4g %s", time, complexity_text(run.complexity));
    return in_unit(time / benchmark::GetTimeUnitMultiplier(run.time_unit), run.time_unit);
  }

  static void fill(line& cells, const result& r) {
    const duration reach = std::max(r.median() - r.interval().low, r.interval().high - r.median());
    const double percent = 100 * reach.count() / std::max(r.median().count(), 1e-12);
    cells.interval = percent > 999 ? ">999%" : format(percent < 9.9 ? "%.2f%%" : "%.0f%%", percent);
    cells.samples = format("%zu", r.samples().size());
    if (r.sm_clock() > 0) cells.clock = format("%.0f", r.sm_clock() / 1e6);
    const method& how = r.method();
    cells.mode = how.timer == timer::host_clock ? "host" : tare::to_string(how.mode);
    if (how.load == load::sustained) cells.mode += ", sustained";
  }

  void print_phases(const result& r, benchmark::TimeUnit unit) {
    for (const result& phase : r.phases()) {
      if (!phase.valid()) {
        write_wrapped(out_, 2, warm_up_line(phase));
        continue;
      }
      line cells{std::string("  ") + label_of(phase), in_unit(phase.median().count(), unit)};
      fill(cells, phase);
      if (const auto rate = phase.flops_per_second()) cells.flops = rate_text(*rate, "").c_str();
      if (const auto rate = phase.bytes_per_second()) cells.bytes = rate_text(*rate, "").c_str();
      print(cells);
      if (const auto rate = phase.items_per_second()) {
        write_wrapped(out_, 4, rate_text(*rate, "items/s").c_str());
      }
    }
  }

  void print_stopped(line& cells, const row_report& row) {
    cells.time = row.status == status::failed
                     ? "FAILED"
                     : (row.status == status::skipped ? "skipped" : "not run");
    print(cells);
    if (row.status != status::not_run && !row.aggregate()) write_wrapped(out_, 4, row.reason);
    if (row.aggregate() && row.run.aggregate_name == "mean") write_wrapped(out_, 4, row.reason);
  }

  /// A name that is too long for its column gets a line to itself.
  void print(const line& cells) {
    std::string text = console_text(cells.name);
    if (columns(text) > name_width_) write_wrapped(out_, 0, std::exchange(text, {}));
    std::size_t edge = name_width_;
    const auto add = [&](const std::string& cell, std::size_t width) {
      edge += width;
      const std::size_t used = columns(text) + columns(cell);
      text.append(used < edge ? edge - used : 1, ' ') += cell;
    };
    add(cells.time, 11);
    add(cells.interval, 7);
    add(cells.samples, 8);
    add(cells.flops, 9);
    add(cells.bytes, 9);
    add(cells.clock, 6);
    (text += "  ") += cells.mode;
    out_ << text.substr(0, text.find_last_not_of(' ') + 1) << '\n';
  }

  std::ostream& out_;
  std::size_t name_width_ = 0;
};

}  // namespace tare::detail::gbench
