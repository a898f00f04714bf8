// Operands on a card that is full, or whose calls fail.

#include <tare/detail/operands/transfer.hpp>

#include "double/machine.hpp"
#include "support/operands.hpp"

using namespace testing;

GPU_TEST("no room for the copy of in_out data is an error that names it") {
  tare::device_buffer<int> y(ramp<int>(100));
  tare::device_buffer<int> keys(64 * MiB);
  sim::device& card = sim::state().devices[0];
  card.total -= card.free_bytes() - 128 * MiB;
  const auto error = thrown_by<tare::out_of_memory>([&] {
    tare::measure(spinning(1), {tare::mode::hot}, {tare::output(y), tare::in_out(keys)});
  });
  CHECK(error.what() == containing{"a copy of operands[1] (tare::in_out)"});
  CHECK(error.requested_bytes() == 256 * MiB);
  CHECK(y.to_host() == ramp<int>(100));
}

TEST_CASE("no room on the host for a copy is an error that names it") {
  const auto error = thrown_by<tare::out_of_memory>(
      [] { static_cast<void>(tare::detail::host_bytes(std::uint64_t{1} << 60U, "operands[0]")); });
  CHECK(error.what() == containing{"no room for a copy of operands[0], which takes 1 EiB"});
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
