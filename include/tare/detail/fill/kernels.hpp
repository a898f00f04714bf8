#pragma once

#include <tare/detail/cuda/context.hpp>
#include <tare/detail/cuda/ptx_kernel.hpp>

namespace tare::detail {

/// How both kernels begin: with a loop in which each thread takes every `%step`-th scalar.
inline constexpr const char* scalar_loop_ptx = R"ptx(
  .reg .u64 %data, %count, %bytes, %i, %step, %value, %at;
  .reg .u32 %a, %b, %c;
  .reg .pred %p, %is1, %is2, %is4, %is8;
  ld.param.u64 %data, [data];
  ld.param.u64 %count, [count];
  ld.param.u64 %bytes, [bytes];
  setp.eq.u64 %is1, %bytes, 1;
  setp.eq.u64 %is2, %bytes, 2;
  setp.eq.u64 %is4, %bytes, 4;
  setp.eq.u64 %is8, %bytes, 8;
  mov.u32 %a, %ctaid.x;
  mov.u32 %b, %ntid.x;
  mov.u32 %c, %tid.x;
  mad.lo.u32 %c, %a, %b, %c;
  cvt.u64.u32 %i, %c;
  mov.u32 %a, %nctaid.x;
  mul.wide.u32 %step, %a, %b;
)ptx";

/// Apart from the core's PTX, so that a program that only measures doesn't wait for it to compile.
inline std::string fill_ptx() {
  return std::string(R"ptx(
.version 6.0
.target sm_50
.address_size 64

// Writes `count` scalars of `bytes` each; see element.hpp. A bias of 0 asks for the raw draws.
.visible .entry tare_fill(.param .u64 data, .param .u64 count, .param .u64 bytes, .param .u64 key,
                          .param .u64 mantissa_bits, .param .u64 bias, .param .u64 most_halvings)
{)ptx") + scalar_loop_ptx +
         R"ptx(
  .reg .u64 %key, %bias, %x, %t, %mask;
  .reg .u32 %shift, %most, %top;
  .reg .pred %raw;
  ld.param.u64 %key, [key];
  ld.param.u64 %bias, [bias];
  ld.param.u64 %t, [mantissa_bits];
  cvt.u32.u64 %shift, %t;
  ld.param.u64 %t, [most_halvings];
  cvt.u32.u64 %most, %t;
  cvt.u32.u64 %top, %bytes;
  mad.lo.s32 %top, %top, 8, -1;
  mov.u64 %mask, 1;
  shl.b64 %mask, %mask, %shift;
  sub.u64 %mask, %mask, 1;
  setp.eq.u64 %raw, %bias, 0;
next:
  setp.ge.u64 %p, %i, %count;
  @%p ret;
  add.u64 %x, %i, 1;
  mad.lo.u64 %x, %x, 0x9e3779b97f4a7c15, %key;
  shr.u64 %t, %x, 30;
  xor.b64 %x, %x, %t;
  mul.lo.u64 %x, %x, 0xbf58476d1ce4e5b9;
  shr.u64 %t, %x, 27;
  xor.b64 %x, %x, %t;
  mul.lo.u64 %x, %x, 0x94d049bb133111eb;
  shr.u64 %t, %x, 31;
  xor.b64 %x, %x, %t;

  clz.b64 %a, %x;
  min.u32 %a, %a, %most;
  add.u32 %a, %a, 1;
  cvt.u64.u32 %t, %a;
  sub.u64 %value, %bias, %t;
  shl.b64 %value, %value, %shift;
  and.b64 %t, %x, %mask;
  or.b64 %value, %value, %t;
  shr.u64 %t, %x, 52;
  and.b64 %t, %t, 1;
  shl.b64 %t, %t, %top;
  or.b64 %value, %value, %t;
  selp.b64 %value, %x, %value, %raw;

  mad.lo.u64 %at, %i, %bytes, %data;
  @%is1 st.global.u8 [%at], %value;
  @%is2 st.global.u16 [%at], %value;
  @%is4 st.global.u32 [%at], %value;
  @%is8 st.global.u64 [%at], %value;
  add.u64 %i, %i, %step;
  bra next;
}

// Adds to `total` the number of scalars that have every bit of `mask` set.
.visible .entry tare_count(.param .u64 data, .param .u64 count, .param .u64 bytes,
                           .param .u64 mask, .param .u64 total)
{)ptx" + scalar_loop_ptx +
         R"ptx(
  .reg .u64 %mask, %total, %found;
  ld.param.u64 %mask, [mask];
  ld.param.u64 %total, [total];
  mov.u64 %found, 0;
  mov.u64 %value, 0;
next:
  setp.ge.u64 %p, %i, %count;
  @%p bra done;
  mad.lo.u64 %at, %i, %bytes, %data;
  @%is1 ld.global.u8 %value, [%at];
  @%is2 ld.global.u16 %value, [%at];
  @%is4 ld.global.u32 %value, [%at];
  @%is8 ld.global.u64 %value, [%at];
  and.b64 %value, %value, %mask;
  setp.eq.u64 %p, %value, %mask;
  @%p add.u64 %found, %found, 1;
  add.u64 %i, %i, %step;
  bra next;
done:
  setp.ne.u64 %p, %found, 0;
  @%p red.global.add.u64 [%total], %found;
  ret;
}
)ptx";
}

/// Runs a kernel of `fill_ptx` on an idle device, and waits for it. Its second argument is the
/// number of scalars.
inline void run_fill_kernel(const char* name, const kernel_arguments& arguments) {
  if (arguments[1] == 0) return;
  if (arguments[0] == 0) misuse("the data to fill or scan is a null pointer.");
  const context_scope scope(nullptr, std::nullopt);
  const driver& api = scope.api();
  TARE_CHECK(cudaDeviceSynchronize());
  static const std::string code = fill_ptx();
  static void* const library = load_library(api, code.c_str());
  constexpr unsigned threads = 256;
  const auto blocks =
      static_cast<unsigned>(std::min<std::uint64_t>(arguments[1] / threads + 1, 4096));
  ptx_kernel(api, library, name).launch(cudaStreamLegacy, arguments, blocks, threads);
  TARE_CHECK(cudaDeviceSynchronize());
}

}  // namespace tare::detail
