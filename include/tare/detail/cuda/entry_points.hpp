#pragma once

#include <cuda_runtime.h>

#include <tare/detail/base/standard.hpp>

#if CUDART_VERSION < 12000
#error "tare needs CUDA 12 or later"
#endif

namespace tare::detail {

/// A CUresult, without <cuda.h>.
enum class driver_status : unsigned { success = 0 };

/// Finds driver functions at run time, so that nothing links -lcuda. Makes no context.
class entry_points {
 public:
  entry_points() noexcept {
    void* address = nullptr;
#if CUDART_VERSION >= 12050
    status_ = cudaGetDriverEntryPointByVersion("cuGetProcAddress", &address, 12000,
                                               cudaEnableLegacyStream, nullptr);
#else
    status_ =
        cudaGetDriverEntryPoint("cuGetProcAddress", &address, cudaEnableLegacyStream, nullptr);
#endif
    if (status_ == cudaSuccess) find_ = reinterpret_cast<decltype(find_)>(address);
  }

  [[nodiscard]] cudaError_t status() const noexcept { return status_; }

  /// `version` pins the signature. `function` is null afterwards if the driver lacks it.
  template <class Function>
  bool find(Function*& function, const char* name, int version) const noexcept {
    void* address = nullptr;
    const bool found = find_ != nullptr && find_(name, &address, version, cudaEnableLegacyStream,
                                                 nullptr) == driver_status::success;
    function = found ? reinterpret_cast<Function*>(address) : nullptr;
    return function != nullptr;
  }

 private:
  driver_status (*find_)(const char*, void**, int, std::uint64_t, void*) = nullptr;
  cudaError_t status_ = cudaSuccess;
};

}  // namespace tare::detail
