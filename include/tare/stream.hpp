#pragma once

#include <tare/check.hpp>
#include <tare/detail/cuda/default_stream.hpp>
#include <tare/detail/cuda/handle.hpp>

namespace tare {

/// Owns a stream on the current device, and converts to `cudaStream_t`.
class stream {
 public:
  stream() : stream(cudaStreamDefault) {}
  /// `flags` are those of `cudaStreamCreateWithFlags`.
  explicit stream(unsigned flags) {
    cudaStream_t raw = nullptr;
    TARE_CHECK(cudaStreamCreateWithFlags(&raw, flags));
    handle_ = decltype(handle_)(raw);
  }

  [[nodiscard]] cudaStream_t get() const noexcept { return handle_.get(); }
  operator cudaStream_t() const& noexcept { return get(); }
  operator cudaStream_t() const&& = delete;  // the stream would be gone before its use

  void synchronize() const { TARE_CHECK(cudaStreamSynchronize(get())); }

 private:
  detail::handle<cudaStream_t, cudaStreamDestroy> handle_;
};

}  // namespace tare
