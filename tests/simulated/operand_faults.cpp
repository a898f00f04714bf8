// Operands on a card that is full, or whose calls fail.

#include <tare/detail/operands/spare_memory.hpp>

#include "double/machine.hpp"
#include "support/operands.hpp"

using namespace testing;

GPU_TEST("a copy that the device can't spare is kept on the host") {
  tare::device_buffer<std::int64_t> keys(ramp<std::int64_t>(MiB));
  sim::device& card = sim::state().devices[0];
  card.total -= card.free_bytes() - 6 * MiB;
  const auto body = [&](cudaStream_t s) { workload::add(s, keys.data(), 1); };
  CHECK(tare::measure(body, with_samples(2, tare::mode::hot), tare::in_out(keys)).valid());
  CHECK(keys.to_host().front() == 1);
}

GPU_TEST("no room for a copy anywhere is an error that names it") {
  const auto error = thrown_by<tare::out_of_memory>([] {
    static_cast<void>(tare::detail::spare_memory(std::uint64_t{1} << 60U, "operands[0]"));
  });
  CHECK(error.what() == containing{"the checks need 1 EiB for operands[0]"});
}

TEST_CASE("any failure with operands leaks nothing, and leaves in_out data as it was") {
  long calls = 0;
  const auto throws_when_failing = [&](long call) {
    workload::prepare();
    const tare::device_buffer<std::int64_t> x(ramp<std::int64_t>(4));
    tare::device_buffer<std::int64_t> y(4);
    tare::device_buffer<std::int64_t> counter(ramp<std::int64_t>(1));
    const auto body = [&](cudaStream_t s) {
      copy(s, y.data(), x.data(), 4);
      workload::add(s, counter.data(), 1);
    };
    const long before = sim::state().calls;
    if (call > 0) sim::state().fail_at = before + call;
    bool threw = false;
    try {
      const tare::result r =
          tare::measure(body, with_samples(1, tare::mode::hot),
                        {tare::input(x), tare::output(y).expect(x), tare::in_out(counter)});
      REQUIRE(wrong(r) + bad(r) == "");
    } catch (const tare::error&) {
      threw = true;
    }
    if (call == 0) calls = sim::state().calls - before;
    sim::state().fail_at = -1;
    REQUIRE(counter.to_host().front() == 1);
    return threw;
  };
  REQUIRE_FALSE(throws_when_failing(0));
  long thrown = 0;
  for (long call = 1; call <= calls; ++call) {
    INFO("call " << call << " of " << calls);
    thrown += throws_when_failing(call) ? 1 : 0;
    REQUIRE(sim::unreleased() == 0);
  }
  CHECK(thrown > calls * 8 / 10);
}

GPU_TEST("under lockstep, operands add one call whatever they find") {
  tare::device_buffer<float> y(16);
  tare::options given = with_samples(5);
  given.lockstep = true;
  const auto calls_with = [&](const tare::operands& data) {
    int calls = 0;
    const auto body = [&](cudaStream_t s) {
      ++calls;
      workload::spin(s, 10);
    };
    tare::measure(body, given, data);
    return calls;
  };
  CHECK(calls_with({tare::output(y)}) == calls_with({}) + 1);
}
