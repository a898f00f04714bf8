// A benchmark loop runs out of memory: an FFT convolution makes a plan and temporaries in each
// call. A small size dies first, because a harness that fills a fixed time runs it far more often.

#include <cufft.h>

#include <iostream>
#include <tare/tare.hpp>
#include <vector>

constexpr int n = 64;
constexpr int points = n * n * n;

__global__ void multiply(float2* a, const float2* b) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = cuCmulf(a[i], make_float2(b[i].x / points, b[i].y / points));
}

/// Leaves the convolution of `signal` with itself in `a`.
void convolve(cufftHandle plan, float2* signal, float2* a, float2* b, cudaStream_t s) {
  TARE_CHECK(cufftSetStream(plan, s));
  TARE_CHECK(cufftExecC2C(plan, signal, a, CUFFT_FORWARD));
  TARE_CHECK(cufftExecC2C(plan, signal, b, CUFFT_FORWARD));
  multiply<<<points / 256, 256, 0, s>>>(a, b);
  TARE_CHECK(cufftExecC2C(plan, a, a, CUFFT_INVERSE));
}

cufftHandle make_plan() {
  cufftHandle plan = 0;
  TARE_CHECK(cufftPlan3d(&plan, n, n, n, CUFFT_C2C));
  return plan;
}

int main() try {
  tare::device_buffer<float2> signal(std::vector<float2>(points, {0.3F, -0.7F}));
  tare::options options;
  options.samples = 2000;

  tare::memory_snapshot early;
  tare::memory_snapshot late;
  const tare::result right = tare::measure(
      [&](tare::iteration& it) {
        if (it.index() == 200) early = tare::snapshot_memory();
        if (it.index() == 2000) late = tare::snapshot_memory();
        const cufftHandle plan = it.time_host("plan", make_plan);
        const tare::scope_guard destroy([&] { cufftDestroy(plan); });
        auto* a = it.scratch<float2>(points);
        auto* b = it.scratch<float2>(points);
        it.time("convolve", [&](cudaStream_t s) { convolve(plan, signal.data(), a, b, s); });
      },
      options);
  const auto mib = [](std::uint64_t bytes) { return bytes >> 20U; };
  std::cout << "Right: a guard destroys the plan, and the temporaries are scratch.\n"
            << right << "\nFrom iteration 200 to 2,000, device memory went from "
            << mib(early.device_used) << " to " << mib(late.device_used)
            << " MiB, and host memory from " << mib(early.host_resident) << " to "
            << mib(late.host_resident) << " MiB.\n";

  options.samples = 1'000'000;
  const tare::result mistaken = tare::measure(
      [&](tare::iteration& it) {
        const cufftHandle plan = make_plan();
        float2* a = nullptr;
        float2* b = nullptr;
        TARE_CHECK(cudaMalloc(&a, signal.size_bytes()));
        TARE_CHECK(cudaMalloc(&b, signal.size_bytes()));
        it.time([&](cudaStream_t s) { convolve(plan, signal.data(), a, b, s); });
      },
      options);
  std::cout << "\nMistaken: nothing is freed, and a million samples are asked for.\n"
            << mistaken << '\n';

  if (right.samples().size() == 1) return 0;  // TARE_PROFILE is set
  const bool flat = late.device_used == early.device_used &&
                    mib(late.host_resident) < mib(early.host_resident) + 8;
  return flat && !right.has(tare::pitfall::leak) && mistaken.has(tare::pitfall::leak) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
