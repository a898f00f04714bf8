// A transpose in three steps, each prompted by the last sentence of tare's explanation.

#include <iostream>
#include <tare/cupti.hpp>
#include <tare/fill.hpp>

constexpr unsigned n = 4096;
constexpr unsigned tile = 32;

__global__ void directly(const float* x, float* y) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n * n; i += gridDim.x * blockDim.x)
    y[i % n * n + i / n] = x[i];
}

// Reads a tile by rows, and writes its columns as rows.
template <unsigned Width>
__global__ void by_tiles(const float* x, float* y) {
  __shared__ float held[tile][Width];  // NOLINT(modernize-avoid-c-arrays)
  const unsigned left = blockIdx.x * tile;
  const unsigned top = blockIdx.y * tile;
  for (unsigned i = 0; i < tile; i += 8)
    held[threadIdx.y + i][threadIdx.x] = x[(top + threadIdx.y + i) * n + left + threadIdx.x];
  __syncthreads();
  for (unsigned i = 0; i < tile; i += 8)
    y[(left + threadIdx.y + i) * n + top + threadIdx.x] = held[threadIdx.x][threadIdx.y + i];
}

int main() try {
  const auto x = tare::random_buffer<float>(tare::checked_size(n, n), 1);
  tare::device_buffer<float> y(x.size());
  tare::options options;
  options.bytes = x.size_bytes() + y.size_bytes();
  bool valid = true;
  const auto step = [&](const char* title, auto* kernel, dim3 blocks, dim3 threads) {
    const tare::cupti::explanation e = tare::cupti::explain(
        [&](cudaStream_t s) { kernel<<<blocks, threads, 0, s>>>(x.data(), y.data()); }, options);
    std::cout << title << ": " << e << "\n\n";
    valid = valid && e.valid();
  };

  const dim3 tiles(n / tile, n / tile);
  step("As first written", directly, 32, 256);
  step("1. With more blocks", directly, n * n / 256, 256);
  step("2. With coalesced stores", by_tiles<tile>, tiles, {tile, 8});
  step("3. With padded rows", by_tiles<tile + 1>, tiles, {tile, 8});
  return valid ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
