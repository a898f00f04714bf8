#include "double/kernels.hpp"

#include "double/callbacks.hpp"

namespace sim {

cudaError_t reported_launch(const kernel& code, const launch_shape& shape, cudaStream_t stream,
                            void** arguments, const action& body) {
  const auto& [grid, block, shared_bytes] = shape;
  return reported("cuLaunchKernel",
                  {&code, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                   arguments, nullptr},
                  body, code.symbol.c_str());
}

cudaError_t launch_kernel(CUstream_st& stream, const task& run) {
  static const kernel code{"_Z12model_kernelv"};
  return reported_launch(code, {}, &stream, nullptr, [&] { return enqueue_kernel(stream, run); });
}

}  // namespace sim
