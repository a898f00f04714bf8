#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <tare/check.hpp>
#include <tare/detail/allocation.hpp>
#include <tare/detail/ptx_kernel.hpp>

namespace tare::detail {

/// A few words of host memory that a running kernel reads and writes.
class mapped_words {
 public:
  TARE_DETAIL_COLD mapped_words() : memory_(allocate_pinned(count * sizeof(std::uint64_t))) {
    for (std::size_t i = 0; i < count; ++i) (*this)[i] = 0;
    TARE_CHECK(cudaHostGetDevicePointer(&on_device_, memory_.get(), 0));
  }

  volatile std::uint64_t& operator[](std::size_t index) noexcept {
    return static_cast<std::uint64_t*>(memory_.get())[index];
  }
  [[nodiscard]] std::uint64_t device_address() const noexcept { return address_of(on_device_); }

 private:
  static constexpr std::size_t count = 4;

  pinned_memory memory_;
  void* on_device_ = nullptr;
};

}  // namespace tare::detail
