// Another process on the same GPU. It prints a line when it has begun, and ends when its reader has
// gone, or after ten minutes. A step spins for some microseconds or copies some KiB each way, and a
// pause of some milliseconds follows it.
//   neighbour spin|copy|allocate [AMOUNT [PAUSE]]

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <tare/buffer.hpp>
#include <tare/detail/base/host_clock.hpp>
#include <vector>

#include "support/workloads.hpp"

int main(int argc, char** argv) try {
  const std::string_view job = argc > 1 ? argv[1] : "allocate";
  const int amount = argc > 2 ? std::stoi(argv[2]) : (job == "spin" ? 20'000 : 65'536);
  const int pause = argc > 3 ? std::stoi(argv[3]) : (job == "allocate" ? 5 : 0);
  workload::prepare();
  std::vector<tare::device_buffer<char>> held;
  tare::pinned_buffer<char> host(static_cast<std::size_t>(amount) << 10U);
  tare::device_buffer<char> device(host.size());
  std::puts("ready");
  std::fflush(stdout);
  pollfd reader{STDOUT_FILENO, 0, 0};
  const double end = tare::detail::host_now() + 600;
  while (tare::detail::host_now() < end && poll(&reader, 1, pause) == 0) {
    if (job == "spin") {
      workload::spin(nullptr, amount);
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
