#pragma once

#include <tare/check.hpp>
#include <tare/detail/base/misuse.hpp>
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

inline int device_attribute(cudaDeviceAttr which) {
  int value = 0;
  TARE_CHECK(cudaDeviceGetAttribute(&value, which, current_device()));
  return value;
}

/// In bytes a second.
inline double rated_bandwidth() {
  constexpr double transfers_a_cycle = 2;
  return transfers_a_cycle * 1e3 * device_attribute(cudaDevAttrMemoryClockRate) *
         device_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
}

inline std::uint64_t twice_l2_bytes() {
  return 2 * static_cast<std::uint64_t>(device_attribute(cudaDevAttrL2CacheSize));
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
  memory_snapshot now{total, total - free, free};
  if (device_attribute(cudaDevAttrMemoryPoolsSupported) != 0) {
    cudaMemPool_t pool = nullptr;
    TARE_CHECK(cudaDeviceGetMemPool(&pool, current_device()));
    TARE_CHECK(
        cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &now.pool_reserved));
    TARE_CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &now.pool_used));
  }
  return now;
}

}  // namespace tare::detail
