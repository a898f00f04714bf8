#pragma once

#include <cuda_runtime.h>

#include <tare/detail/base/linkage.hpp>
#include <tare/detail/base/standard.hpp>

namespace tare::detail {

namespace process_wide {
/// Set while this thread leaves a measurement whose context was reset. Its resources are gone, and
/// the driver would crash on their handles. Also set by `context_scope::abandon`.
TARE_DETAIL_PROCESS_WIDE inline thread_local bool context_is_gone = false;
}  // namespace process_wide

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
    if (owned_ && !process_wide::context_is_gone) discard(Destroy(value_));
  }

  [[nodiscard]] T get() const noexcept { return value_; }
  explicit operator bool() const noexcept { return owned_; }

 private:
  T value_{};
  bool owned_ = false;
};

/// What the two buffers share.
template <class T, class Memory>
class buffer_base {
  // Not is_trivially_copyable, which CUDA's own __half2 fails.
  static_assert(std::is_trivially_destructible_v<T>, "a buffer's elements are plain bytes");

 public:
  using value_type = T;

  [[nodiscard]] T* data() noexcept { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const noexcept { return memory_ ? size_ : 0; }
  [[nodiscard]] std::size_t size_bytes() const noexcept { return size() * sizeof(T); }

 protected:
  buffer_base() noexcept = default;
  buffer_base(Memory memory, std::size_t size) noexcept : memory_(std::move(memory)), size_(size) {}

 private:
  Memory memory_;
  std::size_t size_ = 0;
};

}  // namespace tare::detail
