#pragma once

#include <ostream>
#include <tare/detail/output/sink.hpp>

namespace tare::detail {

inline constexpr std::size_t console_width = 120;

inline std::size_t columns(std::string_view text) noexcept {
  return text.size() -
         static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_character));
}

/// Writes `text` in lines that fit, broken at spaces where there are any.
inline void write_wrapped(std::ostream& out, std::size_t indent, std::string_view text) {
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

inline void write_summary(std::ostream& out, const run_summary& whole) {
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
class table_sink final : public sink {
 public:
  explicit table_sink(std::ostream& out) : out_(out) {}

  void begin(const run_header& header) override {
    name_width_ = std::clamp<std::size_t>(header.name_width, 24, 50);
    std::string text;
    const auto add = [&](const char* before, const char* key) {
      if (const auto* found = header.context.find(key)) (text += before) += found->value;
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
    for (const auto& [key, value] : header.notes)
      write_wrapped(out_, 0, (text = key).append(": ") + value);
    out_ << '\n';
    print({"Benchmark", "Time", "±95%", "Samples", "FLOP/s", "B/s", "MHz", "Mode"});
  }

  void row(const record& row) override {
    line cells{row.titled(row.name)};
    if (row.status != row_status::ok) return print_stopped(cells, row);

    cells.time = time_cell(row);
    std::string notes = row.label;
    if (!row.timed_by_tare && !row.aggregate) {
      add_note(notes, format("not timed by tare; %lld iterations",
                             static_cast<long long>(row.iterations)));
    }
    for (const auto& [key, value] : row.counters) {
      if (row.quiet_counters.count(key) != 0) continue;
      if (row.is_share()) {
        if (!is_rate(key)) add_note(notes, format("%s=%.3g%%", key.c_str(), value * 100));
      } else if (key == "flops_per_second") {
        cells.flops = rate_text(value, "").c_str();
      } else if (key == "bytes_per_second") {
        cells.bytes = rate_text(value, "").c_str();
      } else if (key == "items_per_second") {
        add_note(notes, rate_text(value, "items/s").c_str());
      } else {
        add_note(notes, format("%s=%.6g", key.c_str(), value));
      }
    }
    if (row.measured) fill(cells, *row.measured);
    print(cells);
    if (row.measured) print_phases(row);
    if (row.measured) write_wrapped(out_, 4, write_back_text(*row.measured, ""));
    write_wrapped(out_, 4, notes);
    if (row.aggregate == "median") return;  // the mean has just shown them
    for (const finding& seen : row.findings()) {
      if (!seen.accepted) write_wrapped(out_, 4, tare::to_string(seen));
    }
  }

  void end(const run_summary& whole) override { write_summary(out_ << '\n', whole); }

 private:
  struct line {
    std::string name{}, time{}, interval{}, samples{}, flops{}, bytes{}, clock{}, mode{};
  };

  static void add_note(std::string& notes, const std::string& note) {
    (notes += notes.empty() ? "" : "; ") += note;
  }

  /// Nanoseconds are only the default, so they give way to a unit that suits.
  static std::string in_unit(double seconds, const record& row) {
    if (row.units_a_second == 1e9) return time_text(seconds).c_str();
    return format("%.4g %s", seconds * row.units_a_second, row.time_unit);
  }

  static std::string time_cell(const record& row) {
    if (row.is_share()) return format("%.3g%%", row.real_time * 100);
    if (row.quantity == quantity::fit) return format("%.4g %s", row.real_time, row.complexity);
    return in_unit(row.real_time / row.units_a_second, row);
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

  void print_phases(const record& row) {
    for (const result& phase : row.measured->phases()) {
      if (!phase.valid()) {
        write_wrapped(out_, 2, warm_up_line(phase));
        continue;
      }
      line cells{std::string("  ") + label_of(phase), in_unit(phase.median().count(), row)};
      fill(cells, phase);
      if (const auto rate = phase.flops_per_second()) cells.flops = rate_text(*rate, "").c_str();
      if (const auto rate = phase.bytes_per_second()) cells.bytes = rate_text(*rate, "").c_str();
      print(cells);
      if (const auto rate = phase.items_per_second()) {
        write_wrapped(out_, 4, rate_text(*rate, "items/s").c_str());
      }
    }
  }

  void print_stopped(line& cells, const record& row) {
    cells.time = row.status == row_status::failed
                     ? "FAILED"
                     : (row.status == row_status::skipped ? "skipped" : "not run");
    print(cells);
    if (row.status != row_status::not_run && !row.aggregate) write_wrapped(out_, 4, row.reason);
    if (row.aggregate == "mean") write_wrapped(out_, 4, row.reason);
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

}  // namespace tare::detail
