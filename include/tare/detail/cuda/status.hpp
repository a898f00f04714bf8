#pragma once

#include <tare/detail/base/text.hpp>
#include <tare/detail/cuda/entry_points.hpp>

namespace tare::detail {

enum class fault { other, out_of_memory, no_device, context_lost };

/// A failed status of any library, in one form.
struct status {
  const char* library;
  int code;
  const char* name;
  fault kind = fault::other;
  const char* meaning = nullptr;
};

// Statuses that older toolkits have no names for.
inline constexpr int error_contained = 226;
inline constexpr int tensor_memory_leak = 721;
inline constexpr int mps_client_terminated = 810;
inline constexpr int external_device_error = 911;

/// The runtime and the driver give these faults the same numbers.
inline fault fault_of(int code) noexcept {
  const auto is_any = [code](auto... codes) { return ((code == codes) || ...); };
  if (code == cudaErrorMemoryAllocation) return fault::out_of_memory;
  if (is_any(cudaErrorNoDevice, cudaErrorInsufficientDriver, cudaErrorStubLibrary,
             cudaErrorSystemDriverMismatch, cudaErrorCompatNotSupportedOnDevice)) {
    return fault::no_device;
  }
  const bool sticky = is_any(
      cudaErrorECCUncorrectable, cudaErrorIllegalAddress, cudaErrorLaunchTimeout, cudaErrorAssert,
      cudaErrorHardwareStackError, cudaErrorIllegalInstruction, cudaErrorMisalignedAddress,
      cudaErrorInvalidAddressSpace, cudaErrorInvalidPc, cudaErrorLaunchFailure, error_contained,
      tensor_memory_leak, mps_client_terminated, external_device_error);
  return sticky ? fault::context_lost : fault::other;
}

inline status describe(cudaError_t code) noexcept {
  return {"CUDA runtime", code, cudaGetErrorName(code), fault_of(code), cudaGetErrorString(code)};
}

inline status describe(driver_status code) noexcept {
  status result{"CUDA driver", static_cast<int>(code), "status", fault_of(static_cast<int>(code))};
  driver_status (*get_name)(driver_status, const char**) = nullptr;
  const char* name = nullptr;
  if (entry_points().find(get_name, "cuGetErrorName", 6000) &&
      get_name(code, &name) == driver_status::success) {
    result.name = name;
  }
  return result;
}

// The other libraries' statuses are known by an enumerator, and their functions are found by
// argument, so that the core includes none of their headers.

template <class T, std::enable_if_t<sizeof(T::CUDA_SUCCESS) != 0, int> = 0>
status describe(T code) noexcept {
  return describe(static_cast<driver_status>(code));
}

template <class T>
status library_status(const char* library, T code, const char* name, T allocation_failed) noexcept {
  return {library, static_cast<int>(code), name,
          code == allocation_failed ? fault::out_of_memory : fault::other};
}

template <class T, std::enable_if_t<sizeof(T::CUBLAS_STATUS_SUCCESS) != 0, int> = 0>
status describe(T code) noexcept {
  return library_status("cuBLAS", code, cublasGetStatusName(code), T::CUBLAS_STATUS_ALLOC_FAILED);
}

template <class T, std::enable_if_t<sizeof(T::CUFFT_SUCCESS) != 0, int> = 0>
status describe(T code) noexcept {
  // cuFFT has no function for the name.
  // clang-format off
  const char* name = name_of(code, {
      "CUFFT_SUCCESS", "CUFFT_INVALID_PLAN", "CUFFT_ALLOC_FAILED", "CUFFT_INVALID_TYPE",
      "CUFFT_INVALID_VALUE", "CUFFT_INTERNAL_ERROR", "CUFFT_EXEC_FAILED", "CUFFT_SETUP_FAILED",
      "CUFFT_INVALID_SIZE", "CUFFT_UNALIGNED_DATA", "CUFFT_INCOMPLETE_PARAMETER_LIST",
      "CUFFT_INVALID_DEVICE", "CUFFT_PARSE_ERROR", "CUFFT_NO_WORKSPACE", "CUFFT_NOT_IMPLEMENTED",
      "CUFFT_LICENSE_ERROR", "CUFFT_NOT_SUPPORTED", "CUFFT_MISSING_DEPENDENCY",
      "CUFFT_NVRTC_FAILURE", "CUFFT_NVJITLINK_FAILURE", "CUFFT_NVSHMEM_FAILURE"});
  // clang-format on
  return library_status("cuFFT", code, name, T::CUFFT_ALLOC_FAILED);
}

template <class T, std::enable_if_t<sizeof(T::CUSPARSE_STATUS_SUCCESS) != 0, int> = 0>
status describe(T code) noexcept {
  return library_status("cuSPARSE", code, cusparseGetErrorName(code),
                        T::CUSPARSE_STATUS_ALLOC_FAILED);
}

template <class T, std::enable_if_t<sizeof(T::CUSOLVER_STATUS_SUCCESS) != 0, int> = 0>
status describe(T code) noexcept {
  return library_status("cuSOLVER", code, "status", T::CUSOLVER_STATUS_ALLOC_FAILED);
}

template <class T, std::enable_if_t<sizeof(T::CURAND_STATUS_SUCCESS) != 0, int> = 0>
status describe(T code) noexcept {
  return library_status("cuRAND", code, "status", T::CURAND_STATUS_ALLOCATION_FAILED);
}

template <class T, std::enable_if_t<sizeof(T::ncclSuccess) != 0, int> = 0>
status describe(T code) noexcept {
  return {"NCCL", static_cast<int>(code), ncclGetErrorString(code)};
}

template <class T, class = void>
inline constexpr bool is_status = false;

template <class T>
inline constexpr bool is_status<
    T, std::enable_if_t<std::is_enum_v<T> &&
                        std::is_same_v<decltype(detail::describe(std::declval<T>())), status>>> =
    true;

}  // namespace tare::detail
