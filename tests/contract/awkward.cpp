// Bodies that are irregular, or that combine one fault with an unusual way of measuring.

#include <functional>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::pitfall;

GPU_TEST("an iteration that times nothing is no sample") {
  const auto at_times = [](tare::iteration& it) {
    if (it.index() % 3 == 0) it.time("work", spinning(100));
  };
  const tare::result r = tare::measure(at_times, with_samples(30));
  CHECK(r.samples().size() == 30);
  CHECK(us(r.median()) == spin_of(100));
  CHECK(tare::compare(spinning(100), at_times).verdict() == tare::verdict::same);
  CHECK(pitfalls(tare::measure([](tare::iteration&) {}, with_samples(5))) == "no_work");
}

GPU_TEST("a phase that runs only at first is reported by its first call, and spoils nothing") {
  const tare::result r = tare::measure([](tare::iteration& it) {
    if (it.index() == 0) it.time_host("plan", [] { sleep_us(2000); });
    it.time("work", spinning(10));
  });
  CHECK(us(r.median()) == spin_of(10));
  CHECK(us(r.phase("plan").first_call()) > 2000);
  CHECK(to_string(r) == containing{"plan: only in the warm-up"});
}

GPU_TEST("the samples of a temporary result can be looped over") {
  int count = 0;
  for (const tare::duration each : tare::measure(spinning(10), with_samples(7)).samples())
    count += us(each) > 9 ? 1 : 0;
  CHECK(count == 7);
}

GPU_TEST("so much escaped work that it fills the launch queue is still noticed", "[watched]") {
  const tare::stream side(cudaStreamNonBlocking);
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 0);
    for (int i = 0; i < 3; ++i) workload::spin(side, 0);
  };
  CHECK(complaint([&] { tare::repeated_graph(nullptr, 50'000, body); }) == containing{"escapes"});
}

GPU_TEST("stray work is found in every other call, in lockstep, and behind a slow host",
         "[watched]") {
  const tare::stream side(cudaStreamNonBlocking);
  int calls = GENERATE(0, 1);
  const auto straying = [&](int period) {
    return [&, period](cudaStream_t s) {
      workload::spin(s, 5);
      if (++calls % period == 0) workload::spin(side, 25);
    };
  };
  tare::options given = with_samples(20);
  CHECK(tare::measure(straying(2), given).has(pitfall::stray_work));
  given.lockstep = true;
  CHECK(us(tare::measure(straying(1), given).median()) == spin_of(25, 1));

  const auto head_start = [&](cudaStream_t s) {
    workload::spin(side, 15'000);
    sleep_us(4000);
    workload::spin(s, 12'000);
  };
  CHECK(us(tare::measure(head_start, with_samples(3)).median()) == spin_of(15'000, 20));
}

GPU_TEST("a body with a period of two shows both halves in a hot comparison") {
  tare::options given = with_samples(40, mode::hot);
  int calls = 0;
  const auto ping_pong = [&](cudaStream_t s) { workload::spin(s, ++calls % 2 == 0 ? 100 : 200); };
  CHECK(us(tare::compare(spinning(150), ping_pong, given).candidate().spread()) > 90);
}

GPU_TEST("a body that only waits wins no comparison") {
  const auto waiting = [](cudaStream_t s) { TARE_CHECK(cudaStreamSynchronize(s)); };
  const tare::comparison c = tare::compare(spinning(100), waiting);
  INFO(c);
  CHECK(c.verdict() != tare::verdict::faster);
  CHECK(
      finding_of(c.candidate(), is_watched() ? pitfall::no_work : pitfall::synchronizes).evidence ==
      containing{"enqueued nothing"});
}

GPU_TEST("a batch of calls that leak doesn't fill the card, and the leak is given for one call") {
  const std::size_t each = tare::snapshot_memory().device_free / (200 * MiB) / 2 * 2 * MiB;
  std::vector<tare::device_buffer<char>> leaked;
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        leaked.emplace_back(each);
        workload::spin(s, 1);
      },
      {mode::batch});
  CHECK(finding_of(r, pitfall::leak).evidence == containing{std::to_string(each / MiB) + " MiB ("});
  CHECK(leaked.size() < 40);
}

GPU_TEST("a candidate that throws with an error still pending fails alone") {
  const std::vector<std::function<void(cudaStream_t)>> candidates{
      [](cudaStream_t s) {
        workload::bad_launch(s);
        if (cudaPeekAtLastError() != cudaSuccess) throw tare::error("mine");
      },
      spinning(300)};
  const std::vector<tare::comparison> all = tare::compare(spinning(500), candidates);
  CHECK(all.at(0).failure() == "mine");
  CHECK(all.at(1).verdict() == tare::verdict::faster);
}

GPU_TEST("a fresh error is fresh, even if the same one was pending") {
  void* memory = nullptr;
  const auto too_much = [&] { return cudaMalloc(&memory, std::size_t{1} << 50U); };
  too_much();
  CHECK_FALSE(thrown_by([&] { TARE_CHECK(too_much()); }).earlier());
  too_much();
  CHECK(thrown_by([] { TARE_CHECK(cudaGetLastError()); }).earlier());
}
