#pragma once

#include <cuda_runtime.h>

#include <tare/options.hpp>

namespace tare::detail {

// Translation units may differ in what stream 0 means, and the linker keeps one copy of each inline
// function. So every entry point that takes a stream has this as a default template argument, which
// gives each mode a symbol of its own, and passes only explicit handles on.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool per_thread_here = true;
#else
constexpr bool per_thread_here = false;
#endif

/// How the file that asks for a measurement was compiled; one bit for each.
enum file_flags : unsigned { per_thread_streams = 1, device_debug = 2 };

#ifdef __CUDACC_DEBUG__
constexpr unsigned this_file = (per_thread_here ? per_thread_streams : 0U) | device_debug;
#else
constexpr unsigned this_file = per_thread_here ? per_thread_streams : 0U;
#endif

inline cudaStream_t explicit_stream(cudaStream_t stream, bool per_thread) noexcept {
  if (stream != nullptr) return stream;
  return per_thread ? cudaStreamPerThread : cudaStreamLegacy;
}

/// Null if the options name none. `file` has the `file_flags` of the code that gave them.
inline cudaStream_t stream_of(const options& given, unsigned file) noexcept {
  return given.stream ? explicit_stream(*given.stream, (file & per_thread_streams) != 0) : nullptr;
}

}  // namespace tare::detail
