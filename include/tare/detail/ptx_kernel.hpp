#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <tare/check.hpp>
#include <tare/detail/driver.hpp>
#include <tare/detail/text.hpp>

namespace tare::detail {

/// Every parameter of tare's kernels is 64 bits wide.
using kernel_arguments = std::array<std::uint64_t, 7>;

inline std::uint64_t address_of(const volatile void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// A library belongs to no context, so one serves every device and survives a reset. Callers keep
/// it for the life of the process.
TARE_DETAIL_COLD inline void* load_library(const driver& api, const char* code) {
  void* library = nullptr;
  TARE_CHECK(api.cuLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
  return library;
}

/// One kernel of a library, loaded into the current context.
class ptx_kernel {
 public:
  ptx_kernel() = default;
  TARE_DETAIL_COLD ptx_kernel(const driver& api, void* library, const char* name) : api_(&api) {
    void* found = nullptr;
    TARE_CHECK(api.cuLibraryGetKernel(&found, library, name));
    TARE_CHECK(api.cuKernelGetFunction(&function_, found));
  }

  TARE_DETAIL_COLD void launch(cudaStream_t stream, kernel_arguments arguments, unsigned blocks,
                               unsigned threads) const {
    std::array<void*, std::tuple_size_v<kernel_arguments>> pointers{};
    for (std::size_t i = 0; i < pointers.size(); ++i) pointers[i] = &arguments[i];
    TARE_CHECK(api_->cuLaunchKernel(function_, blocks, 1, 1, threads, 1, 1, 0, stream,
                                    pointers.data(), nullptr));
  }

 private:
  const driver* api_ = nullptr;
  void* function_ = nullptr;
};

}  // namespace tare::detail
