#pragma once

#include <tare/detail/cuda/device.hpp>
#include <tare/detail/cuda/handle.hpp>

namespace tare::detail {

/// While this lives, the device's pool keeps the pages that are freed into it. By default it gives
/// them back at every synchronization, so tare's own would make each `cudaMallocAsync` slow.
class pool_hold {
 public:
  pool_hold() : pool_(current_pool()) {
    if (pool_ == nullptr) return;
    std::uint64_t everything = UINT64_MAX;
    TARE_CHECK(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &before_));
    TARE_CHECK(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &everything));
  }
  pool_hold(const pool_hold&) = delete;
  pool_hold& operator=(const pool_hold&) = delete;

  ~pool_hold() {
    if (pool_ == nullptr || process_wide::context_is_gone) return;
    std::uint64_t now = UINT64_MAX;
    discard(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &now));
    if (now != UINT64_MAX) return;  // the body has set its own
    discard(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &before_));
    discard(cudaMemPoolTrimTo(pool_, before_));
  }

 private:
  cudaMemPool_t pool_;
  std::uint64_t before_ = 0;
};

}  // namespace tare::detail
