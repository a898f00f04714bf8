// A card's identity, and an NVML that knows why its clock is low but has no energy counter.

#include <cstdio>
#include <cstring>
#include <string_view>

#include "double/driver.hpp"
#include "double/machine.hpp"

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return sim::runtime_call([&] {
    const sim::device& card = sim::state().devices.at(static_cast<std::size_t>(device));
    *prop = {};
    std::snprintf(prop->name, sizeof prop->name, "Simulated card %d", device);
    for (int i = 0; i < 16; ++i) prop->uuid.bytes[i] = static_cast<char>(0x11 * i);
    prop->major = card.capability / 10;
    prop->minor = card.capability % 10;
    prop->multiProcessorCount = card.sms;
    prop->warpSize = 32;
    prop->maxThreadsPerBlock = 1024;
    prop->maxThreadsPerMultiProcessor = 2048;
    prop->regsPerBlock = prop->regsPerMultiprocessor = 65536;
    prop->sharedMemPerBlock = 48 << 10;
    prop->sharedMemPerBlockOptin = 227 << 10;
    prop->sharedMemPerMultiprocessor = 228 << 10;
    prop->reservedSharedMemPerBlock = 1 << 10;
    prop->totalGlobalMem = card.total;
    prop->l2CacheSize = static_cast<int>(card.l2);
    return cudaSuccess;
  });
}

namespace {

int start() { return 0; }

int find_card(const char* uuid, void** handle) {
  if (std::strcmp(uuid, "GPU-00112233-4455-6677-8899-aabbccddeeff") != 0) return 1;
  if (!sim::current_device().nvml_knows_it) return 1;
  *handle = &sim::current_device();  // all cards have this identity
  return 0;
}

int clock_reasons(void* handle, unsigned long long* bits) {
  constexpr unsigned idle = 1;
  constexpr unsigned power_cap = 4;
  constexpr unsigned heat_limit = 0x20;
  const sim::device& card = *static_cast<const sim::device*>(handle);
  *bits = card.is_overheated ? heat_limit : card.heat > 0 ? power_cap : idle;
  return 0;
}

/// It only counts them, and so never finds room for their list.
int running_processes(void* handle, unsigned* count, void* /*list*/) {
  constexpr int not_supported = 3;
  constexpr int insufficient_size = 7;
  const std::lock_guard guard(sim::lock());
  const sim::device& card = *static_cast<const sim::device*>(handle);
  if (!card.lists_processes) return not_supported;
  *count = card.time_sliced || card.neighbour_burst > 0 || card.foreign(sim::now()) > 0 ? 2 : 1;
  return insufficient_size;
}

int confidential_mode(unsigned* mode) {
  mode[1] = sim::state().is_confidential ? 1 : 0;
  return 0;
}

}  // namespace

void* sim::nvml_function(const char* name) {
  const std::string_view wanted = name;
  ++state().nvml_calls;
  if (wanted == "nvmlSystemGetConfComputeState") return erased(confidential_mode);
  if (wanted == "nvmlInit_v2") return erased(start);
  if (wanted == "nvmlDeviceGetHandleByUUID") return erased(find_card);
  if (wanted == "nvmlDeviceGetCurrentClocksThrottleReasons") return erased(clock_reasons);
  return wanted == "nvmlDeviceGetComputeRunningProcesses_v3" ? erased(running_processes) : nullptr;
}
