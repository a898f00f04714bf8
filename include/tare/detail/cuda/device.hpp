#pragma once

#include <tare/check.hpp>
#include <tare/detail/base/host_memory.hpp>
#include <tare/detail/base/misuse.hpp>
#include <tare/detail/cuda/framework.hpp>
#include <tare/detail/judge/ceilings.hpp>
#include <tare/memory_snapshot.hpp>

namespace tare::detail {

/// `setting` names the option or flag that asked for this device.
inline void require_device(int ordinal, const char* setting) {
  int count = 0;
  TARE_CHECK(cudaGetDeviceCount(&count));
  if (ordinal >= count) {
    misuse("%s is %d, but this program sees %d GPU%s, numbered from 0.", setting, ordinal, count,
           count == 1 ? "" : "s");
  }
}

inline int current_device() {
  int device = 0;
  TARE_CHECK(cudaGetDevice(&device));
  return device;
}

inline int device_attribute(cudaDeviceAttr which, int device = current_device()) {
  int value = 0;
  TARE_CHECK(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

inline cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  TARE_CHECK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

/// In bytes a second; 0 for an integrated GPU, which reports no true memory clock.
inline double rated_bandwidth(int device = current_device()) {
  if (device_attribute(cudaDevAttrIntegrated, device) != 0) return 0;
  constexpr double transfers_a_cycle = 2;
  return transfers_a_cycle * 1e3 * device_attribute(cudaDevAttrMemoryClockRate, device) *
         device_attribute(cudaDevAttrGlobalMemoryBusWidth, device) / 8;
}

/// As nvidia-smi writes it.
inline std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    append(text, "%02x", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

inline std::uint64_t twice_l2_bytes() {
  return 2 * static_cast<std::uint64_t>(device_attribute(cudaDevAttrL2CacheSize));
}

/// Asking takes a millisecond or two.
inline ceilings rated_ceilings() {
  return {rated_bandwidth(), static_cast<double>(device_attribute(cudaDevAttrL2CacheSize)),
          static_cast<double>(device_attribute(cudaDevAttrMultiProcessorCount)),
          1e3 * device_attribute(cudaDevAttrClockRate),
          10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
              device_attribute(cudaDevAttrComputeCapabilityMinor)};
}

/// Null if the device has no pools.
inline cudaMemPool_t current_pool() {
  cudaMemPool_t pool = nullptr;
  if (device_attribute(cudaDevAttrMemoryPoolsSupported) != 0)
    TARE_CHECK(cudaDeviceGetMemPool(&pool, current_device()));
  return pool;
}

/// Both events must have completed.
inline double seconds_between(cudaEvent_t start, cudaEvent_t stop) {
  float milliseconds = 0;
  TARE_CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  return static_cast<double>(milliseconds) * 1e-3;
}

/// Leaves out the host's figure, which costs more than the rest together.
inline memory_snapshot snapshot_device() {
  std::size_t free = 0;
  std::size_t total = 0;
  TARE_CHECK(cudaMemGetInfo(&free, &total));
  // An integrated GPU's figure leaves out the page cache, so a body that writes files would leak.
  if (device_attribute(cudaDevAttrIntegrated) != 0)
    free = std::min<std::size_t>(total, host_available_bytes().value_or(free));
  if (framework* host = process_wide::current_framework)
    free = std::min(total, free + host->idle_bytes());
  memory_snapshot now{total, total - free, free};
  if (cudaMemPool_t pool = current_pool()) {
    TARE_CHECK(
        cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &now.pool_reserved));
    TARE_CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &now.pool_used));
  }
  return now;
}

}  // namespace tare::detail
