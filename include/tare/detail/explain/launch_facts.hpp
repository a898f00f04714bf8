#pragma once

// What a trace tells of a kernel, with no counters.

#include <cuda_occupancy.h>

#include <tare/detail/cuda/device.hpp>
#include <tare/detail/explain/activity_table.hpp>
#include <tare/kernel_facts.hpp>

namespace tare::detail {

/// 0 where the toolkit's calculator doesn't know the card.
inline int blocks_an_sm(const launch_config& launch, int threads, const cudaDeviceProp& card) {
  const cudaOccDeviceProp device(card);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = threads;
  function.numRegs = launch.registers;
  function.sharedSizeBytes = static_cast<std::size_t>(launch.static_shared);
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = static_cast<std::size_t>(launch.dynamic_shared);
  cudaOccDeviceState state;
  state.carveoutConfig = launch.carveout;
  cudaOccResult found{};
  const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
      &found, &device, &function, &state, threads, function.maxDynamicSharedSizeBytes);
  return status == CUDA_OCC_SUCCESS ? found.activeBlocksPerMultiprocessor : 0;
}

inline cupti::kernel_facts launch_facts(const activity_row& row, const cudaDeviceProp& card) {
  const launch_config& launch = row.launch;
  cupti::kernel_facts facts;
  facts.name = row.name;
  facts.phase = row.phase;
  facts.count = row.count;
  facts.time = row.time;
  facts.grid = launch.grid;
  facts.block = launch.block;
  facts.registers = launch.registers;
  facts.shared_bytes = static_cast<std::uint64_t>(launch.static_shared) +
                       static_cast<std::uint64_t>(launch.dynamic_shared);
  const int threads = launch.block[0] * launch.block[1] * launch.block[2];
  const double resident = blocks_an_sm(launch, threads, card);
  if (resident == 0) return facts;
  facts.waves = launch.blocks() / (resident * card.multiProcessorCount);
  facts.theoretical_occupancy =
      resident * 32 * std::ceil(threads / 32.0) / card.maxThreadsPerMultiProcessor;
  return facts;
}

}  // namespace tare::detail
