#pragma once

#include <tare/detail/cuda/allocation.hpp>
#include <tare/detail/operands/declaration.hpp>

namespace tare::detail {

/// Memory for the checks, which kernels can reach. Where the bodies might miss it on the device, it
/// is pinned host memory, which is only slower.
class spare_memory {
 public:
  spare_memory() noexcept = default;

  /// `purpose` completes "tare needs that much for".
  spare_memory(std::uint64_t bytes, const std::string& purpose) {
    try {
      if (can_spare(bytes)) {
        on_device_ = allocate_device(bytes);
      } else {
        on_host_ = allocate_pinned(require_host_room(bytes));
      }
    } catch (const out_of_memory& refusal) {
      error_facts facts;
      facts.requested_bytes = bytes;
      facts.free_bytes = refusal.free_bytes();
      throw out_of_memory(
          format("tare: the checks need %s for %s, and neither the device nor the host has that to "
                 "spare. Free some memory, or declare less of the data.",
                 size_text(static_cast<double>(bytes)).c_str(), purpose.c_str()),
          facts);
    }
  }

  [[nodiscard]] void* get() const noexcept { return on_host_ ? on_host_.get() : on_device_.get(); }

 private:
  static bool can_spare(std::uint64_t bytes) {
    constexpr std::uint64_t too_small_to_matter = std::uint64_t{256} << 10U;
    constexpr std::uint64_t left_for_bodies = std::uint64_t{1} << 30U;
    if (bytes <= too_small_to_matter) return true;
    std::size_t free = 0;
    std::size_t total = 0;
    TARE_CHECK(cudaMemGetInfo(&free, &total));
    return bytes <= free / 4 && bytes + left_for_bodies <= free;
  }

  device_memory on_device_;
  pinned_memory on_host_;
};

/// A copy of elements from anywhere, in spare memory. It is empty if they are.
class kept_elements {
 public:
  kept_elements() noexcept = default;

  kept_elements(const elements& from, const std::string& name) {
    if (from.data == nullptr) return;
    memory_ = spare_memory(from.bytes(), "a copy of " + name);
    kept_ = {memory_.get(), from.count, from.type};
    copy(kept_, from);
  }

  [[nodiscard]] const elements& get() const noexcept { return kept_; }
  void copy_back(const elements& to) const { copy(to, kept_); }

 private:
  static void copy(const elements& to, const elements& from) {
    TARE_CHECK(cudaMemcpy(to.array().data, from.data, from.bytes(), cudaMemcpyDefault));
    TARE_CHECK(cudaDeviceSynchronize());
  }

  spare_memory memory_;
  elements kept_;
};

}  // namespace tare::detail
