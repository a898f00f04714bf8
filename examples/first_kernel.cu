// One kernel, timed on cold data. tare checks the inputs and the result.

#include <iostream>
#include <tare/tare.hpp>
#include <vector>

__global__ void saxpy(int n, float a, const float* x, const float* y, float* z) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < static_cast<unsigned>(n)) z[i] = a * x[i] + y[i];
}

int main() try {
  const int n = 1 << 24;
  const tare::device_buffer<float> x(std::vector<float>(n, 0.3F));
  const tare::device_buffer<float> y(std::vector<float>(n, 0.7F));
  tare::device_buffer<float> z(n);

  const auto body = [&](cudaStream_t s) {
    saxpy<<<n / 256, 256, 0, s>>>(n, 0.1F, x.data(), y.data(), z.data());
  };
  const tare::result r = tare::measure(
      body, {},
      {tare::input(x), tare::input(y), tare::output(z).expect(std::vector<float>(n, 0.73F))});
  std::cout << r << '\n';
  return r.valid() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
