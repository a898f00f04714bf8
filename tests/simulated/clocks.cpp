// A card whose clock moves: rests under burst load, and settling under sustained load.

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;
using sim::state;
using tare::pitfall;

namespace {

auto burning(double microseconds) {
  return [=](cudaStream_t stream) { sim::burn(stream, microseconds); };
}

}  // namespace

GPU_TEST("work that would pull the clock down gets rests, and other work gets none") {
  const tare::options given = with_samples(200);
  tare::result r;
  CHECK(wall_seconds([&] { r = tare::measure(burning(1000), given); }) > 0.4);
  CHECK(pitfalls(r).empty());
  CHECK(us(r.median()) == spin_of(1000));
  CHECK(r.sm_clock() == near{1980e6, 1e6});
  CHECK(wall_seconds([&] { tare::measure(spinning(1000), given); }) < 0.3);
}

GPU_TEST("a moment's dip of the clock after a kernel is no throttling, and earns no rests") {
  state().devices[0].droops = true;
  tare::result r;
  CHECK(wall_seconds([&] { r = tare::measure(spinning(100)); }) < 0.05);
  CHECK(pitfalls(r).empty());
}

GPU_TEST("a card that earlier work left slow is rested first") {
  sim::burn(nullptr, 100'000);
  CHECK(us(tare::measure(burning(1000), with_samples(6)).interval().high) < 1002);
}

GPU_TEST("a card that never reaches its rated clock is not called throttled") {
  state().devices[0].top_clock = GENERATE(1400.0, 2500.0);
  const tare::result r = tare::measure(spinning(10));
  CHECK(pitfalls(r).empty());
  CHECK(r.sm_clock() == near{state().devices[0].top_clock * 1e6, 1e6});
  CHECK(wall_seconds([] { tare::measure(spinning(10)); }) < 0.05);
}

GPU_TEST("a card that is too hot from the start is throttled each time, until it has cooled") {
  state().devices[0].is_overheated = true;
  for (int i = 0; i < 2; ++i) {
    const tare::result r = tare::measure(burning(1000));
    CHECK(finding_of(r, pitfall::throttled).evidence == containing{"NVML blames the heat limit."});
    CHECK(finding_of(r, pitfall::throttled).evidence == containing{"down from 1980 MHz"});
  }
  CHECK(wall_seconds([] { tare::measure(burning(10)); }) < 0.05);
  state().devices[0].is_overheated = false;
  const tare::result cooled = tare::measure(burning(1000));
  CHECK(pitfalls(cooled).empty());
  CHECK(us(cooled.median()) == spin_of(1000));
}

GPU_TEST("a call that rests can't help is throttled, with its samples labelled and kept") {
  const tare::result r = tare::measure(burning(40'000), with_samples(10));
  CHECK(r.samples().size() == 10);
  CHECK(finding_of(r, pitfall::throttled).samples.size() == 10);
  CHECK(finding_of(r, pitfall::throttled).evidence == containing{"NVML blames the power cap."});
}

GPU_TEST("sustained load is measured at the clock that it settles to") {
  const tare::result r = tare::measure(burning(1000), {tare::mode::cold, tare::load::sustained});
  CHECK(pitfalls(r).empty());
  CHECK(us(r.median()) == spin_of(1250));
  CHECK(r.sm_clock() == near{0.8 * 1980e6, 1e6});
}

GPU_TEST("a sustained load whose clock never settles says so") {
  const auto warming = [began = sim::now()](cudaStream_t s) {
    state().devices[0].top_clock = 1980 - 150 * std::min(4.0, (sim::now() - began) / 1e6);
    workload::spin(s, 5000);
  };
  const tare::result r = tare::measure(warming, {tare::mode::hot, tare::load::sustained});
  CHECK(pitfalls(r) == "drift");
  CHECK(finding_of(r, pitfall::drift).evidence == containing{"didn't settle"});
}

GPU_TEST("one call that outlasts the wait for a steady clock is no sign of drift") {
  const tare::result r = tare::measure(spinning(5e6), {tare::mode::hot, tare::load::sustained});
  CHECK_FALSE(r.has(pitfall::drift));
}

GPU_TEST("a sustained comparison spans the clock's swing, as a measurement does") {
  const tare::comparison c =
      tare::compare(burning(1000), burning(2000), {tare::mode::cold, tare::load::sustained});
  CHECK(c.verdict() == tare::verdict::slower);
  const auto pairs = static_cast<double>(c.baseline().samples().size());
  CHECK(pairs * us(c.baseline().median() + c.candidate().median()) > 0.2e6);
}

GPU_TEST("a candidate that fails its check doesn't cost the next one its sustained load") {
  const auto checked = [](bool right) {
    return [right](tare::iteration& it) {
      it.time(burning(100));
      it.check(right, "the answer");
    };
  };
  tare::options given = with_samples(10, tare::mode::hot);
  given.load = tare::load::sustained;
  std::vector<tare::comparison> all;
  const double wall = wall_seconds([&] {
    all = tare::compare(burning(100), std::vector{checked(false), checked(true)}, given);
  });
  CHECK(all.back().candidate().valid());
  CHECK(wall > 0.5);
}

GPU_TEST("a sustained load that leaves the card idle says so") {
  tare::options given{tare::mode::hot, tare::load::sustained};
  given.max_time = std::chrono::milliseconds(1);
  CHECK(finding_of(tare::measure(spinning(2), given), pitfall::host_bound).evidence ==
        containing{"busy only"});
}
