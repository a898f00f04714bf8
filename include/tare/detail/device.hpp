#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <tare/check.hpp>
#include <tare/detail/text.hpp>
#include <tare/error.hpp>

namespace tare::detail {

/// `setting` names the option or flag that asked for this device.
TARE_DETAIL_COLD inline void require_device(int ordinal, const char* setting) {
  int count = 0;
  TARE_CHECK(cudaGetDeviceCount(&count));
  if (ordinal >= count) {
    misuse(format("%s is %d, but this program sees %d GPU%s, numbered from 0.", setting, ordinal,
                  count, count == 1 ? "" : "s"));
  }
}

TARE_DETAIL_COLD inline int current_device() {
  int device = 0;
  TARE_CHECK(cudaGetDevice(&device));
  return device;
}

TARE_DETAIL_COLD inline int device_attribute(cudaDeviceAttr which) {
  int value = 0;
  TARE_CHECK(cudaDeviceGetAttribute(&value, which, current_device()));
  return value;
}

/// In bytes a second. Asking takes most of a millisecond.
TARE_DETAIL_COLD inline double rated_bandwidth() {
  constexpr double transfers_a_cycle = 2;
  return transfers_a_cycle * 1e3 * device_attribute(cudaDevAttrMemoryClockRate) *
         device_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
}

inline std::uint64_t twice_l2_bytes() {
  return 2 * static_cast<std::uint64_t>(device_attribute(cudaDevAttrL2CacheSize));
}

}  // namespace tare::detail
