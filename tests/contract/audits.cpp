// Findings about where and how the work ran.

#include <functional>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::pitfall;

GPU_TEST("work on another stream that outlasts the stream's own is timed in full, and flagged") {
  const tare::stream side(cudaStreamNonBlocking);
  const double own = GENERATE(-1.0, 10.0);
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        if (own >= 0) workload::spin(s, own);
        workload::spin(side, 100);
      },
      {GENERATE(mode::cold, mode::hot)});
  CHECK(pitfalls(r) == "stray_work");
  CHECK(us(r.median()) == spin_of(100, is_watched() ? 0.6 : 3));
}

GPU_TEST("stray work in the first calls alone is flagged", "[watched]") {
  const tare::stream side(cudaStreamNonBlocking);
  int calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    workload::spin(s, 10);
    if (++calls <= 5) workload::spin(side, 100);
  });
  CHECK(r.has(pitfall::stray_work));
}

GPU_TEST("stray work in some calls only is flagged in those samples", "[watched]") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::result whole = tare::measure(
      [&](tare::iteration& it) {
        const bool strays = it.index() % 10 == 9;
        it.time("work", [&](cudaStream_t s) {
          workload::spin(s, 10);
          if (strays) workload::spin(side, 500);
        });
        // A sample may be dropped, so the index doesn't say which samples strayed.
        it.time("marker", spinning(strays ? 100 : 10));
      },
      with_samples(60));
  std::vector<std::size_t> strayed;
  for (std::size_t i = 0; i < 60; ++i) {
    if (us(whole.phase("marker").samples().at(i)) > 50) strayed.push_back(i);
  }
  const tare::result& r = whole.phase("work");
  CHECK(finding_of(r, pitfall::stray_work).samples == strayed);
  for (const std::size_t i : strayed) CHECK(us(r.samples().at(i)) > 300);
}

GPU_TEST("stray work that begins late is found", "[watched]") {
  const tare::stream side(cudaStreamNonBlocking);
  int calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    workload::spin(s, 10);
    if (++calls > 20) workload::spin(side, 25);
  });
  CHECK(r.has(pitfall::stray_work));
  CHECK(us(r.samples().back()) > 25);
}

GPU_TEST("looking for stray work leaves the samples undisturbed, whichever stream they get") {
  const auto eight = [](cudaStream_t s) {
    for (int i = 0; i < 8; ++i) workload::spin(s, 2);
  };
  const double first = us(tare::measure(eight, {mode::hot}).median());
  CHECK(first < 34);  // an event for all streams adds 1.1 µs a launch, on about every other stream
  for (int i = 0; i < 5; ++i)
    CHECK(us(tare::measure(eight, {mode::hot}).median()) == near{first, 2});
}

GPU_TEST("work that the body waits for on another stream is not missed") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::result r = tare::measure([&](cudaStream_t) {
    workload::spin(side, 100);
    side.synchronize();
  });
  CHECK(r.has(pitfall::synchronizes));
  CHECK(us(r.median()) > 100);
}

GPU_TEST("200 sound measurements raise no false alarm") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::event mark(cudaEventDisableTiming);
  tare::device_buffer<char> data(MiB);
  tare::pinned_buffer<char> host(data.size());
  const auto copy = [&](void* to, const void* from, cudaStream_t s) {
    TARE_CHECK(cudaMemcpyAsync(to, from, data.size(), cudaMemcpyDefault, s));
  };
  const std::vector<std::function<void(cudaStream_t)>> bodies{
      spinning(0),
      spinning(300),
      reading_all(data),
      [&](cudaStream_t s) { copy(host.data(), data.data(), s); },
      [&](cudaStream_t s) { copy(data.data(), host.data(), s); },
      [&](cudaStream_t s) { TARE_CHECK(cudaMemsetAsync(data.data(), 0, 4, s)); },
      [&](cudaStream_t s) { fork_and_join(s, side, mark, spinning(20)); },
      [&](cudaStream_t s) {
        fork_and_join(s, side, mark, [&](cudaStream_t on) { copy(host.data(), data.data(), on); });
      },
      [](cudaStream_t) { workload::spin(cudaStreamLegacy, 20); },
      [](cudaStream_t s) {
        for (int i = 0; i < 8; ++i) workload::spin(s, 2);
      }};
  for (std::size_t i = 0; i < 200; ++i) {
    tare::options given{i / bodies.size() % 2 == 0 ? mode::cold : mode::hot};
    given.max_time = std::chrono::milliseconds(10);
    const tare::result r = tare::measure(bodies[i % bodies.size()], given);
    INFO("measurement " << i << ": " << r);
    CHECK_FALSE((r.has(pitfall::leak) || r.has(pitfall::stray_work) || r.has(pitfall::no_work) ||
                 r.has(pitfall::synchronizes) || r.has(pitfall::contended)));
  }
}

GPU_TEST("a fork and join, and the legacy default stream, are timed whole") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::event mark(cudaEventDisableTiming);
  const auto forked = [&](cudaStream_t s) { fork_and_join(s, side, mark, spinning(100)); };
  const auto on_legacy = [](cudaStream_t) { workload::spin(cudaStreamLegacy, 100); };
  // Unwatched, the way to another stream and back counts.
  const double margin = is_watched() ? 0.6 : 3;
  CHECK(us(tare::measure(forked).median()) == spin_of(100, margin));
  for (int i = 0; i < 2; ++i) CHECK(us(tare::measure(on_legacy).median()) == spin_of(100, margin));
}

GPU_TEST("a call that costs the host far more than the GPU is host_bound") {
  const auto slow_host = [](double gpu) {
    return tare::measure([=](cudaStream_t s) {
      sleep_us(200);
      workload::spin(s, gpu);
    });
  };
  const tare::result r = slow_host(5);
  CHECK(pitfalls(r) == "host_bound");
  CHECK(us(r.enqueue_time()) > 200);
  CHECK(us(r.median()) == spin_of(5));
  CHECK(pitfalls(slow_host(1000)).empty());
}

GPU_TEST("drift is flagged, and its samples are labelled and kept") {
  int calls = 0;
  const tare::result r =
      tare::measure([&](cudaStream_t s) { workload::spin(s, 100 + calls++); }, with_samples(60));
  CHECK(r.samples().size() == 60);
  CHECK(finding_of(r, pitfall::drift).samples.back() == 59);
}

GPU_TEST("samples that scatter without a trend are imprecise, but don't drift") {
  int calls = 0;
  const tare::result r = tare::measure(
      [&](cudaStream_t s) { workload::spin(s, 100 + calls++ % 10 * 10); }, with_samples(60));
  CHECK(pitfalls(r) == "imprecise");
  CHECK(finding_of(r, pitfall::imprecise).samples.size() > 40);
}
