#pragma once

#include <tare/check.hpp>
#include <tare/detail/cuda/handle.hpp>

namespace tare {

/// Owns an event on the current device, and converts to `cudaEvent_t`.
class event {
 public:
  event() : event(cudaEventDefault) {}
  /// `flags` are those of `cudaEventCreateWithFlags`.
  explicit event(unsigned flags) {
    cudaEvent_t raw = nullptr;
    TARE_CHECK(cudaEventCreateWithFlags(&raw, flags));
    handle_ = decltype(handle_)(raw);
  }

  [[nodiscard]] cudaEvent_t get() const noexcept { return handle_.get(); }
  operator cudaEvent_t() const& noexcept { return get(); }
  operator cudaEvent_t() const&& = delete;  // the event would be gone before its use

  void synchronize() const { TARE_CHECK(cudaEventSynchronize(get())); }

 private:
  detail::handle<cudaEvent_t, cudaEventDestroy> handle_;
};

}  // namespace tare
