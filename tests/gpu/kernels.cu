// Real kernels that are broken as benchmarks.

#include <numeric>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::pitfall;

namespace {

constexpr int row = 96;

__global__ void insertion_sort(int* rows) {
  int* keys = rows + std::size_t{threadIdx.x} * row;
  for (int i = 1; i < row; ++i) {
    const int key = keys[i];
    int j = i;
    for (; j > 0 && keys[j - 1] > key; --j) keys[j] = keys[j - 1];
    keys[j] = key;
  }
}

__global__ void work_queue(unsigned* next, float* data, unsigned count) {
  for (unsigned i = atomicAdd(next, 1); i < count; i = atomicAdd(next, 1)) data[i] += 1;
}

__global__ void increment(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void for_another_card([[maybe_unused]] float* data) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 500
  data[blockIdx.x * blockDim.x + threadIdx.x] += 1;
#endif
}

constexpr unsigned count = 1U << 22U;

}  // namespace

GPU_TEST("a sort in place is flagged, and is timed rightly with in_out") {
  std::vector<int> falling(std::size_t{32} * row);
  std::iota(falling.rbegin(), falling.rend(), 0);
  tare::device_buffer<int> keys(falling);
  const auto sort = [&](cudaStream_t s) { insertion_sort<<<1, 32, 0, s>>>(keys.data()); };
  const tare::options given{GENERATE(tare::mode::cold, tare::mode::hot)};
  const tare::result restored = tare::measure(sort, given, {tare::in_out(keys)});
  const tare::result sorted = tare::measure(sort, given);
  CHECK(pitfalls(restored).empty());
  CHECK(pitfalls(sorted) == "less_work");
  CHECK(restored.median() > 4 * sorted.median());
}

GPU_TEST("a work queue whose counter is never reset is flagged") {
  tare::device_buffer<unsigned> next(std::vector{0U});
  tare::device_buffer<float> data(count);
  const tare::result r = tare::measure(
      [&](cudaStream_t s) { work_queue<<<8, 256, 0, s>>>(next.data(), data.data(), count); });
  CHECK(pitfalls(r) == "less_work");
}

GPU_TEST("managed memory that migrates only once is flagged") {
  void* data = nullptr;
  TARE_CHECK(cudaMallocManaged(&data, count * sizeof(float)));
  const tare::scope_guard release([&] { cudaFree(data); });
  std::fill_n(static_cast<float*>(data), count, 1.0F);
  const tare::result r = tare::measure(
      [&](cudaStream_t s) { increment<<<count / 256, 256, 0, s>>>(static_cast<float*>(data)); });
  CHECK(pitfalls(r) == containing{"less_work"});
}

GPU_TEST("a kernel that is compiled to nothing is flagged when it wins") {
  tare::device_buffer<float> data(count);
  const unsigned blocks = GENERATE(1U, 128U);
  const tare::comparison c =
      tare::compare([&](cudaStream_t s) { increment<<<count / 256, 256, 0, s>>>(data.data()); },
                    [&](cudaStream_t s) { for_another_card<<<blocks, 256, 0, s>>>(data.data()); });
  CAPTURE(blocks, c);
  CHECK(c.candidate().has(pitfall::empty_kernel));
}
