#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <mutex>
#include <optional>
#include <tare/check.hpp>
#include <tare/detail/device.hpp>
#include <tare/detail/driver.hpp>
#include <tare/detail/text.hpp>
#include <tare/error.hpp>

namespace tare::detail {

/// Makes the context of a stream or device current, and puts back what was current before.
///
/// It goes through the driver, because cudaSetDevice makes a context: going back to device 0 with
/// it would make one on a card that the program never used.
class context_scope {
 public:
  /// `stream` is an explicit handle, or null for none.
  TARE_DETAIL_COLD context_scope(cudaStream_t stream, std::optional<int> device)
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
      misuse(format("options.device is %d, but options.stream is on device %d.", *device, device_));
    }
  }

  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    api_.cuCtxSetCurrent(before_);
    if (retained_) api_.cuDevicePrimaryCtxRelease(*retained_);
  }

  /// Again, after user code that may have switched devices.
  TARE_DETAIL_COLD void bind() const { TARE_CHECK(api_.cuCtxSetCurrent(context_)); }

  [[nodiscard]] const driver& api() const noexcept { return api_; }
  [[nodiscard]] void* context() const noexcept { return context_; }
  [[nodiscard]] int device() const noexcept { return device_; }

 private:
  explicit context_scope(const driver& api) : api_(api) {
    TARE_CHECK(api_.cuCtxGetCurrent(&before_));
  }

  TARE_DETAIL_COLD static driver usable_driver(std::optional<int> device) {
    disown("tare, before it had run anything,", cudaGetLastError());
    require_device(device.value_or(0), "options.device");
    return {};
  }

  TARE_DETAIL_COLD void retain_primary(int ordinal) {
    const position_scope target(on_device(ordinal));
    // The runtime takes a reference of its own here, so the context outlives tare's.
    TARE_CHECK(cudaInitDevice(ordinal, 0, 0));
    int device = 0;
    TARE_CHECK(api_.cuDeviceGet(&device, ordinal));
    TARE_CHECK(api_.cuDevicePrimaryCtxRetain(&context_, device));
    retained_ = device;
  }

  static position on_device(int ordinal) noexcept {
    position here = current_position();
    here.device = ordinal;
    return here;
  }

  driver api_;
  void* before_ = nullptr;
  void* context_ = nullptr;
  std::optional<int> retained_;
  int device_ = 0;
};

/// What measurements on one device share. It owns no CUDA resource, so it can be static.
struct device_state {
  /// Recursive, since a body's untimed code may build a graph or measure something else.
  std::recursive_mutex turn;
  /// The clock, in hertz, that the card holds when it is rested; 0 until it is known.
  double rested_clock = 0;
};

inline device_state& state_of(int device) noexcept {
  static std::array<device_state, 64> states;
  return states[static_cast<std::size_t>(device) % states.size()];
}

}  // namespace tare::detail
