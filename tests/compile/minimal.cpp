// The least benchmark, for every compiler and toolkit to take.

#include <iostream>
#include <tare/tare.hpp>

int main() try {
  tare::device_buffer<float> x(1 << 20);
  std::cout << tare::measure([&](cudaStream_t s) {
    TARE_CHECK(cudaMemsetAsync(x.data(), 0, x.size_bytes(), s));
  }) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
