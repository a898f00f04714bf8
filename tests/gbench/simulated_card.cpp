// What a result file asks of the runtime and the core doesn't, and the number of simulated cards.

#include <cstdio>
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

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return sim::runtime_call([&] {
    const sim::device& card = sim::state().devices.at(static_cast<std::size_t>(device));
    *prop = {};
    std::snprintf(prop->name, sizeof prop->name, "Simulated card %d", device);
    for (int i = 0; i < 16; ++i) prop->uuid.bytes[i] = static_cast<char>(0x11 * i);
    prop->major = 9;
    prop->multiProcessorCount = 8;
    prop->totalGlobalMem = card.total;
    prop->l2CacheSize = static_cast<int>(card.l2);
    return cudaSuccess;
  });
}

cudaError_t cudaDriverGetVersion(int* driverVersion) { return answer(driverVersion, 13020); }
cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) { return answer(runtimeVersion, 12080); }
