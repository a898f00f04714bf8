// What the samples from before sampling started over still count for.

#include <algorithm>

#include "support/testing.hpp"

using namespace testing;

GPU_TEST("slow calls from before sampling started over still count") {
  const int slow_before = GENERATE(0, 1, 3);
  const int slow_after = GENERATE(0, 1000, 4000);
  const int samples = GENERATE(40, 300);
  const tare::stream side(cudaStreamNonBlocking);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    ++calls;
    const bool early = calls % 8 == 0 && calls / 8 <= slow_before;
    workload::spin(s, 5 + (early ? 1000 : 0) + (calls == 60 ? slow_after : 0));
    if (calls > 30) workload::spin(side, 15);
  };
  const tare::result r = tare::measure(body, with_samples(samples));
  REQUIRE(r.dropped_samples() > 24);
  // Among many samples, a call that recurs would have come again.
  CHECK(r.has(tare::pitfall::uneven) == (slow_before == 3 && slow_after == 1000 && samples == 40));
}

GPU_TEST("a lone sample that reads as all did before stray work was found is not uneven") {
  const tare::stream side(cudaStreamNonBlocking);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 5);
    if (++calls > 8 && calls != 16) workload::spin(side, 200);
  };
  const tare::result r = tare::measure(body, with_samples(12));
  REQUIRE(r.dropped_samples() > 2);
  REQUIRE(us(*std::min_element(r.samples().begin(), r.samples().end())) < 20);
  CHECK(pitfalls(r) == "stray_work");
}
