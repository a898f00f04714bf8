#pragma once

#include <cuda_runtime.h>

#include <tare/check.hpp>
#include <tare/detail/base/misuse.hpp>
#include <tare/detail/base/text.hpp>
#include <tare/detail/cuda/entry_points.hpp>

namespace tare::detail {

/// The driver functions that tare calls, under their own names. Contexts, libraries, kernels and
/// functions are opaque pointers.
struct driver {
  driver_status (*cuDeviceGet)(int*, int) = nullptr;
  driver_status (*cuDevicePrimaryCtxRetain)(void**, int) = nullptr;
  driver_status (*cuDevicePrimaryCtxRelease)(int) = nullptr;
  driver_status (*cuCtxGetCurrent)(void**) = nullptr;
  driver_status (*cuCtxSetCurrent)(void*) = nullptr;
  driver_status (*cuStreamGetCtx)(cudaStream_t, void**) = nullptr;
  driver_status (*cuLibraryLoadData)(void**, const void*, void*, void*, unsigned, void*, void*,
                                     unsigned) = nullptr;
  driver_status (*cuLibraryGetKernel)(void**, void*, const char*) = nullptr;
  driver_status (*cuKernelGetFunction)(void**, void*) = nullptr;
  driver_status (*cuLaunchKernel)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                  unsigned, cudaStream_t, void**, void**) = nullptr;
  /// These two are null before driver 12.5.
  driver_status (*cuCtxWaitEvent)(void*, cudaEvent_t) = nullptr;
  driver_status (*cuCtxRecordEvent)(void*, cudaEvent_t) = nullptr;

  driver() {
    const entry_points points;
    throw_if_failed("cudaGetDriverEntryPoint", points.status());
    const auto need = [&](auto& function, const char* name, int version) {
      if (!points.find(function, name, version)) lacks(name);
    };
    need(cuDeviceGet, "cuDeviceGet", 2000);
    need(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", 7000);
    need(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease", 11000);
    need(cuCtxGetCurrent, "cuCtxGetCurrent", 4000);
    need(cuCtxSetCurrent, "cuCtxSetCurrent", 4000);
    need(cuStreamGetCtx, "cuStreamGetCtx", 9020);
    need(cuLibraryLoadData, "cuLibraryLoadData", 12000);
    need(cuLibraryGetKernel, "cuLibraryGetKernel", 12000);
    need(cuKernelGetFunction, "cuKernelGetFunction", 12000);
    need(cuLaunchKernel, "cuLaunchKernel", 4000);
    points.find(cuCtxWaitEvent, "cuCtxWaitEvent", 12050);
    points.find(cuCtxRecordEvent, "cuCtxRecordEvent", 12050);
  }

  [[nodiscard]] bool has_context_events() const noexcept {
    return cuCtxWaitEvent != nullptr && cuCtxRecordEvent != nullptr;
  }

 private:
  [[noreturn]] static void lacks(const char* name) {
    misuse("the NVIDIA driver doesn't provide %s; tare needs a driver for CUDA 12.", name);
  }
};

}  // namespace tare::detail
