// Loops and verdicts on a host whose pace varies.

#include <cmath>
#include <random>
#include <tare/detail/judge/loop_verdict.hpp>

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;
using tare::verdict;
using tare::detail::result_access;

GPU_TEST("calls that vary on the host get a loop of enough of them, and no host_bound") {
  std::exponential_distribution<double> extra(1.0 / 20);
  const auto body = [&](cudaStream_t s) {
    sim::pass(28 + extra(sim::state().random));
    workload::spin(s, 2);
  };
  constexpr int runs = 100;
  double squares = 0;
  for (int i = 0; i < runs; ++i) {
    const tare::result r = tare::measure(body, with_samples(60));
    CHECK_FALSE(r.has(tare::pitfall::host_bound));
    squares += std::pow(us(r.loop().value()) - 50, 2);
  }
  // The mean of 60 such calls has a deviation of 2.6, and that of 15 one of 5.2.
  CHECK(std::sqrt(squares / runs) < 3.3);
}

GPU_TEST("loops that didn't take turns give a verdict only if the samples bear it out") {
  const auto measured = [](double in_samples, double later) {
    int calls = 0;
    const auto body = [&](cudaStream_t s) {
      sim::pass(calls++ < 62 ? in_samples : later);
      workload::spin(s, 5);
    };
    return tare::measure(body, with_samples(60));
  };
  const auto verdict_on = [](const tare::result& before, const tare::result& after) {
    return tare::detail::weigh(before, after, {verdict::same, 1, {1, 1}, 0.01}).verdict;
  };
  const tare::result quick = measured(8, 8);
  CHECK(verdict_on(quick, measured(8, 8)) == verdict::same);
  CHECK(verdict_on(quick, measured(20, 20)) == verdict::slower);
  CHECK(verdict_on(quick, measured(8, 20)) == verdict::unsure);
  CHECK(verdict_on(measured(8, 20), quick) == verdict::unsure);
}

GPU_TEST("where one side's slow calls need long chunks, the other side's are as long") {
  const tare::comparison c = tare::compare(slow_once_in(50, 20, 500), spinning(20));
  const auto last_length = [](const tare::result& r) {
    const tare::detail::loop_chunk& last = result_access::data(r).chunks.back();
    return last.calls * last.time;
  };
  REQUIRE((c.baseline().loop() && c.candidate().loop()));
  CHECK(last_length(c.candidate()) / last_length(c.baseline()) == near{1, 0.5});
}

GPU_TEST("a host's changing pace is not taken for slow calls, and hides no work") {
  // As on a shared machine: a sibling thread that comes and goes, and a load with a period.
  std::mt19937 random(1);
  double change = 0;
  bool has_sibling = false;
  const auto with_extra = [&](double extra) {
    return [&, extra](cudaStream_t s) {
      for (; change < sim::now(); has_sibling = !has_sibling)
        change = std::max(change, sim::now() - 1e6) + std::exponential_distribution(1e-5)(random);
      const bool is_loaded = std::fmod(sim::now(), 30e3) < 15e3;
      sim::pass(extra + 800 * (has_sibling ? 1.4 : 1) * (is_loaded ? 1.2 : 1));
      workload::spin(s, 100);
    };
  };
  for (int i = 0; i < 40; ++i)
    CHECK(tare::compare(with_extra(0), with_extra(280)).verdict() == verdict::slower);
}

GPU_TEST("a body's own runs of slow calls are not taken for the host's pace") {
  const auto with_extra = [](double extra) {
    return [extra, calls = 0](cudaStream_t s) mutable {
      sim::pass(40 + (++calls % 60 >= 40 ? extra : 0));
      workload::spin(s, 5);
    };
  };
  for (int i = 0; i < 5; ++i)
    CHECK(tare::compare(with_extra(0), with_extra(36)).verdict() == verdict::slower);
}
