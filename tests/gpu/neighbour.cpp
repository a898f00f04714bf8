// Another process on the same GPU. It prints a line when it has begun, and ends when its reader has
// gone, or after 20 s.
//   neighbour spin|copy|allocate

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <tare/buffer.hpp>
#include <tare/detail/base/host_clock.hpp>
#include <vector>

#include "support/workloads.hpp"

int main(int argc, char** argv) try {
  const std::string_view job = argc > 1 ? argv[1] : "allocate";
  workload::prepare();
  std::vector<tare::device_buffer<char>> held;
  tare::pinned_buffer<char> host(std::size_t{64} << 20U);
  tare::device_buffer<char> device(host.size());
  std::puts("ready");
  std::fflush(stdout);
  pollfd reader{STDOUT_FILENO, 0, 0};
  const double end = tare::detail::host_now() + 20;
  while (tare::detail::host_now() < end && poll(&reader, 1, job == "allocate" ? 5 : 0) == 0) {
    if (job == "spin") {
      workload::spin(nullptr, 20'000);
      TARE_CHECK(cudaDeviceSynchronize());
    } else if (job == "copy") {
      TARE_CHECK(cudaMemcpy(host.data(), device.data(), host.size(), cudaMemcpyDefault));
      TARE_CHECK(cudaMemcpy(device.data(), host.data(), host.size(), cudaMemcpyDefault));
    } else {
      held.emplace_back(std::size_t{2} << 20U);
    }
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
