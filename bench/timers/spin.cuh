#pragma once

#include <cuda_runtime.h>

#include "device.cuh"

namespace accuracy {

static __global__ void spin_kernel(unsigned long long length) {
  const unsigned long long start = nanoseconds();
  while (nanoseconds() - start < length) {
  }
}

/// A body in which one thread waits.
static inline auto spin(unsigned long long microseconds) {
  return [=](cudaStream_t s) { spin_kernel<<<1, 1, 0, s>>>(1000 * microseconds); };
}

}  // namespace accuracy
