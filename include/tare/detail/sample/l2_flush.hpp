#pragma once

#include <tare/detail/cuda/device.hpp>
#include <tare/detail/sample/kernels.hpp>

namespace tare::detail {

/// Empties L2 by reading a buffer twice its size. Writing one would leave dirty lines, and the body
/// would pay to write them back.
class l2_flush {
 public:
  l2_flush(const kernels& code, cudaStream_t stream)
      : code_(code),
        stream_(stream),
        bytes_(affordable_bytes()),
        buffer_(allocate_device(bytes_,
                                "A cold measurement needs that much, the size of L2, to empty "
                                "the cache. Free some device memory, or measure with mode::hot.")),
        blocks_(blocks_per_sm *
                static_cast<unsigned>(device_attribute(cudaDevAttrMultiProcessorCount))),
        lines_can_persist_(device_attribute(cudaDevAttrMaxPersistingL2CacheSize) > 0) {
    if (buffer_) TARE_CHECK(cudaMemsetAsync(buffer_.get(), 0, bytes_, stream_));
  }

  void enqueue() {
    demote_persisting_lines();
    enqueue_read();
  }

  void enqueue_read() const {
    code_.launch(kernel::flush_l2, stream_, {address_of(buffer_.get()), bytes_}, blocks_, threads);
  }

  void demote_persisting_lines() {
    if (!lines_can_persist_) return;
    const cudaError_t status = cudaCtxResetPersistingL2Cache();
    lines_can_persist_ = status != cudaErrorNotSupported;  // under MIG, for one
    if (lines_can_persist_) throw_if_failed("cudaCtxResetPersistingL2Cache", status);
    discard(status);
  }

 private:
  static constexpr unsigned blocks_per_sm = 8;
  static constexpr unsigned threads = 256;

  /// On a nearly full card, the body may need the memory. An H100 reads the same cold times after
  /// three quarters of L2 as after twice L2, so the second half is only a margin for other cards.
  static std::uint64_t affordable_bytes() {
    constexpr std::uint64_t share_of_free = 8;
    const std::uint64_t wanted = twice_l2_bytes();
    return snapshot_device().device_free / share_of_free >= wanted ? wanted : wanted / 2;
  }

  const kernels& code_;
  cudaStream_t stream_;
  std::uint64_t bytes_;
  device_memory buffer_;
  unsigned blocks_;
  bool lines_can_persist_;
};

}  // namespace tare::detail
