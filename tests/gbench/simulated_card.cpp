// What a result file asks of the runtime and the core doesn't, and the number of simulated cards.

#include <cstdlib>

#include "double/machine.hpp"

namespace {

[[maybe_unused]] const bool cards_are_set = [] {
  if (const char* count = std::getenv("SIMULATED_GPUS"))
    sim::state().device_count = std::atoi(count);
  return true;
}();

cudaError_t answer(int* place, int value) {
  *place = value;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* driverVersion) { return answer(driverVersion, 13020); }
cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) { return answer(runtimeVersion, 12080); }
