#pragma once

// <tare/fill.hpp> brings its users the element types, which the core only declares.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector_types.h>

#include <complex>
#include <tare/detail/operands/entry.hpp>

namespace tare::detail {

inline void fill(const elements& data, std::uint64_t seed, std::uint64_t columns) {
  pass job = pass_over(pass::step::fill, data);
  job.key = mix(seed);
  job.columns = columns;
  run_alone(job);
}

}  // namespace tare::detail
