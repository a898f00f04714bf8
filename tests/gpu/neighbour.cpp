// Another process on the same GPU. It prints a line when it has begun, and ends when its reader has
// gone, or after 20 s.
//   neighbour spin|allocate

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <tare/buffer.hpp>
#include <tare/detail/base/host_clock.hpp>
#include <vector>

#include "support/workloads.hpp"

int main(int argc, char** argv) try {
  const bool spins = argc > 1 && std::string_view(argv[1]) == "spin";
  workload::prepare();
  std::vector<tare::device_buffer<char>> held;
  std::puts("ready");
  std::fflush(stdout);
  pollfd reader{STDOUT_FILENO, 0, 0};
  const double end = tare::detail::host_now() + 20;
  while (tare::detail::host_now() < end && poll(&reader, 1, spins ? 0 : 5) == 0) {
    if (spins) {
      workload::spin(nullptr, 20'000);
      TARE_CHECK(cudaDeviceSynchronize());
    } else {
      held.emplace_back(std::size_t{2} << 20U);
    }
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
