#pragma once

#include <cuda_runtime.h>

#include <tare/detail/base/standard.hpp>

namespace tare::detail {

/// A destructor can't report a failure, and leaving it pending would blame the next call.
template <class Status>
void discard(Status status) noexcept {
  if (status != Status{}) static_cast<void>(cudaGetLastError());
}

/// The move-only owner of any CUDA resource. Zero can be a live handle, so ownership is a flag.
template <class T, auto Destroy>
class handle {
 public:
  handle() noexcept = default;
  explicit handle(T value) noexcept : value_(value), owned_(true) {}
  handle(handle&& other) noexcept
      : value_(std::exchange(other.value_, T{})), owned_(std::exchange(other.owned_, false)) {}
  handle& operator=(handle&& other) noexcept {
    handle taken(std::move(other));
    std::swap(value_, taken.value_);
    std::swap(owned_, taken.owned_);
    return *this;
  }
  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  ~handle() {
    if (owned_) discard(Destroy(value_));
  }

  [[nodiscard]] T get() const noexcept { return value_; }
  explicit operator bool() const noexcept { return owned_; }

 private:
  T value_{};
  bool owned_ = false;
};

}  // namespace tare::detail
