#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>

#include "host.hpp"
#include "run.hpp"

namespace accuracy {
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
  std::string holder;

  void offer(double candidate, const row& one) {
    if (candidate <= value) return;
    value = candidate;
    holder = std::string(one.cold ? " (cold " : " (hot ") + one.name.data() + ")";
  }
};

bool target(const char* figure, double value, double must, const std::string& remark = "") {
  std::printf("%-72s%8.3f%8.3f  %s%s\n", figure, value, must, value <= must ? "met" : "MISSED",
              remark.c_str());
  return value <= must;
}

/// Each row counts with its median over the processes, since the bus's traffic differs between a
/// measurement and its trace.
template <class Error>
record worst_row(const results& processes, group kind, const Error& error) {
  record worst;
  for (std::size_t i = 0; i < processes.front().count; ++i) {
    const row& first = processes.front().rows[i];
    const auto of_row = [&](const process_result& p) { return error(p.rows[i]); };
    if (first.kind == kind) worst.offer(std::abs(median(across(processes, of_row))), first);
  }
  return worst;
}

/// Over all processes and both modes.
bool print_targets_beyond_reference(const results& processes) {
  record kernel;
  std::vector<double> misses;
  for (const process_result& p : processes) {
    for (std::size_t i = 0; i < p.count; ++i) {
      const row& one = p.rows[i];
      if (one.kind >= group::copy || one.kind == group::lengthy) continue;
      kernel.offer(std::abs(error_of(one, by_tare)), one);
      misses.push_back(one.covers() ? 0 : 1);
    }
  }
  const auto own = [](const row& one) { return error_of(one, by_tare); };
  const record copy = worst_row(processes, group::copy, own);
  const record compared = worst_row(
      processes, group::copy, [](const row& one) { return one.compared - one.time[by_cupti]; });
  const record mixed = worst_row(processes, group::mixed, own);
  const record other = worst_row(processes, group::other, own);
  const std::array met{
      target("Median difference from CUPTI on the # rows, cold, us",
             median(median_differences(processes, true, by_tare, group::held_out)), 0.15),
      target("Largest difference on a kernel under 200 us", kernel.value, 1, kernel.holder),
      target(
          "Share of their intervals that miss CUPTI's time",
          std::accumulate(misses.begin(), misses.end(), 0.0) / static_cast<double>(misses.size()),
          0.07),
      target("Worst row's usual difference: memsets and another stream, us", other.value, 0.5,
             other.holder),
      target("The same for pinned copies of 4 to 64 KiB", copy.value, 1, copy.holder),
      target("The same in a comparison", compared.value, 1, compared.holder),
      target("The same beside a kernel", mixed.value, 1, mixed.holder)};
  return std::all_of(met.begin(), met.end(), [](bool each) { return each; });
}

bool print_targets(const results& processes) {
  record worst;
  record unsteadiest;
  for (std::size_t i = 0; i < processes.front().count; ++i) {
    const group kind = processes.front().rows[i].kind;
    if (kind != group::brief && kind != group::lengthy) continue;
    const double share = 0.005 * median(times(processes, i, by_cupti));
    for (const process_result& p : processes) {
      worst.offer(std::abs(error_of(p.rows[i], by_tare)) / std::max(1.0, share), p.rows[i]);
    }
    const double allowed = std::max(deviation(times(processes, i, by_cupti)) + 0.1, share);
    unsteadiest.offer(deviation(times(processes, i, by_tare)) / allowed, processes.front().rows[i]);
  }
  const auto most = [&](double process_result::*field) {
    return largest(across(processes, [&](const process_result& p) { return p.*field; }));
  };
  std::printf("\n%-72s%8s%8s\n", "Targets, in the worst process", "figure", "must");
  const std::array met{
      target("Median difference from CUPTI, cold, us",
             largest(median_differences(processes, true, by_tare)), 0.15),
      target("Median difference from CUPTI, hot, us",
             largest(median_differences(processes, false, by_tare)), 0.15),
      target("Largest difference from CUPTI / max(1 us, 0.5% of the time)", worst.value, 1,
             worst.holder),
      target("Wall time for the ten short ones, cold, s", largest(walls(processes, true, by_tare)),
             0.05),
      target("Deviation over processes / max(CUPTI's + 0.1 us, 0.5% of the time)",
             unsteadiest.value, 1, unsteadiest.holder),
      target("Device memory held while measuring, MiB", most(&process_result::held_during),
             2 * processes.front().l2 + 16),
      target("Device memory held afterwards, MiB", most(&process_result::held_after), 0),
      print_targets_beyond_reference(processes)};
  std::printf("A process's first measurement, which loads tare's kernels, took at most %.3f s.\n",
              most(&process_result::first_use));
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
  return print_targets(processes);
}

}  // namespace accuracy
