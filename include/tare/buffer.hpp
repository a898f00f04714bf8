#pragma once

#include <tare/detail/cuda/allocation.hpp>

namespace tare {

/// The product of the extents in 64 bits, where `nx * ny * nz` would overflow an int. Throws for a
/// negative extent, and for a product that doesn't fit.
template <class... Integers>
std::uint64_t checked_size(Integers... extents) {
  std::uint64_t product = 1;
  ((product = detail::checked_times(product, extents)), ...);
  return product;
}

/// Owns memory on the current device.
template <class T>
class device_buffer : public detail::buffer_base<T, detail::device_memory> {
 public:
  device_buffer() noexcept = default;
  /// The elements are not initialized.
  explicit device_buffer(std::size_t size)
      : device_buffer::buffer_base(detail::allocate_device(checked_size(size, sizeof(T))), size) {}
  /// The copy has landed when this returns, so any stream may read it.
  explicit device_buffer(const std::vector<T>& values) : device_buffer(values.size()) {
    if (values.empty()) return;
    TARE_CHECK(cudaMemcpy(this->data(), values.data(), this->size_bytes(), cudaMemcpyHostToDevice));
    TARE_CHECK(cudaDeviceSynchronize());
  }

  /// Waits for all work on the device, then downloads.
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(this->size());
    if (values.empty()) return values;
    TARE_CHECK(cudaDeviceSynchronize());
    TARE_CHECK(cudaMemcpy(values.data(), this->data(), this->size_bytes(), cudaMemcpyDeviceToHost));
    return values;
  }
};

/// Owns page-locked host memory, which copies need in order to be asynchronous.
template <class T>
class pinned_buffer : public detail::buffer_base<T, detail::pinned_memory> {
 public:
  pinned_buffer() noexcept = default;
  /// The elements are not initialized. More than the host can hold is refused at once.
  explicit pinned_buffer(std::size_t size)
      : pinned_buffer::buffer_base(
            detail::allocate_pinned(detail::require_host_room(checked_size(size, sizeof(T)))),
            size) {}

  T& operator[](std::size_t index) noexcept { return this->data()[index]; }
  const T& operator[](std::size_t index) const noexcept { return this->data()[index]; }
  [[nodiscard]] T* begin() noexcept { return this->data(); }
  [[nodiscard]] const T* begin() const noexcept { return this->data(); }
  [[nodiscard]] T* end() noexcept { return begin() + this->size(); }
  [[nodiscard]] const T* end() const noexcept { return begin() + this->size(); }
};

}  // namespace tare
