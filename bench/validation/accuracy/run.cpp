#include "run.hpp"

#include <algorithm>
#include <cstdio>
#include <tare/tare.hpp>

#include "../host.hpp"
#include "baselines.hpp"
#include "cupti_trace.hpp"

namespace validation {
namespace {

int runs_for(const workload& work) {
  return work.kind == group::lengthy ? 10 : work.kind == group::mixed ? 301 : 101;
}

void time_with_tare(const workload& work, row& into, process_result& process) {
  const double before = mib(tare::snapshot_memory().device_used);
  tare::result r;
  into.wall[by_tare] = seconds_of(
      [&] { r = tare::measure(work.enqueue, {into.cold ? tare::mode::cold : tare::mode::hot}); });
  into.time[by_tare] = r.median().count() * 1e6;
  into.low = r.interval().low.count() * 1e6;
  into.high = r.interval().high.count() * 1e6;
  into.samples = r.samples().size();
  into.findings = r.findings().size();
  process.held_during = std::max(process.held_during, mib(r.peak_memory().device_used) - before);
  process.held_after =
      std::max(process.held_after, mib(tare::snapshot_memory().device_used) - before);
  if (work.kind != group::copy) return;
  tare::options given{r.method().mode};
  given.samples = 60;
  into.compared =
      tare::compare(spinning(5), work.enqueue, given).candidate().median().count() * 1e6;
}

}  // namespace

process_result run_all() {
  process_result process;
  cudaDeviceProp card{};
  TARE_CHECK(cudaGetDeviceProperties(&card, 0));
  std::snprintf(process.card.data(), process.card.size(), "%s", card.name);
  process.l2 = mib(static_cast<std::uint64_t>(card.l2CacheSize));

  std::vector<workload> workloads = make_reference_workloads();
  for (const auto& more : {make_varied_workloads(), make_cub_workloads(), make_assorted_workloads(),
                           make_held_out_workloads()}) {
    workloads.insert(workloads.end(), more.begin(), more.end());
  }
  baselines usual;
  for (const workload& work : workloads) usual.run_for_trace(work, true);  // the first calls
  process.first_use = seconds_of([&] { tare::measure(workloads.front().enqueue); });

  process.count = 2 * workloads.size();
  const auto each_row = [&](const auto& code) {
    for (std::size_t i = 0; i < process.count; ++i)
      code(workloads[i % workloads.size()], process.rows.at(i));
  };
  for (std::size_t i = 0; i < workloads.size(); ++i) process.rows.at(i).cold = true;
  each_row([&](const workload& work, row& into) {
    std::snprintf(into.name.data(), into.name.size(), "%s", work.name.c_str());
    into.kind = work.kind;
    time_with_tare(work, into, process);
  });

  const auto time_with = [&](timer which, double (baselines::*sample)(const workload&, bool)) {
    each_row([&](const workload& work, row& into) {
      std::vector<double> samples(static_cast<std::size_t>(runs_for(work)));
      into.wall[which] = seconds_of([&] {
        for (double& each : samples) each = (usual.*sample)(work, into.cold);
      });
      into.time[which] = median(samples);
    });
  };
  time_with(by_host_clock, &baselines::host_clock);
  time_with(by_plain_events, &baselines::plain_events);
  time_with(by_gated_events, &baselines::gated_events);

  each_row([&](const workload& work, row& into) {
    std::vector<double> spans;
    into.wall[by_cupti] =
        seconds_of([&] { spans = trace(usual, work, into.cold, runs_for(work)); });
    // A wait for another engine has eight levels, and a median would jump between the middle two.
    into.time[by_cupti] =
        work.kind == group::mixed ? tare::detail::distribution(spans).midmean() : median(spans);
  });
  return process;
}

}  // namespace validation
