// Which block size is fastest? All candidates share one set-up, and the illegal one fails alone.
// Each call gets the same x, and each candidate must leave in it what the baseline does.

#include <iostream>
#include <tare/tare.hpp>
#include <vector>

__global__ void scale(unsigned n, float* x) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = -x[i];
}

int main() try {
  const unsigned n = 1 << 24;
  tare::device_buffer<float> x(std::vector<float>(n, 0.3F));
  const auto with_block = [&](unsigned block) {
    return [&, block](cudaStream_t s) { scale<<<n / block, block, 0, s>>>(n, x.data()); };
  };

  const std::vector<unsigned> blocks{32, 128, 256, 1024, 2048};
  std::vector<decltype(with_block(0))> candidates;
  candidates.reserve(blocks.size());
  for (const unsigned block : blocks) candidates.push_back(with_block(block));
  const std::vector<tare::comparison> all =
      tare::compare(with_block(256), candidates, {}, {tare::in_out(x)});
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::cout << blocks[i] << " threads against 256, " << all[i] << '\n';
  }
  return all.front().valid() && !all.back().valid() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
