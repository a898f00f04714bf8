// A programmatic dependent launch, which overlaps the call before it.

#include <tare/detail/cuda/ptx_kernel.hpp>

#include "support/testing.hpp"

using namespace testing;

namespace {

/// Waits 8 µs, then for the kernel ahead of it, and then 8 µs more. It is PTX because the tests are
/// built for cards that lack these instructions.
constexpr const char* ptx = R"ptx(
.version 7.8
.target sm_90
.address_size 64
.visible .entry two_halves()
{
  .reg .u64 %end, %now;
  .reg .pred %early;
  griddepcontrol.launch_dependents;
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 8000;
first:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra first;
  griddepcontrol.wait;
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 8000;
second:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra second;
  ret;
}
)ptx";

}  // namespace

GPU_TEST("a call doesn't win by overlapping its own previous call") {
  if (tare::detail::device_attribute(cudaDevAttrComputeCapabilityMajor) < 9) return;
  const tare::detail::driver api;
  void* kernel = nullptr;
  TARE_CHECK(api.cuLibraryGetKernel_(&kernel, tare::detail::load_library(api, ptx), "two_halves"));
  const auto launching = [&](int starts_early) {
    return [=](cudaStream_t s) {
      cudaLaunchAttribute attribute{};
      attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attribute.val.programmaticStreamSerializationAllowed = starts_early;
      const cudaLaunchConfig_t config{1, 1, 0, s, &attribute, 1};
      TARE_CHECK(cudaLaunchKernelExC(&config, kernel, nullptr));
    };
  };
  const tare::comparison in_graphs = tare::compare(launching(0), launching(1), {tare::mode::graph});
  INFO(in_graphs);
  CHECK(in_graphs.verdict() == tare::verdict::unsure);
  CHECK(pitfalls(in_graphs.baseline()).empty());
  CHECK(finding_of(in_graphs.candidate(), tare::pitfall::stray_work).evidence ==
        containing{"dependent launch"});

  const tare::comparison alone = tare::compare(launching(0), launching(1));
  INFO(alone);
  CHECK(alone.candidate().loop() < alone.candidate().median());
  CHECK(alone.verdict() != tare::verdict::faster);
}
