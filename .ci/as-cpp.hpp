#pragma once

// What a .cu file needs in order to be linted as C++. The runtime's header blanks the keywords.

#include <cuda_runtime.h>

#include <cstddef>

#define __launch_bounds__(...)  // NOLINT(bugprone-reserved-identifier)

extern const uint3 threadIdx;
extern const uint3 blockIdx;
extern const dim3 blockDim;
extern const dim3 gridDim;

void launch_config(dim3 blocks, dim3 threads, std::size_t shared = 0,
                   cudaStream_t stream = nullptr);

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel);

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value);

void __syncthreads();  // NOLINT(bugprone-reserved-identifier)
long long clock64();
float atomicAdd(float* address, float value);
unsigned atomicAdd(unsigned* address, unsigned value);
unsigned __ballot_sync(unsigned mask, int predicate);
float norm4df(float a, float b, float c, float d);
float __shfl_xor_sync(unsigned mask, float value,
                      int step);  // NOLINT(bugprone-reserved-identifier)
