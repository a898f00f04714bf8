#pragma once

// <tare/fill.hpp> brings its users the element types, which the core only declares.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector_types.h>

#include <complex>
#include <tare/detail/cuda/context.hpp>
#include <tare/detail/operands/pass_runner.hpp>

namespace tare::detail {

/// Outside a measurement. It waits for the device before and after.
inline pass_figures run_alone(const pass& job) {
  if (job.count == 0) return {};
  if (job.data.data == nullptr) misuse("the data to fill or scan is a null pointer.");
  const context_scope scope(nullptr, std::nullopt);
  TARE_CHECK(cudaDeviceSynchronize());
  return pass_runner().run(job);
}

inline void fill(const elements& data, std::uint64_t seed, std::uint64_t columns) {
  pass job = pass_over(pass::step::fill, data);
  job.key = mix(seed);
  job.columns = columns;
  run_alone(job);
}

}  // namespace tare::detail
