#include "device.cuh"
#include "spin.hpp"

namespace accuracy {
namespace {

__global__ void spin_kernel(unsigned long long length) {
  const unsigned long long start = nanoseconds();
  while (nanoseconds() - start < length) {
  }
}

}  // namespace

void spin::operator()(cudaStream_t s) const { spin_kernel<<<1, 1, 0, s>>>(nanoseconds_); }

}  // namespace accuracy
