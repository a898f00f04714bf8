#include "kernels.hpp"

namespace suites {
namespace {

__global__ void increment_kernel(unsigned* counter) { ++*counter; }

__global__ void multiply_kernel(float2* a, const float2* b, std::size_t count, float scale) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float2 p = a[i];
  const float2 q = b[i];
  a[i] = {scale * (p.x * q.x - p.y * q.y), scale * (p.x * q.y + p.y * q.x)};
}

__global__ void gather_kernel(char* to, const char* from, const std::uint64_t* places) {
  to[blockIdx.x * blockDim.x + threadIdx.x] = from[places[blockIdx.x] * blockDim.x + threadIdx.x];
}

}  // namespace

void increment(cudaStream_t stream, unsigned* counter) {
  increment_kernel<<<1, 1, 0, stream>>>(counter);
}

void multiply(cudaStream_t stream, float2* a, const float2* b, std::size_t count, float scale) {
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
  multiply_kernel<<<blocks, threads, 0, stream>>>(a, b, count, scale);
}

void gather(cudaStream_t stream, void* to, const void* from, std::size_t width,
            const std::uint64_t* places, std::size_t count) {
  gather_kernel<<<static_cast<unsigned>(count), static_cast<unsigned>(width), 0, stream>>>(
      static_cast<char*>(to), static_cast<const char*>(from), places);
}

}  // namespace suites
