// Which launch configuration is fastest? The illegal ones, and those that leave part of the output
// unwritten, are listed with their reasons. Give it a file's name to save the result.

#include <iostream>
#include <string>
#include <tare/fill.hpp>
#include <tare/report.hpp>
#include <tare/tare.hpp>
#include <vector>

__global__ void negate(unsigned each, const float* x, float* y) {
  const unsigned first = blockIdx.x * blockDim.x * each + threadIdx.x;
  for (unsigned i = 0; i < each; ++i) y[first + i * blockDim.x] = -x[first + i * blockDim.x];
}

int main(int argc, char** argv) try {
  const unsigned n = 1 << 22;
  const auto x = tare::random_buffer<float>(n, 1);
  tare::device_buffer<float> y(n);

  std::vector<tare::candidate> all;
  for (const unsigned block : {64, 256, 1024, 2048}) {
    for (const unsigned each : {1, 3, 4, 16}) {
      all.emplace_back(std::to_string(block) + " threads x " + std::to_string(each),
                       [&, block, each](cudaStream_t s) {
                         negate<<<n / block / each, block, 0, s>>>(each, x.data(), y.data());
                       });
    }
  }
  const tare::ranking ranked = tare::rank(all, {}, {tare::input(x), tare::output(y)});
  std::cout << ranked << "\nUse " << ranked.best().name() << ".\n";

  tare::report file;
  file.add("negate", ranked);
  if (argc > 1) file.save(argv[1]);
  return ranked["256 threads x 3"].reason().empty() ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
