// Three softmax kernels, checked against each other and ranked, over two types and seven sizes.
//   softmax --tare_baseline=variant:naive --benchmark_out=softmax.json
//   tare-report plot softmax softmax.json --y bytes --y speedup -o softmax.png

#include <cuda_fp16.h>

#include <tare/fill.hpp>
#include <tare/gbench.hpp>

// `Width` threads share a row. The online form finds the maximum and the sum in one pass.
template <int Width, bool Online, class T>
__global__ void softmax(int cols, const T* x, T* y) {
  const int first = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int begin = first / Width * cols + first % Width;
  const int end = (first / Width + 1) * cols;
  float most = -1e30F;
  float sum = 0;
  const auto add = [&](float its_most, float its_sum) {
    const float greater = fmaxf(most, its_most);
    sum = sum * __expf(most - greater) + its_sum * __expf(its_most - greater);
    most = greater;
  };
  if constexpr (Online) {
    for (int i = begin; i < end; i += Width) add(x[i], 1);
  } else {
    for (int i = begin; i < end; i += Width) most = fmaxf(most, x[i]);
    for (int i = begin; i < end; i += Width) sum += __expf(static_cast<float>(x[i]) - most);
  }
  for (int step = Width / 2; step > 0; step /= 2)
    add(__shfl_xor_sync(~0U, most, step), __shfl_xor_sync(~0U, sum, step));
  for (int i = begin; i < end; i += Width) y[i] = __expf(static_cast<float>(x[i]) - most) / sum;
}

const auto variants = [](benchmark::State& state, auto type, std::int64_t cols) {
  using T = typename decltype(type)::type;
  const int rows = (1 << 24) / static_cast<int>(cols) / 128 * 128;
  const auto x = tare::random_buffer<T>(tare::checked_size(rows, cols), 1);
  tare::device_buffer<T> y(x.size());
  const auto body = [&](auto kernel, int width) {
    return [&, kernel, width](cudaStream_t s) {
      kernel<<<rows / 128 * width, 128, 0, s>>>(static_cast<int>(cols), x.data(), y.data());
    };
  };
  tare::gbench::rank(state,
                     {{"naive", body(softmax<1, false, T>, 1)},
                      {"warp", body(softmax<32, false, T>, 32)},
                      {"online", body(softmax<32, true, T>, 32)}},
                     {}, {tare::input(x), tare::output(y)});
};
TARE_SWEEP("softmax", tare::types<float, __half>("type"), tare::powers_of_two("cols", 32, 2048),
           variants);

TARE_BENCHMARK_MAIN();
