// A failure at every CUDA call in turn.

#include <functional>

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;

namespace {

/// `scenario` returns a time, which must be right unless it throws.
void fail_each_call_of(const std::function<double()>& scenario, near expected) {
  workload::prepare();
  REQUIRE(scenario() == expected);
  const long calls = sim::state().calls;
  long thrown = 0;
  for (long call = 1; call <= calls; ++call) {
    workload::prepare();
    sim::state().fail_at = call;
    sim::state().fail_with = call % 2 == 0 ? cudaErrorUnknown : cudaErrorMemoryAllocation;
    INFO("call " << call << " of " << calls);
    try {
      const double time = scenario();  // a release failed, or a function that tare can do without
      REQUIRE(time == expected);
    } catch (const tare::error& error) {
      ++thrown;
      INFO(error.what());
      REQUIRE((error.code() == sim::state().fail_with ||
               error.what() == containing{"driver doesn't provide"}));
      REQUIRE(std::string(error.what()) == containing{error.call()});
    }
    REQUIRE(sim::unreleased() == 0);
    REQUIRE(sim::state().gate_timeouts == 0);
    REQUIRE(cudaGetLastError() == cudaSuccess);
  }
  CHECK(thrown > calls * 3 / 4);
}

}  // namespace

TEST_CASE("any failure in a cold measurement gives a clear error, no leak and no hang") {
  tare::options given = with_samples(2);
  given.bytes = 1;
  fail_each_call_of([&] { return us(tare::measure(spinning(300), given).median()); }, spin_of(300));
}

TEST_CASE("any failure in an iteration gives a clear error, no leak and no hang") {
  const auto body = [](tare::iteration& it) {
    const tare::pinned_buffer<char> local(KiB);
    it.time_host("host", [&] { return it.scratch<char>(KiB); });
    it.time("gpu", [&](cudaStream_t s) {
      it.keep(tare::device_buffer<char>(KiB));
      workload::spin(s, 10);
    });
  };
  const tare::options given = with_samples(1, tare::mode::hot);
  fail_each_call_of([&] { return us(tare::measure(body, given).phase("gpu").median()); },
                    spin_of(10));
}

TEST_CASE("any failure in a graph gives a clear error, no leak and no hang") {
  fail_each_call_of(
      [] {
        const tare::stream stream;
        const tare::repeated_graph graph(stream, 3, spinning(1000));
        tare::stopwatch watch(stream);
        watch.start();
        graph.launch();
        tare::run_in_chunks(stream, 3,
                            [](cudaStream_t s, std::int64_t) { workload::spin(s, 1000); });
        watch.stop();
        return us(watch.elapsed());
      },
      {6500, 500});

  tare::options given = with_samples(1, tare::mode::graph);
  given.batch_size = 2;
  fail_each_call_of([&] { return us(tare::measure(spinning(10), given).median()); }, spin_of(10));
}
