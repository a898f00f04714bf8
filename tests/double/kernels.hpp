#pragma once

// Kernels and their launches, as the driver's callbacks show them.

#include <string>

#include "double/machine.hpp"

namespace sim {

/// Its address is its handle, both as a function and as a library's kernel.
struct kernel {
  std::string symbol;
  std::vector<std::size_t> parameter_sizes{};
  int registers = 16;
};

struct launch_shape {
  dim3 grid{};
  dim3 block{};
  unsigned shared_bytes = 0;
};

/// Runs `body` as a call of cuLaunchKernel.
cudaError_t reported_launch(const kernel& code, const launch_shape& shape, cudaStream_t stream,
                            void** arguments, const action& body);

}  // namespace sim
