// Google Benchmark with tare as its timer. Try --help, or --benchmark_out=result.json.

#include <tare/gbench.hpp>
#include <vector>

__global__ void saxpy_kernel(unsigned n, float a, const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

void saxpy(benchmark::State& state) {
  const auto n = static_cast<unsigned>(state.range(0));
  const tare::device_buffer<float> x(std::vector<float>(n, 0.3F));
  tare::device_buffer<float> y(std::vector<float>(n, 0.7F));

  tare::options options;
  options.flops = 2.0 * n;
  tare::gbench::measure(
      state,
      [&](cudaStream_t s) { saxpy_kernel<<<n / 256, 256, 0, s>>>(n, 0.1F, x.data(), y.data()); },
      options, {tare::input(x), tare::in_out(y)});
}
TARE_BENCHMARK(saxpy)->RangeMultiplier(16)->Range(1 << 16, 1 << 24);

// A loop of one's own. Only what is inside time_iteration is timed.
void upload(benchmark::State& state) {
  tare::pinned_buffer<float> host(1 << 20);
  tare::device_buffer<float> device(host.size());
  float value = 0;
  for ([[maybe_unused]] auto _ : state) {
    for (float& element : host) element = value += 0.25F;
    tare::gbench::time_iteration(state, [&](cudaStream_t s) {
      TARE_CHECK(cudaMemcpyAsync(device.data(), host.data(), host.size_bytes(),
                                 cudaMemcpyHostToDevice, s));
    });
  }
}
TARE_BENCHMARK(upload)->Iterations(50);

TARE_BENCHMARK_MAIN();
