#pragma once

#include <tare/detail/cuda/allocation.hpp>

namespace tare::detail {

/// Device blocks that are lent for one iteration and kept for the next. An iteration's n-th request
/// gets the n-th block, so a steady body allocates only in its first call.
class scratch_pool {
 public:
  void* lend(std::uint64_t bytes) {
    if (lent_ == blocks_.size()) blocks_.emplace_back();
    block& next = blocks_[lent_];
    if (bytes > next.bytes) {
      next.outgrown = std::exchange(next.memory, allocate_device(bytes));
      next.bytes = bytes;
    }
    ++lent_;
    return next.memory.get();
  }

  /// Between iterations. Only now are outgrown blocks freed, as cudaFree would wait for the gate.
  void take_back() noexcept {
    for (block& each : blocks_) each.outgrown = {};
    lent_ = 0;
  }

 private:
  struct block {
    device_memory memory;
    device_memory outgrown;
    std::uint64_t bytes = 0;
  };

  std::vector<block> blocks_;
  std::size_t lent_ = 0;
};

}  // namespace tare::detail
