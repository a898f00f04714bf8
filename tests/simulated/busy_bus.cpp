// Traffic on the PCIe bus makes events late, as stray work does.

#include <random>

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;

namespace {

constexpr double lateness = 6;

void delay_a_fifth_of_all_records() {
  sim::state().devices[0].bus_delay = [] {
    return std::bernoulli_distribution(0.2)(sim::state().random) ? lateness : 0;
  };
}

}  // namespace

GPU_TEST("events that are late now and then are no stray work, and leave the time alone") {
  delay_a_fifth_of_all_records();
  for (int i = 0; i < 30; ++i) {
    const tare::result r = tare::measure(spinning(10));
    CHECK(pitfalls(r).empty());
    CHECK(us(r.median()) == spin_of(10));
    CHECK(r.dropped_samples() == 0);
  }
}

GPU_TEST("a spell of late events is taken back once it has passed") {
  int calls = 0;
  sim::state().devices[0].bus_delay = [&] { return calls > 0 && calls < 25 ? lateness : 0; };
  const tare::result r = tare::measure([&](cudaStream_t s) {
    ++calls;
    workload::spin(s, 10);
  });
  CHECK(r.dropped_samples() > 1);
  CHECK(pitfalls(r).empty());
  CHECK(us(r.median()) == spin_of(10));
}

GPU_TEST("stray work is still found on a busy bus") {
  delay_a_fifth_of_all_records();
  const tare::stream side(cudaStreamNonBlocking);
  for (int i = 0; i < 10; ++i) {
    const tare::result r = tare::measure([&](cudaStream_t s) {
      workload::spin(s, 10);
      workload::spin(side, 20);
    });
    CHECK(r.has(tare::pitfall::stray_work));
  }
}
