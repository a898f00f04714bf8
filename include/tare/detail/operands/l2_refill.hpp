#pragma once

#include <tare/detail/base/views.hpp>
#include <tare/detail/cuda/ptx_kernel.hpp>
#include <tare/detail/operands/placement.hpp>

namespace tare::detail {

/// Apart from the core's PTX, so that only a measurement that needs it waits for it to compile.
inline constexpr const char* refill_ptx = R"ptx(
.version 6.0
.target sm_50
.address_size 64

// Each thread reads one byte in 32, which is the unit that L2 fetches.
.visible .entry tare_refill_l2(.param .u64 data, .param .u64 bytes)
{
  .reg .u64 %at, %bytes, %offset;
  .reg .u32 %index, %block, %width, %byte;
  .reg .pred %beyond;
  ld.param.u64 %at, [data];
  ld.param.u64 %bytes, [bytes];
  mov.u32 %index, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mad.lo.u32 %index, %block, %width, %index;
  mul.wide.u32 %offset, %index, 32;
  setp.ge.u64 %beyond, %offset, %bytes;
  @%beyond ret;
  add.u64 %at, %at, %offset;
  ld.volatile.global.u8 %byte, [%at];
  ret;
}
)ptx";

/// For hot mode. The saved copy of `in_out` data passes through L2 when it is restored, and can
/// evict what the last call left there. This reads the operands back in.
class l2_refill {
 public:
  /// Operands that don't fit together are left alone, since a hot call doesn't find them all in L2.
  explicit l2_refill(span<const declaration> all) {
    std::uint64_t bytes = 0;
    for (const declaration& each : all) {
      if (!is_on_current_device(each.data)) continue;
      operands_.push_back(each.data);
      bytes += each.data.bytes();
    }
    if (2 * bytes > twice_l2_bytes()) operands_.clear();
    static void* const library = load_library(api_, refill_ptx);
    kernel_ = {api_, library, "tare_refill_l2"};
  }

  l2_refill(const l2_refill&) = delete;  // the kernel points to `api_`
  l2_refill& operator=(const l2_refill&) = delete;
  ~l2_refill() = default;

  void enqueue() const {
    constexpr unsigned threads = 256;
    for (const elements& each : operands_) {
      const auto blocks = static_cast<unsigned>(each.bytes() / 32 / threads + 1);
      kernel_.launch(cudaStreamLegacy, {address_of(each.data), each.bytes()}, blocks, threads);
    }
  }

 private:
  driver api_;
  std::vector<elements> operands_;
  ptx_kernel kernel_;
};

}  // namespace tare::detail
