// The machines that DOUBLE_MACHINE can name. Each has a source for its capability, SMs, rated and
// memory clocks, bus, memory and L2, which come in that order. A figure without one is an
// assumption. So is all that they share with the double's own card: the cost of launches and
// copies, the power cap, and how soon the clock follows the load.

#include "double/cards.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace sim {
namespace {

constexpr std::size_t MiB = std::size_t{1} << 20U;

/// Assumed for all cards before the H100. cuda_runtime_api.h promises only "around 0.5
/// microseconds" for cudaEventElapsedTime.
constexpr double coarse_tick = 1.024;

/// The default of TdrDelay: learn.microsoft.com/windows-hardware/drivers/display/tdr-registry-keys.
/// Assumed for a display under Linux.
constexpr double watchdog = 2e6;

/// deviceQuery, at chiemon.github.io/2024/12/25/显卡信息.html. The idle clock is assumed.
card t4() {
  card made{75, 40, 1590, 5001, 256, 15110 * MiB, 4 * MiB};
  made.idle_clock = 585;
  made.tick = coarse_tick;
  return made;
}

/// The SXM4 with 40 GB: github.com/ekondis/mixbench/issues/18. The memory clock is that of the
/// 1,555 GB/s there.
card a100() {
  card made{80, 108, 1410, 1215, 5120, 39539 * MiB, 40 * MiB};
  made.tick = coarse_tick;
  return made;
}

/// With a display. NVBench's output, in which it runs above its rated clock:
/// github.com/NVIDIA/nvbench/pull/207.
card rtx4090() {
  card made{89, 128, 2520, 10501, 384, 24563 * MiB, 72 * MiB, 2655};
  made.tick = coarse_tick;
  made.watchdog = watchdog;
  return made;
}

/// deviceQuery, as several owners have published it. The clock that it reaches is assumed.
card rtx5090() { return {120, 170, 2407, 14001, 512, 32109 * MiB, 96 * MiB, 2800}; }

/// github.com/pytorch/ao/pull/4002. That has no SM clock, which is from owners' benchmark logs.
card b200() { return {100, 148, 1965, 3996, 7680, 182630 * MiB, 253 * MiB / 2}; }

/// A Jetson AGX Orin, as root. From deviceQuery and `jetson_clocks --show`, as owners have
/// published them. That NVML doesn't know it is assumed.
card orin() {
  card made{87, 16, 1300, 1300, 128, 30623 * MiB, 4 * MiB};
  made.idle_clock = 306;
  made.tick = coarse_tick;
  made.integrated = true;
  made.nvml_knows_it = false;
  return made;
}

/// The smallest slice of that A100. A slice has a share of the SMs, the memory and L2:
/// docs.nvidia.com/datacenter/tesla/mig-user-guide/supported-mig-profiles.html. Assumed: the size
/// of those shares, that NVML doesn't know it by a GPU's UUID, and that it can't reset persisting
/// lines.
card mig() {
  card made = a100();
  made.sms = 14;
  made.bus_bits /= 8;
  made.total /= 8;
  made.l2 /= 8;
  made.is_slice = true;
  made.nvml_knows_it = false;
  return made;
}

/// That RTX 4090. NVML lists no processes: docs.nvidia.com/cuda/wsl-user-guide, "Features Not Yet
/// Supported". Not modelled: that Windows submits launches in batches.
card wsl() {
  card made = rtx4090();
  made.lists_processes = false;
  return made;
}

}  // namespace

card card_named(std::string_view name) {
  if (name == "t4") return t4();
  if (name == "a100") return a100();
  if (name == "rtx4090") return rtx4090();
  if (name == "rtx5090") return rtx5090();
  if (name == "b200") return b200();
  if (name == "orin") return orin();
  if (name == "mig") return mig();
  if (name == "wsl") return wsl();
  std::fprintf(stderr, "tests/double/cards.cpp has no machine named %s\n",
               std::string(name).c_str());
  std::_Exit(2);  // this may run in a call of CUDA's, which can't throw
}

}  // namespace sim
