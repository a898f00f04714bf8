#pragma once

#include <tare/detail/base/rotation_uses.hpp>
#include <tare/memory.hpp>

namespace tare {

/// Device copies of one input, enough to fill L2 twice: cold data for `mode::batch` and
/// `mode::graph`, whose calls would otherwise find their input in the cache.
template <class T>
class rotation {
 public:
  /// `source` holds `size` elements, on the device or the host. Unless that is pageable memory,
  /// each copy is as well or as badly aligned as it is.
  rotation(const T* source, std::size_t size) : size_(size) {
    const std::uint64_t bytes = checked_size(size, sizeof(T));
    if (bytes == 0 || source == nullptr) detail::misuse("a rotation needs at least one element.");
    constexpr std::uint64_t alignment = 256;  // as cudaMalloc's
    if (detail::attributes_of(source).type != cudaMemoryTypeUnregistered)
      skew_ = reinterpret_cast<std::uintptr_t>(source) % alignment;
    stride_ = (skew_ + bytes + alignment - 1) / alignment * alignment;
    const std::uint64_t total = (detail::twice_l2_bytes() / stride_ + 2) * stride_;
    storage_ = device_buffer<std::byte>(total);

    TARE_CHECK(cudaDeviceSynchronize());  // the source may still be being written
    TARE_CHECK(cudaMemset(storage_.data(), 0, stride_));
    TARE_CHECK(cudaMemcpy(storage_.data() + skew_, source, bytes, cudaMemcpyDefault));
    for (std::uint64_t done = stride_; done < total; done *= 2) {
      TARE_CHECK(cudaMemcpy(storage_.data() + done, storage_.data(), std::min(done, total - done),
                            cudaMemcpyDeviceToDevice));
    }
    TARE_CHECK(cudaDeviceSynchronize());
  }

  explicit rotation(const device_buffer<T>& source) : rotation(source.data(), source.size()) {}

  /// The copy that was used longest ago. Call it inside the body.
  [[nodiscard]] T* next() noexcept {
    ++detail::process_wide::rotation_uses;
    if (offset_ >= storage_.size()) offset_ = 0;
    void* copy = storage_.data() + offset_ + skew_;
    offset_ += stride_;
    return static_cast<T*>(copy);
  }

  [[nodiscard]] std::size_t copies() const noexcept { return storage_.size() / stride_; }
  /// Elements in each copy.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  device_buffer<std::byte> storage_;
  std::size_t size_;
  std::size_t stride_ = 0;
  /// From an aligned address to the first element.
  std::size_t skew_ = 0;
  std::size_t offset_ = 0;
};

}  // namespace tare
