// Bodies that wait for the GPU, or that only seem to.

#include <functional>
#include <map>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::pitfall;

GPU_TEST("a body that waits for the GPU is timed ungated, marked, and meets few time-outs") {
  tare::device_buffer<char> on_device(8 * MiB);  // the driver stages small uploads without waiting
  std::vector<char> pageable(on_device.size());
  const auto copy = [&](void* to, const void* from, cudaStream_t s) {
    TARE_CHECK(cudaMemcpyAsync(to, from, pageable.size(), cudaMemcpyDefault, s));
  };
  int calls = 0;
  const std::map<std::string, std::function<void(cudaStream_t)>> ways{
      {"stream sync", [](cudaStream_t s) { TARE_CHECK(cudaStreamSynchronize(s)); }},
      {"device sync", [](cudaStream_t) { TARE_CHECK(cudaDeviceSynchronize()); }},
      {"later sync",
       [&](cudaStream_t s) {
         if (++calls > 6) TARE_CHECK(cudaStreamSynchronize(s));
       }},
      {"some syncs",
       [&](cudaStream_t s) {
         if (++calls % 7 == 0) TARE_CHECK(cudaStreamSynchronize(s));
       }},
      {"free", [](cudaStream_t) { const tare::device_buffer<char> brief(KiB); }},
      {"pageable upload", [&](cudaStream_t s) { copy(on_device.data(), pageable.data(), s); }},
      {"pageable download", [&](cudaStream_t s) { copy(pageable.data(), on_device.data(), s); }},
      {"full queue", [](cudaStream_t s) {
         for (int i = 0; i < 1200; ++i) workload::spin(s, 0);
       }}};
  tare::measure(spinning(1));
  tare::options given;
  given.precision = 0.1;  // or a busy host would decide how long this takes

  for (const auto& way : ways) {
    INFO(way.first);
    // A shared bus decides how long a copy takes, so each is paired with one that tare doesn't
    // time.
    std::vector<double> plain_copies;
    const tare::result r = tare::measure(
        [&](tare::iteration& it) {
          if (way.first == containing{"pageable"}) {
            plain_copies.push_back(1e6 * wall_seconds([&] {
                                     way.second(it.stream());
                                     TARE_CHECK(cudaStreamSynchronize(it.stream()));
                                   }));
          }
          it.time([&](cudaStream_t s) {
            workload::spin(s, 50);
            way.second(s);
          });
        },
        given);
    CHECK(pitfalls(r) == containing{"synchronizes"});
    CHECK_FALSE(r.method().gated);
    CHECK(us(r.median()) > 50);
    // No time-out is in it.
    CHECK(us(r.median()) - median_of(plain_copies) < (way.first == "full queue" ? 9000 : 900));
    CHECK(r.dropped_samples() <= 3);
  }
}

GPU_TEST("a fixed count still holds when a body begins to wait") {
  int calls = 0;
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        workload::spin(s, 10);
        if (++calls > 10) TARE_CHECK(cudaStreamSynchronize(s));
      },
      with_samples(30));
  CHECK(r.samples().size() == 30);
  CHECK(r.dropped_samples() == (is_watched() ? 0 : 2));  // the time-outs
  CHECK(r.has(pitfall::synchronizes));
}

GPU_TEST("a body that is only slow on the host stays gated") {
  const auto delay = GENERATE(
      as<int (*)(int)>{}, [](int) { return 25'000; },
      [](int call) { return call < 4 ? 0 : 25'000; },
      [](int call) { return call % 4 == 3 ? 15'000 : 0; },
      [](int call) { return call == 4 ? 15'000 : (call == 6 ? 120'000 : 0); });
  int calls = 0;
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        sleep_us(delay(calls++));
        workload::spin(s, 10);
      },
      with_samples(8));
  CHECK(r.method().gated);
  CHECK_FALSE(r.has(pitfall::synchronizes));
  CHECK(us(r.median()) == spin_of(10));
}

GPU_TEST("one late module load costs one sample at most") {
  int calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    if (++calls == 6) workload::unloaded_kernel(s);
    workload::spin(s, 10);
  });
  CHECK(pitfalls(r).empty());
  CHECK(r.dropped_samples() <= 1);
  CHECK(us(r.median()) == spin_of(10));
}

GPU_TEST("a body that enqueues nothing has no valid time") {
  const tare::mode how =
      GENERATE(tare::mode::cold, tare::mode::hot, tare::mode::batch, tare::mode::graph);
  const int pause = GENERATE(0, 100);
  const tare::result r = tare::measure([&](cudaStream_t) { sleep_us(pause); }, {how});
  CHECK(pitfalls(r) == "no_work");
  CHECK_FALSE(r.valid());
  CHECK(r.samples().empty());
  CHECK(complaint([&] { (void)r.median(); }) == containing{"no_work"});
}

GPU_TEST("a body that works only on its first call has no valid time") {
  bool cached = false;
  CHECK(pitfalls(tare::measure([&](cudaStream_t s) {
          if (!std::exchange(cached, true)) workload::spin(s, 100);
        })) == "no_work");
}
