#pragma once

#include <tare/detail/judge/reading.hpp>
#include <tare/detail/sample/kernels.hpp>

namespace tare::detail {

/// Makes the copies of a `lead`.
class lead_copy {
 public:
  /// The first copy each way is made now, in case it has to wait for the device.
  lead_copy(const kernels& code, cudaStream_t stream)
      : stream_(stream), device_(code.scratch()), host_(allocate_pinned(kernels::scratch_bytes)) {
    enqueue(lead::download);
    enqueue(lead::upload);
    TARE_CHECK(cudaStreamSynchronize(stream_));
  }

  void enqueue(lead which) const {
    // A much smaller upload would travel among the commands, and use no copy engine.
    if (which == lead::upload) {
      TARE_CHECK(cudaMemcpyAsync(device_, host_.get(), kernels::scratch_bytes,
                                 cudaMemcpyHostToDevice, stream_));
    } else {
      TARE_CHECK(cudaMemcpyAsync(host_.get(), device_, 4, cudaMemcpyDeviceToHost, stream_));
    }
  }

 private:
  cudaStream_t stream_;
  void* device_;
  pinned_memory host_;
};

}  // namespace tare::detail
