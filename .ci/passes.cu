// The kernel around tare's passes over users' data. .ci/ptx compiles it.

#include <cstdint>
#include <type_traits>
#include <utility>

#pragma clang force_cuda_host_device begin
#include <tare/detail/operands/passes.hpp>
#pragma clang force_cuda_host_device end

using tare::detail::pass_figures;
using tare::detail::pass_threads;

/// Each block leaves its figures in its own place of `results`, unless that is null.
extern "C" __attribute__((global, launch_bounds(pass_threads, 3))) void tare_pass(
    const tare::detail::pass given, pass_figures* results) {
  alignas(pass_figures) __attribute__((shared)) char room[pass_threads * sizeof(pass_figures)];
  auto* const all = reinterpret_cast<pass_figures*>(room);
  const unsigned thread = __nvvm_read_ptx_sreg_tid_x();
  const unsigned block = __nvvm_read_ptx_sreg_ctaid_x();
  pass_figures own;
  given.run(block * pass_threads + thread, __nvvm_read_ptx_sreg_nctaid_x() * pass_threads, own);
  all[thread] = own;
#pragma nounroll
  for (unsigned half = pass_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) all[thread].merge(all[thread + half]);
  }
  if (thread == 0 && results != nullptr) results[block] = all[0];
}
