#include <algorithm>
#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <numeric>
#include <string>

#include "../claims.hpp"
#include "../host.hpp"
#include "run.hpp"

namespace validation {
namespace {

using results = std::vector<process_result>;

constexpr std::array<const char*, timers> timer_names{"tare", "host clock", "events", "gated*",
                                                      "CUPTI"};

template <class Get>
std::vector<double> across(const results& processes, const Get& get) {
  std::vector<double> values(processes.size());
  std::transform(processes.begin(), processes.end(), values.begin(), get);
  return values;
}

double largest(const std::vector<double>& values) {
  return *std::max_element(values.begin(), values.end());
}

double deviation(const std::vector<double>& values) {
  const auto n = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / std::max(n - 1, 1.0));
}

double error_of(const row& one, std::size_t by) { return one.time[by] - one.time[by_cupti]; }

std::vector<double> times(const results& processes, std::size_t index, timer by) {
  return across(processes, [&](const process_result& p) { return p.rows[index].time[by]; });
}

/// `get` of the workloads of one kind, in one mode.
template <class Get>
std::vector<double> over_rows(const process_result& process, bool cold, group kind,
                              const Get& get) {
  std::vector<double> values;
  for (std::size_t i = 0; i < process.count; ++i) {
    const row& one = process.rows[i];
    if (one.cold == cold && one.kind == kind) {
      values.push_back(get(one));
    }
  }
  return values;
}

std::vector<double> median_differences(const results& processes, bool cold, std::size_t by,
                                       group kind = group::brief) {
  return across(processes, [&](const process_result& p) {
    return median(
        over_rows(p, cold, kind, [&](const row& one) { return std::abs(error_of(one, by)); }));
  });
}

/// For the ten short workloads.
std::vector<double> walls(const results& processes, bool cold, std::size_t by) {
  return across(processes, [&](const process_result& p) {
    const std::vector<double> each =
        over_rows(p, cold, group::brief, [&](const row& one) { return one.wall[by]; });
    return std::accumulate(each.begin(), each.end(), 0.0);
  });
}

char mark_of(group kind) {
  if (kind >= group::copy) return '+';
  if (kind == group::varied) return '-';
  return kind == group::held_out ? '#' : ' ';
}

void print_row(const results& processes, std::size_t index) {
  const auto middle = [&](const auto& get) {
    return median(across(processes, [&](const process_result& p) {
      return static_cast<double>(get(p.rows[index]));
    }));
  };
  const row& first = processes.front().rows[index];
  std::printf("%-17s%c%9.2f", first.name.data(), mark_of(first.kind),
              median(times(processes, index, by_cupti)));
  for (std::size_t by = 0; by < by_cupti; ++by) {
    std::printf("%+11.2f", middle([&](const row& one) { return error_of(one, by); }));
  }
  const auto count = [&](const auto& holds) {
    return std::count_if(processes.begin(), processes.end(),
                         [&](const process_result& p) { return holds(p.rows[index]); });
  };
  std::printf(" |%8.2f%9.2f%8.0f%8.1f%8ld%9ld\n", deviation(times(processes, index, by_tare)),
              deviation(times(processes, index, by_cupti)),
              middle([](const row& one) { return one.samples; }),
              middle([](const row& one) { return one.wall[by_tare] * 1e3; }),
              count([](const row& one) { return one.covers(); }),
              count([](const row& one) { return one.findings > 0; }));
}

void print_table(const results& processes, bool cold) {
  std::printf("\n%-18s%9s", cold ? "Cold, us" : "Hot, us", timer_names[by_cupti]);
  for (std::size_t by = 0; by < by_cupti; ++by) std::printf("%11s", timer_names[by]);
  std::printf(" |%8s%9s%8s%8s%8s%9s\n", "sd tare", "sd CUPTI", "samples", "ms", "covers",
              "findings");
  for (std::size_t i = 0; i < processes.front().count; ++i) {
    if (processes.front().rows[i].cold == cold) print_row(processes, i);
  }
  for (const auto& [kind, name] :
       {std::pair(group::brief, "ten short"), std::pair(group::varied, "- rows"),
        std::pair(group::held_out, "# rows")}) {
    std::printf("median |diff|, %-12s", name);
    for (std::size_t by = 0; by < by_cupti; ++by) {
      std::printf("%11.2f", median(median_differences(processes, cold, by, kind)));
    }
    std::printf("\n");
  }
  std::printf("%-18s%9.3f", "wall, ten short, s", median(walls(processes, cold, by_cupti)));
  for (std::size_t by = 0; by < by_cupti; ++by)
    std::printf("%11.3f", median(walls(processes, cold, by)));
  std::printf("\n");
}

/// The largest value of a figure, and whose it is.
struct record {
  double value = 0;
  std::string holder{};

  void offer(double candidate, const row& one) {
    if (candidate <= value) return;
    value = candidate;
    holder = std::string(one.cold ? " (cold " : " (hot ") + one.name.data() + ")";
  }
};

/// Prints a figure beside its bound.
bool is_within(const char* name, const record& figure, double bound) {
  std::printf("%-66s%8.2f%8.2f  %s%s\n", name, figure.value, bound,
              figure.value <= bound ? "met" : "MISSED", figure.holder.c_str());
  return figure.value <= bound;
}

/// Each row counts with its median over the processes, since the bus's traffic differs between a
/// measurement and its trace.
template <class Error>
record worst_row(const results& processes, std::initializer_list<group> kinds, const Error& error) {
  record worst;
  for (std::size_t i = 0; i < processes.front().count; ++i) {
    const row& first = processes.front().rows[i];
    const auto of_row = [&](const process_result& p) { return error(p.rows[i]); };
    if (std::count(kinds.begin(), kinds.end(), first.kind) == 0) continue;
    worst.offer(std::abs(median(across(processes, of_row))), first);
  }
  return worst;
}

bool is_short_kernel(const row& one) {
  return one.kind == group::brief || one.kind == group::varied || one.kind == group::held_out;
}

double percent_of_intervals_missing(const results& processes) {
  double all = 0;
  double missing = 0;
  for (const process_result& p : processes) {
    for (std::size_t i = 0; i < p.count; ++i) {
      if (!is_short_kernel(p.rows[i])) continue;
      ++all;
      missing += p.rows[i].covers() ? 0 : 1;
    }
  }
  return 100 * missing / all;
}

double most(const results& processes, double process_result::*field) {
  return largest(across(processes, [&](const process_result& p) { return p.*field; }));
}

/// What depends on the host, or on one process's luck, and so has no bound.
void print_extremes(const results& processes) {
  record error;
  record spread;
  for (std::size_t i = 0; i < processes.front().count; ++i) {
    const row& first = processes.front().rows[i];
    if (!is_short_kernel(first)) continue;
    for (const process_result& p : processes)
      error.offer(std::abs(error_of(p.rows[i], by_tare)), first);
    spread.offer(deviation(times(processes, i, by_tare)), first);
  }
  std::printf(
      "\nIn the worst process, the # rows' median difference is %.2f us cold, and the ten short "
      "ones take %.3f s.\n",
      largest(median_differences(processes, true, by_tare, group::held_out)),
      largest(walls(processes, true, by_tare)));
  std::printf("A short kernel's largest difference in any process is %.2f us%s.\n", error.value,
              error.holder.c_str());
  std::printf("Its largest standard deviation over processes is %.2f us%s.\n", spread.value,
              spread.holder.c_str());
  std::printf("A process's first measurement, which loads tare's kernels, took at most %.3f s.\n",
              most(processes, &process_result::first_use));
}

bool meets_claims(const results& processes) {
  const auto usual = [&](bool cold, group kind) {
    return record{median(median_differences(processes, cold, by_tare, kind))};
  };
  const auto own = [](const row& one) { return error_of(one, by_tare); };
  const auto percent = [&](const row& one) { return 100 * own(one) / one.time[by_cupti]; };
  const auto not_from_tracing = [&](const row& one) {
    return own(one) - std::clamp(own(one), -claims::tracing_a_copy, 0.0);
  };
  const auto compared = [](const row& one) { return one.compared - one.time[by_cupti]; };
  std::printf("\n%-66s%8s%8s\n", "Differences from CUPTI, as medians over the processes", "figure",
              "bound");
  const std::array met{
      is_within("Median of the # rows, cold, us", usual(true, group::held_out),
                claims::usual_error),
      is_within("The same, hot", usual(false, group::held_out), claims::usual_error),
      is_within("Median of the ten short ones, cold, us", usual(true, group::brief),
                claims::usual_error),
      is_within("The same, hot", usual(false, group::brief), claims::usual_error),
      is_within("Worst kernel under 200 us, us",
                worst_row(processes, {group::brief, group::varied, group::held_out}, own),
                claims::worst_kernel_error),
      is_within("The long kernel, %", worst_row(processes, {group::lengthy}, percent),
                claims::long_kernel_error_percent),
      is_within("Worst of the memsets and another stream, us",
                worst_row(processes, {group::other}, own), claims::other_work_error),
      is_within("Worst pinned copy of 4 to 64 KiB, us", worst_row(processes, {group::copy}, own),
                claims::other_work_error),
      is_within("The same in a comparison", worst_row(processes, {group::copy}, compared),
                claims::other_work_error),
      is_within("The same beside a kernel, beyond what tracing adds",
                worst_row(processes, {group::mixed}, not_from_tracing),
                claims::copy_beside_kernel_error),
      is_within("Intervals of kernels under 200 us that miss CUPTI's time, %",
                {percent_of_intervals_missing(processes)}, claims::intervals_missing_percent),
      is_within("Device memory held while measuring, at most, MiB",
                {most(processes, &process_result::held_during)},
                2 * processes.front().l2 + claims::extra_memory_mib),
      is_within("The same afterwards", {most(processes, &process_result::held_after)}, 0)};
  return std::all_of(met.begin(), met.end(), [](bool each) { return each; });
}

}  // namespace

bool report(const results& processes) {
  std::printf("%s, %zu processes. Each timer's column is its median error against CUPTI's trace.\n",
              processes.front().card.data(), processes.size());
  print_table(processes, true);
  print_table(processes, false);
  std::puts(
      "\n* Gated events after a memset flush: the method of NVBench, as a baseline written here.\n"
      "- Kernels of other kinds, some of which the method was tuned on.\n"
      "# Nothing was fitted on these.\n"
      "+ The overhead that tare subtracts fits these less well.\n"
      "covers, findings: the processes in which tare's interval held CUPTI's time, or it had a "
      "finding.");
  print_extremes(processes);
  return meets_claims(processes);
}

}  // namespace validation
