// What tare does to the program around it, where only the double can show it.

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;
using sim::state;

GPU_TEST("only graph mode captures anything") {
  for (const tare::mode how : {tare::mode::cold, tare::mode::hot, tare::mode::batch})
    tare::compare(spinning(10), spinning(20), {how});
  CHECK(state().captures == 0);
  tare::measure(spinning(10), {tare::mode::graph});
  CHECK(state().captures == 1);
}

GPU_TEST("a body that resets the device gets an error, and no dead handle is used") {
  const int at = GENERATE(0, 1, 2, 3, 9);
  const bool timed = GENERATE(false, true);
  const auto body = [&](tare::iteration& it) {
    if (it.index() == at && !timed) TARE_CHECK(cudaDeviceReset());
    it.time([&](cudaStream_t s) {
      workload::spin(s, 10);
      if (it.index() == at) TARE_CHECK(cudaDeviceReset());
    });
  };
  CHECK(complaint([&] { tare::measure(body); }) == containing{"the body reset the device"});
  CHECK(us(tare::measure(spinning(10)).median()) == spin_of(10));
}

GPU_TEST("without a time limit, a body that never converges still ends") {
  tare::options given{tare::mode::hot};
  given.max_time = tare::duration(HUGE_VAL);
  int calls = 0;
  const tare::result r =
      tare::measure([&](cudaStream_t s) { workload::spin(s, 1e6 + 1e4 * calls++); }, given);
  CHECK(r.stop_reason() == tare::stop_reason::time);
  CHECK(r.has(tare::pitfall::imprecise));
}

GPU_TEST("an integrated GPU has no rated bandwidth") {
  state().devices[0].integrated = true;
  tare::options given = with_samples(10);
  given.bytes = 10'000'000;
  const tare::result r = tare::measure(spinning(10), given);
  CHECK(pitfalls(r).empty());
  CHECK_FALSE(r.share_of_peak_bandwidth().has_value());
}

GPU_TEST("an integrated GPU's free figure, which the page cache lowers, shows no leak") {
  sim::device& card = state().devices[0];
  card.integrated = true;
  std::size_t written = 0;
  card.foreign = [&](double) { return written; };
  const tare::result r = tare::measure([&](cudaStream_t s) {
    written += 2 * MiB;
    workload::spin(s, 10);
  });
  CHECK(pitfalls(r).empty());
}
