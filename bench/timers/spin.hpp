#pragma once

#include <cuda_runtime.h>

namespace accuracy {

/// A body in which one thread waits.
class spin {
 public:
  explicit spin(unsigned long long microseconds) : nanoseconds_(1000 * microseconds) {}
  void operator()(cudaStream_t s) const;

 private:
  unsigned long long nanoseconds_;
};

}  // namespace accuracy
