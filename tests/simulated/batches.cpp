// The number of calls that tare chooses for a batch or a graph.

#include <memory>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;

GPU_TEST("bodies of like speed get batches of one size, and others their own") {
  const tare::options given{GENERATE(mode::batch, mode::graph)};
  const auto sizes = [&](double baseline, double candidate) {
    const tare::comparison c = tare::compare(spinning(baseline), spinning(candidate), given);
    return std::pair(c.baseline().method().calls_per_sample,
                     c.candidate().method().calls_per_sample);
  };
  const auto alike = sizes(20, 23);
  CHECK(alike.first == alike.second);
  const auto unlike = sizes(20, 50);
  CHECK(unlike.first > unlike.second);
}

GPU_TEST("like bodies get one size even if only a few calls fit, and rounding would part them") {
  const auto after_host_work = [](int microseconds) {
    return [=](cudaStream_t s) {
      sleep_us(microseconds);
      workload::spin(s, 2);
    };
  };
  for (int host = 110; host < 270; host += 4) {
    CAPTURE(host);
    const tare::comparison c =
        tare::compare(after_host_work(host), after_host_work(host + 4), {mode::batch});
    CHECK(c.candidate().method().calls_per_sample == c.baseline().method().calls_per_sample);
    CHECK(c.verdict() == tare::verdict::same);
  }
}

GPU_TEST("a batch has as many slow calls as quick ones, if they alternate") {
  const tare::options given{GENERATE(mode::batch, mode::graph)};
  const double slow = GENERATE(160, 240, 320, 560, 700);
  const int first = GENERATE(0, 1);
  int calls = first;
  const auto body = [&](cudaStream_t s) { workload::spin(s, calls++ % 2 == 0 ? slow : 20); };
  CHECK(us(tare::measure(body, given).median()) == near{(slow + 20) / 2 + 1, 2});
}

GPU_TEST("a minority of slow calls counts towards a batch's length") {
  int calls = 0;
  const auto body = [&](cudaStream_t s) { workload::spin(s, calls++ % 3 == 1 ? 900 : 2); };
  CHECK(tare::measure(body, {mode::batch}).method().calls_per_sample <= 4);
}

GPU_TEST("bodies that enqueue the same share a batch size, though one was slow at first") {
  int calls = 0;
  const auto slow_at_first = [&](cudaStream_t s) { workload::spin(s, ++calls < 62 ? 30 : 18); };
  const tare::comparison c = tare::compare(spinning(18), slow_at_first, {mode::graph});
  CHECK(c.candidate().method().calls_per_sample == c.baseline().method().calls_per_sample);
}

GPU_TEST("a quicker baseline's batch size fills neither the launch queue nor the memory") {
  const auto many_launches = [](cudaStream_t s) {
    for (int i = 0; i < 400; ++i) workload::spin(s, 0);
  };
  CHECK(tare::compare(spinning(300), many_launches, {mode::batch}).candidate().method().gated);

  const auto hungry = [](cudaStream_t s) {
    void* taken = nullptr;
    TARE_CHECK(cudaMallocAsync(&taken, 3072 * MiB, s));
    workload::spin(s, 600);
    return std::shared_ptr<void>(taken, [s](void* given) { cudaFreeAsync(given, s); });
  };
  CHECK(tare::compare(spinning(300), hungry, {mode::batch}).verdict() == tare::verdict::slower);
}
