#pragma once

// The hardware metrics that every explanation collects, and the figures that come from them.

#include <tare/detail/base/explanation_data.hpp>

namespace tare::detail {

namespace metric {

inline constexpr const char* duration = "gpu__time_duration.sum";
inline constexpr const char* blocks = "sm__ctas_launched.sum";
inline constexpr const char* dram_bytes = "dram__bytes.sum";
inline constexpr const char* l2_hits = "lts__t_sector_hit_rate.pct";
inline constexpr const char* occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
inline constexpr const char* threads_a_warp = "smsp__thread_inst_executed_per_inst_executed.ratio";

inline constexpr const char* loads = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
inline constexpr const char* stores = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum";
inline constexpr const char* load_sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
inline constexpr const char* store_sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";
inline constexpr const char* local_loads = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum";
inline constexpr const char* local_stores = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum";
inline constexpr const char* conflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
inline constexpr const char* shared_cycles = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum";

// Percentages of what a unit could do while the kernel ran.
inline constexpr const char* sms_active = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* longest_sm = "sm__cycles_active.max.pct_of_peak_sustained_elapsed";
inline constexpr const char* issue = "sm__issue_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* tensor =
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* fp32 = "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* fp64 = "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* logic = "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* special =
    "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* l1 =
    "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* l1_to_l2 =
    "l1tex__m_l1tex2xbar_req_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* l2 = "lts__throughput.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* atomics =
    "lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* most_atomics =
    "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed";

// The bytes that threads ask for.
inline constexpr const char* loaded = "smsp__sass_data_bytes_mem_global_op_ld.sum";
inline constexpr const char* loaded_to_shared = "smsp__sass_data_bytes_mem_global_op_ldgsts.sum";
inline constexpr const char* stored = "smsp__sass_data_bytes_mem_global_op_st.sum";

/// These take six passes on an H100. A card that lacks one goes without it.
// clang-format off
inline constexpr std::array by_hardware{
    duration, blocks, dram_bytes, "dram__bytes_read.sum", "dram__bytes_write.sum", l2_hits,
    occupancy, threads_a_warp, loads, stores, load_sectors, store_sectors, local_loads,
    local_stores, conflicts, shared_cycles, sms_active, longest_sm, issue, tensor, fp32, fp64,
    logic, special, l1, l1_to_l2, l2, atomics, most_atomics};
// clang-format on

/// For these CUPTI adds counting code to the kernel, which makes one more pass many times slower.
inline constexpr std::array by_patching{loaded, loaded_to_shared, stored};

}  // namespace metric

/// 0 where the kernel lacks the metric.
inline double count_of(const cupti::kernel_facts& kernel, const char* name) {
  return metric_of(kernel, name).value_or(0);
}

/// From 0 to 1. The profiler's clock runs a microsecond or two past each kernel, and would dilute
/// a short one's percentages, so they are taken over the time in the trace.
inline double share_of(const cupti::kernel_facts& kernel, const char* percentage) {
  const double stretch = 1e-9 * count_of(kernel, metric::duration) / kernel.time.count();
  return std::min(1.0, count_of(kernel, percentage) / 100 * stretch);
}

/// Fills in the named figures from the kernel's `metrics`.
inline void derive_figures(cupti::kernel_facts& kernel) {
  const auto ratio = [&](const char* name, double whole) {
    const std::optional<double> part = metric_of(kernel, name);
    return part && whole > 0 ? std::optional(*part / whole) : std::nullopt;
  };
  const auto use = [&](std::initializer_list<const char*> units) {
    std::optional<double> most;
    for (const char* each : units) {
      if (metric_of(kernel, each)) most = std::max(most.value_or(0), share_of(kernel, each));
    }
    return most;
  };
  kernel.achieved_occupancy = ratio(metric::occupancy, 100);
  kernel.dram_bytes = metric_of(kernel, metric::dram_bytes);
  // Hits and misses may come from different passes.
  if (const auto hits = ratio(metric::l2_hits, 100)) kernel.l2_hit_rate = std::min(*hits, 1.0);
  kernel.sectors_per_load = ratio(metric::load_sectors, count_of(kernel, metric::loads));
  kernel.sectors_per_store = ratio(metric::store_sectors, count_of(kernel, metric::stores));
  kernel.bank_conflicts = metric_of(kernel, metric::conflicts);
  kernel.tensor_use = use({metric::tensor});
  kernel.sm_use = use(
      {metric::issue, metric::tensor, metric::fp32, metric::fp64, metric::logic, metric::special});
}

}  // namespace tare::detail
