#pragma once

#include <cublas_v2.h>

#include <tare/buffer.hpp>
#include <tare/options.hpp>
#include <tare/stream.hpp>

namespace tare::cublas {

enum class math {
  standard,  ///< Every type is computed with at least its own precision.
  tf32,      ///< FP32 inputs may be cut to 10 bits of mantissa, for the tensor cores.
};

inline const char* to_string(math value) noexcept {
  return value == math::tf32 ? "tf32" : "standard";
}

/// A cuBLAS handle on the current device, with a workspace of its own. cuBLAS then allocates
/// nothing in a call, so a capture holds no memory nodes. Calls share the workspace: use one handle
/// for each stream that runs at the same time.
class handle {
 public:
  /// What NVIDIA recommends for Hopper, and more than earlier cards need.
  static constexpr std::size_t default_workspace_bytes = std::size_t{32} << 20U;

  explicit handle(math mode = math::standard, std::size_t workspace_bytes = default_workspace_bytes)
      : math_(not_overridden(mode)), workspace_(workspace_bytes) {
    cublasHandle_t raw = nullptr;
    TARE_CHECK(cublasCreate(&raw));
    handle_ = decltype(handle_)(raw);
    if (mode == math::tf32) TARE_CHECK(cublasSetMathMode(raw, CUBLAS_TF32_TENSOR_OP_MATH));
  }

  /// The raw handle, bound to `stream`: `cublasSgemm(blas.on(s), ...)`. A routine that returns a
  /// scalar waits for the GPU unless `scalars` is CUBLAS_POINTER_MODE_DEVICE.
  template <bool PerThread = detail::per_thread_here>
  [[nodiscard]] cublasHandle_t on(cudaStream_t stream,
                                  cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_HOST) {
    return bind(detail::explicit_stream(stream, PerThread), scalars);
  }

  [[nodiscard]] math math_mode() const noexcept { return math_; }

  /// For cuBLASLt, which accepts the raw handle but takes its workspace as an argument.
  [[nodiscard]] void* workspace() noexcept { return workspace_.data(); }
  [[nodiscard]] std::size_t workspace_bytes() const noexcept { return workspace_.size(); }

 private:
  /// These variables beat the handle's mode, and cublasGetMathMode doesn't show them.
  static math not_overridden(math mode) {
    const char* set = std::getenv("NVIDIA_TF32_OVERRIDE");
    if (set != nullptr && std::string_view(set) == (mode == math::tf32 ? "0" : "1")) {
      detail::misuse(
          "NVIDIA_TF32_OVERRIDE=%s overrules math::%s, so FP32 and TF32 would be "
          "confused. Unset it.",
          set, to_string(mode));
    }
    for (const char* name :
         {"CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
      set = std::getenv(name);
      if (set == nullptr || *set == '\0' || std::string_view(set) == "0") continue;
      detail::misuse(
          "%s=%s overrules math::%s, so emulated and native arithmetic would be confused. Unset "
          "it.",
          name, set, to_string(mode));
    }
    return mode;
  }

  cublasHandle_t bind(cudaStream_t stream, cublasPointerMode_t scalars) {
    cublasHandle_t raw = handle_.get();
    cublasMath_t now = CUBLAS_DEFAULT_MATH;
    TARE_CHECK(cublasGetMathMode(raw, &now));
    const int base = now & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    // The bits for FP32 by BF16x9 and FP64 by fixed point, which older headers have no names for.
    constexpr int emulation = 4 | 8;
    if ((base & emulation) != 0) {
      detail::misuse(
          "cublasSetMathMode has turned on emulation in a handle that was made for math::%s. Time "
          "emulation with a cublasHandle_t of your own.",
          to_string(math_));
    }
    // The deprecated mode 1 lets FP32 routines use the tensor cores as well.
    if ((base == CUBLAS_TF32_TENSOR_OP_MATH || base == 1) != (math_ == math::tf32)) {
      detail::misuse(
          "cublasSetMathMode has changed a handle that was made for math::%s. Make one handle for "
          "each mode.",
          to_string(math_));
    }
    TARE_CHECK(cublasSetStream(raw, stream));  // always goes back to cuBLAS's own workspace
    TARE_CHECK(cublasSetWorkspace(raw, workspace_.data(), workspace_.size()));
    TARE_CHECK(cublasSetPointerMode(raw, scalars));
    return raw;
  }

  math math_;
  device_buffer<std::byte> workspace_;
  detail::handle<cublasHandle_t, cublasDestroy> handle_;
};

// What one call on real elements does: a multiplication and an addition are a FLOP each, and each
// operand crosses the memory bus once. GEMM and GEMV are for beta = 0, which doesn't read the
// output.

template <class In, class Out = In>
work gemm_work(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch = 1) {
  const std::uint64_t read = checked_size(checked_size(m, k) + checked_size(k, n), sizeof(In));
  return {checked_size(read + checked_size(m, n, sizeof(Out)), batch),
          2 * static_cast<double>(checked_size(m, n, batch)) * static_cast<double>(k)};
}

template <class T>
work gemv_work(std::int64_t m, std::int64_t n) {
  return gemm_work<T>(m, 1, n);
}

/// One triangle is read and written.
template <class T>
work syr_work(std::int64_t n) {
  const std::uint64_t twice_triangle = checked_size(n, n) + checked_size(n);
  return {checked_size(twice_triangle + checked_size(n), sizeof(T)),
          static_cast<double>(twice_triangle)};
}

template <class T>
work axpy_work(std::int64_t n) {
  return {checked_size(3, n, sizeof(T)), 2 * static_cast<double>(n)};
}

template <class T>
work dot_work(std::int64_t n) {
  return {checked_size(2, n, sizeof(T)), 2 * static_cast<double>(n)};
}

}  // namespace tare::cublas
