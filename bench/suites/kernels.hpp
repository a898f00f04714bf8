#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace suites {

/// One thread adds 1.
void increment(cudaStream_t stream, unsigned* counter);

/// a = scale a b, element by element.
void multiply(cudaStream_t stream, float2* a, const float2* b, std::size_t count, float scale);

/// to[i] = from[places[i]], for elements of `width` bytes.
void gather(cudaStream_t stream, void* to, const void* from, std::size_t width,
            const std::uint64_t* places, std::size_t count);

}  // namespace suites
