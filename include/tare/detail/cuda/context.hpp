#pragma once

#include <tare/detail/cuda/device.hpp>
#include <tare/detail/cuda/driver.hpp>

namespace tare::detail {

/// Makes the context of a stream or device current, and puts back what was current before.
///
/// It goes through the driver, because cudaSetDevice makes a context: going back to device 0 with
/// it would make one on a card that the program never used.
class context_scope {
 public:
  /// `stream` is an explicit handle, or null for none.
  context_scope(cudaStream_t stream, std::optional<int> device)
      : context_scope(usable_driver(device)) {
    // Delegating has made this object whole, so its destructor runs if the rest throws.
    const bool own_stream =
        stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread;
    const int present = current_device();
    if (own_stream) {
      TARE_CHECK(api_.cuStreamGetCtx(stream, &context_));
    } else if (before_ != nullptr && device.value_or(present) == present) {
      context_ = before_;
    } else {
      retain_primary(device.value_or(present));
    }
    bind();
    device_ = current_device();
    if (device && *device != device_) {
      misuse("options.device is %d, but options.stream is on device %d.", *device, device_);
    }
  }

  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    api_.cuCtxSetCurrent(before_);
    if (retained_) api_.cuDevicePrimaryCtxRelease(*retained_);
  }

  /// Again, after user code that may have switched devices.
  void bind() const { TARE_CHECK(api_.cuCtxSetCurrent(context_)); }

  [[nodiscard]] const driver& api() const noexcept { return api_; }
  [[nodiscard]] void* context() const noexcept { return context_; }
  [[nodiscard]] int device() const noexcept { return device_; }

 private:
  explicit context_scope(const driver& api) : api_(api) {
    TARE_CHECK(api_.cuCtxGetCurrent(&before_));
  }

  static driver usable_driver(std::optional<int> device) {
    throw_if_pending("tare, before it had run anything,", cudaGetLastError());
    require_device(device.value_or(0), "options.device");
    return {};
  }

  void retain_primary(int ordinal) {
    const position here = process_wide::current_position;
    const position_scope target({here.phase, here.sample, ordinal});
    // The runtime takes a reference of its own here, so the context outlives tare's.
    TARE_CHECK(cudaInitDevice(ordinal, 0, 0));
    int device = 0;
    TARE_CHECK(api_.cuDeviceGet(&device, ordinal));
    TARE_CHECK(api_.cuDevicePrimaryCtxRetain(&context_, device));
    retained_ = device;
  }

  driver api_;
  void* before_ = nullptr;
  void* context_ = nullptr;
  std::optional<int> retained_;
  int device_ = 0;
};

}  // namespace tare::detail
