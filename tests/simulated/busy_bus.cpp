// Traffic on the PCIe bus makes events late, as stray work does.

#include <random>
#include <string>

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

GPU_TEST("a spell of late events is no stray work, and is taken back if it was mistaken for it") {
  const bool spares_controls = GENERATE(false, true);
  int calls = 0;
  bool just_called = false;
  sim::state().devices[0].bus_delay = [&] {
    const bool hit = std::exchange(just_called, false) || !spares_controls;
    return hit && calls > 0 && calls < 25 ? lateness : 0;
  };
  const tare::result r = tare::measure([&](cudaStream_t s) {
    ++calls;
    just_called = true;
    workload::spin(s, 10);
  });
  CHECK((r.dropped_samples() > 1) == spares_controls);
  CHECK(pitfalls(r).empty());
  CHECK(us(r.median()) == spin_of(10));
}

GPU_TEST("a bus that delays most events, by up to tens of microseconds, gets no body blamed") {
  const double share = GENERATE(0.3, 0.6, 0.95);
  sim::state().devices[0].bus_delay = [=] {
    auto& random = sim::state().random;
    return std::bernoulli_distribution(share)(random) ? std::exponential_distribution(0.1)(random)
                                                      : 0;
  };
  for (int i = 0; i < 5; ++i) CHECK(pitfalls(tare::measure(spinning(10))).empty());
}

GPU_TEST(
    "where every event may be late, the time is right or contended, and the body isn't blamed") {
  const double share = GENERATE(0.1, 0.45);
  const auto delay = [=] {
    return std::bernoulli_distribution(share)(sim::state().random) ? 7.8 : 0;
  };
  sim::state().devices[0].bus_delay = sim::state().devices[0].event_delay = delay;
  // Such scatter makes tare try a lead, and what that costs a kernel on a card rules it out.
  sim::state().devices[0].engine_change = 1;
  tare::options given{GENERATE(tare::mode::cold, tare::mode::graph)};
  given.max_time = std::chrono::milliseconds(30);
  for (int i = 0; i < 10; ++i) {
    const tare::result r = tare::measure(spinning(20), given);
    CAPTURE(r);
    for (const tare::finding& seen : r.findings())
      CHECK((seen.pitfall == tare::pitfall::contended || seen.pitfall == tare::pitfall::imprecise));
    CHECK((r.has(tare::pitfall::contended) || us(r.median()) == spin_of(20, 1)));
  }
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

GPU_TEST("stray work in every other call is found, though the bus could explain each delay") {
  const int quiet_records = GENERATE(0, 40, 80);
  int records = 0;
  sim::state().devices[0].bus_delay = [&] {
    return ++records > quiet_records && records % 25 == 0 ? 7.8 : 0;
  };
  const tare::stream side(cudaStreamNonBlocking);
  for (int i = 0; i < 10; ++i) {
    int calls = i;
    const auto body = [&](cudaStream_t s) {
      workload::spin(s, 5);
      if (++calls % 2 == 0) workload::spin(side, 25);
    };
    CHECK(tare::measure(body, with_samples(20)).has(tare::pitfall::stray_work));
  }
}

GPU_TEST("stray work in every other call is found, though late events hide a part of it") {
  int records = 0;
  sim::state().devices[0].bus_delay = [&] { return ++records % 25 == 0 ? lateness : 0; };
  // A late event on the body's stream takes as much off what is seen of the other stream.
  const int usual = GENERATE(25, 21);
  const int first_hidden = GENERATE(2, 3, 4, 5, 6, 7, 8, 9);
  const int parity = GENERATE(0, 1);
  const tare::stream side(cudaStreamNonBlocking);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 5);
    if (++calls % 2 == parity) workload::spin(side, calls == first_hidden ? 14 : usual);
  };
  CAPTURE(usual, first_hidden, parity);
  CHECK(tare::measure(body, with_samples(20)).has(tare::pitfall::stray_work));
}

GPU_TEST("long delays that come at regular intervals are no stray work") {
  const int period = GENERATE(17, 18);
  int records = 0;
  sim::state().devices[0].bus_delay = [&] { return ++records % period == 0 ? 15 : 0; };
  for (int i = 0; i < 30; ++i) CHECK(pitfalls(tare::measure(spinning(5))).empty());
}

GPU_TEST("long delays that follow only the body's calls, unevenly, are no stray work") {
  const std::string pattern = GENERATE("x.x..", "xx.x..", "x..x...x.");
  std::size_t calls = 0;
  bool just_called = false;
  int records = 0;
  sim::state().devices[0].bus_delay = [&] {
    if (std::exchange(just_called, false)) return pattern[calls % pattern.size()] == 'x' ? 15 : 0;
    return ++records % 25 == 0 ? 6 : 0;
  };
  const auto body = [&](cudaStream_t s) {
    ++calls;
    just_called = true;
    workload::spin(s, 5);
  };
  for (int i = 0; i < 10; ++i) CHECK_FALSE(tare::measure(body).has(tare::pitfall::stray_work));
}

GPU_TEST("many phases on a busy bus still get their samples, and no finding") {
  delay_a_fifth_of_all_records();
  int calls = 0;
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        ++calls;
        for (int i = 0; i < 64; ++i) it.time(std::to_string(i), spinning(10));
      },
      with_samples(6));
  CHECK(calls < 30);
  CHECK_FALSE(r.has(tare::pitfall::stray_work));
}

GPU_TEST("many timed calls on a lightly busy bus don't ask for check calls in turn") {
  sim::state().devices[0].bus_delay = [] {
    return std::bernoulli_distribution(0.075)(sim::state().random) ? lateness : 0;
  };
  const int names = GENERATE(1, 64);
  int calls = 0;
  const auto body = [&](tare::iteration& it) {
    ++calls;
    for (int i = 0; i < 64; ++i) it.time(std::to_string(i % names), spinning(10));
  };
  tare::measure(body, with_samples(6));
  CHECK(calls < 16);
}

GPU_TEST("on a quiet bus, faint stray work is found in part of a phase, or of the iterations") {
  const tare::stream side(cudaStreamNonBlocking);
  const auto work = [&](bool strays) {
    return [&, strays](cudaStream_t s) {
      workload::spin(s, 10);
      if (strays) workload::spin(side, 18);
    };
  };
  const bool first = GENERATE(false, true);
  const bool one_phase = GENERATE(false, true);
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        const bool now = one_phase ? first : (it.index() % 2 == 0) == first;
        it.time("a", work(now));
        it.time(one_phase ? "a" : "b", work(!now));
      },
      with_samples(20));
  for (const tare::result& phase : r.phases()) CHECK(phase.has(tare::pitfall::stray_work));
}

GPU_TEST("phases that stray in turn can't keep the check calls going") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        REQUIRE(it.index() < 200);
        for (int i = 0; i < 6; ++i) {
          it.time(std::to_string(i), [&](cudaStream_t s) {
            workload::spin(s, 10);
            if (it.index() % 6 == i) workload::spin(side, 100);
          });
        }
      },
      with_samples(6));
  CHECK(r.samples().size() == 6);
}

GPU_TEST("a sound capture isn't refused on a bus that delays most events") {
  sim::state().devices[0].bus_delay = [] {
    return std::bernoulli_distribution(0.8)(sim::state().random) ? 7.2 : 0;
  };
  const tare::stream stream;
  for (int i = 0; i < 100; ++i) CHECK_NOTHROW(tare::repeated_graph(stream, 2, spinning(1)));
}

GPU_TEST("an event that is late after every capture is no escaped work, and a memset is") {
  int captures = 0;
  sim::state().devices[0].bus_delay = [&] {
    return std::exchange(captures, sim::state().captures) < sim::state().captures ? 3 : 0;
  };
  tare::options given{tare::mode::graph};
  given.batch_size = 8;
  CHECK(us(tare::measure(spinning(10), given).median()) == spin_of(10));

  sim::state().devices[0].bus_delay = [] { return 0; };
  const tare::stream side(cudaStreamNonBlocking);
  tare::device_buffer<int> word(1);
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 10);
    TARE_CHECK(cudaMemsetAsync(word.data(), 0, 4, side));
  };
  CHECK(complaint([&] { tare::measure(body, given); }) == containing{"escapes the capture"});
}

GPU_TEST("a little work that escapes a capture is still refused on a busy bus") {
  int records = 0;
  sim::state().devices[0].bus_delay = [&] { return ++records % 10 == 0 ? 3 : 0; };
  const tare::stream side(cudaStreamNonBlocking);
  tare::options given{tare::mode::graph};
  given.batch_size = 2;
  const auto body = [&](cudaStream_t s) { workload::spin(s, 1), workload::spin(side, 3); };
  CHECK(complaint([&] { tare::measure(body, given); }) == containing{"escapes the capture"});
}

GPU_TEST("a sample that is a little late is not named among rare calls that are far slower") {
  const tare::result r = tare::measure([calls = 0](cudaStream_t s) mutable {
    ++calls;
    workload::spin(s, calls % 8 == 0 ? 500 : (calls == 21 ? 76 : 50));
  });
  const tare::finding seen = finding_of(r, tare::pitfall::uneven);
  REQUIRE(seen.samples.size() > 3);
  for (const std::size_t i : seen.samples) CHECK(us(r.samples().at(i)) > 500);
}

GPU_TEST("rare slow calls are found among more samples that the bus makes a little late") {
  int calls = 0;
  const bool has_slow_calls = GENERATE(true, false);
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        const bool slow = ++calls % 8 == 0 && has_slow_calls;
        const bool late = std::bernoulli_distribution(0.25)(sim::state().random);
        workload::spin(s, 20 + (slow ? 90 : 0) + (late ? lateness : 0));
      },
      with_samples(300));
  CHECK(r.has(tare::pitfall::uneven) == has_slow_calls);
}

GPU_TEST("the way back from a download that is as quick as a kernel is no stray work") {
  sim::state().devices[0].copy_latency = GENERATE(1.4, 2.0);
  const tare::device_buffer<int> from(1);
  tare::pinned_buffer<int> to(1);
  const auto download = [&](cudaStream_t s) {
    TARE_CHECK(cudaMemcpyAsync(to.data(), from.data(), sizeof(int), cudaMemcpyDefault, s));
  };
  CHECK(pitfalls(tare::measure(download, {tare::mode::hot})).empty());
}

GPU_TEST("a spell that slows one or both sides of a comparison only puts its verdict off") {
  int calls = 0;
  const auto slowed_by = [&](double extra) {
    return [&, extra](cudaStream_t s) {
      ++calls;
      workload::spin(s, calls > 6 && calls < 50 && calls % 5 < 2 ? 600 + extra : 600);
    };
  };
  tare::options given;
  given.min_effect = 0.02;
  given.precision = 0;
  const auto [before, after] = GENERATE(std::pair(500, 800), std::pair(0, 500));
  CHECK(tare::compare(slowed_by(before), slowed_by(after), given).verdict() == tare::verdict::same);
}

GPU_TEST("delays in one measurement's set-up don't reach the next measurement") {
  const int first_late = GENERATE(10, 12, 14, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28);
  const int stride = GENERATE(1, 2);
  int events = 0;
  sim::state().devices[0].event_delay = [&] {
    const int since = events++ - first_late;
    return since >= 0 && since < 3 * stride && since % stride == 0 ? 2000 : 0;
  };
  tare::measure(spinning(10), with_samples(1));
  CHECK(us(tare::measure(spinning(10)).median()) == near{10.9, 0.1});
}
