// A card's identity, and an NVML that knows why its clock is low but has no energy counter. The
// machine's own NVML is never loaded.

#include <cstdio>
#include <cstring>
#include <string_view>

#include "double/machine.hpp"

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return sim::runtime_call([&] {
    const sim::device& card = sim::state().devices.at(static_cast<std::size_t>(device));
    *prop = {};
    std::snprintf(prop->name, sizeof prop->name, "Simulated card %d", device);
    for (int i = 0; i < 16; ++i) prop->uuid.bytes[i] = static_cast<char>(0x11 * i);
    prop->major = 9;
    prop->multiProcessorCount = 8;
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

char library = 0;

int start() { return 0; }

int find_card(const char* uuid, void** handle) {
  if (std::strcmp(uuid, "GPU-00112233-4455-6677-8899-aabbccddeeff") != 0) return 1;
  *handle = &library;
  return 0;
}

int clock_reasons(void* /*handle*/, unsigned long long* bits) {
  *bits = 4;  // the power cap
  return 0;
}

}  // namespace

// The linker sends the loading of libraries here (--wrap).
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void* __real_dlopen(const char* file, int mode);
extern "C" void* __wrap_dlopen(const char* file, int mode) {
  return std::string_view(file) == "libnvidia-ml.so.1" ? &library : __real_dlopen(file, mode);
}

extern "C" void* __real_dlsym(void* handle, const char* name);
extern "C" void* __wrap_dlsym(void* handle, const char* name) {
  if (handle != &library) return __real_dlsym(handle, name);
  const std::string_view wanted = name;
  if (wanted == "nvmlInit_v2") return reinterpret_cast<void*>(start);
  if (wanted == "nvmlDeviceGetHandleByUUID") return reinterpret_cast<void*>(find_card);
  if (wanted == "nvmlDeviceGetCurrentClocksThrottleReasons")
    return reinterpret_cast<void*>(clock_reasons);
  return nullptr;
}
// NOLINTEND(bugprone-reserved-identifier)
