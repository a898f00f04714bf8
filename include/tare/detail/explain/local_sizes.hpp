#pragma once

#include <tare/detail/cuda/entry_points.hpp>
#include <tare/detail/explain/feed.hpp>

namespace tare::detail {

/// Each kernel's local memory, which a trace gives as 0. The driver knows it, given the handle that
/// a launch passes.
class local_sizes {
 public:
  /// The `activity_feed` must have been made with `on_call` and this object.
  void watch(const activity_feed& feed, bool on) {
    const entry_points driver;
    driver.find(of_function_, "cuFuncGetAttribute", 2020);
    driver.find(of_kernel_, "cuKernelGetAttribute", 12000);
    for (const CUpti_CallbackId launch :
         {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
          CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz})
      feed.watch_call(launch, on);
  }

  /// On whichever thread has launched.
  static void CUPTIAPI on_call(void* self, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id,
                               const void* data) noexcept {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (call.callbackSite != CUPTI_API_EXIT || call.symbolName == nullptr ||
        *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
      return;
    const bool extended = id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
                          id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz;
    // It is the first parameter, or the one after the configuration.
    void* kernel = static_cast<void* const*>(call.functionParams)[extended ? 1 : 0];
    static_cast<local_sizes*>(self)->note(call.symbolName, kernel);
  }

  /// For each thread; empty for a kernel that wasn't launched while this watched.
  [[nodiscard]] std::optional<std::uint64_t> bytes(const std::string& demangled_name) const {
    const std::lock_guard guard(lock_);
    const auto found = bytes_.find(demangled_name);
    return found == bytes_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  /// The handle may be of either kind.
  void note(const char* name, void* kernel) {
    constexpr auto local = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
    const auto device = static_cast<int>(process_wide::mailbox().device);
    int size = 0;
    if (of_function_(&size, local, kernel) != CUDA_SUCCESS &&
        of_kernel_(&size, local, kernel, device) != CUDA_SUCCESS)
      return;
    const std::lock_guard guard(lock_);
    bytes_[demangled(name)] = static_cast<std::uint64_t>(size);
  }

  CUresult (*of_function_)(int*, CUfunction_attribute, void*) = nullptr;
  CUresult (*of_kernel_)(int*, CUfunction_attribute, void*, int) = nullptr;
  mutable std::mutex lock_;
  std::map<std::string, std::uint64_t> bytes_;
};

}  // namespace tare::detail
