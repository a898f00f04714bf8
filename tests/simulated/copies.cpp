// Copies, on a card whose streams are slow to change between engines.

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;

namespace {

struct slow_engines : prepared {
  slow_engines() { card.engine_change = 3; }

  /// What `copy` takes on its engine.
  [[nodiscard]] near copy_time() const { return {card.copy_latency + 1, 0.1}; }

  void copy(cudaStream_t stream, bool up = true) {
    TARE_CHECK(up ? cudaMemcpyAsync(device.data(), host.data(), host.size(), cudaMemcpyHostToDevice,
                                    stream)
                  : cudaMemcpyAsync(host.data(), device.data(), host.size(), cudaMemcpyDeviceToHost,
                                    stream));
  }

  sim::device& card = sim::state().devices[0];
  tare::device_buffer<char> device{50'000};
  tare::pinned_buffer<char> host{50'000};
};

}  // namespace

TEST_CASE_METHOD(slow_engines, "a copy doesn't pay for the change to its engine") {
  const bool up = GENERATE(true, false);
  const tare::mode mode = GENERATE(tare::mode::cold, tare::mode::hot);
  const tare::result r =
      tare::measure([&](cudaStream_t s) { copy(s, up); }, with_samples(12, mode));
  CHECK(pitfalls(r).empty());
  CHECK(r.samples().size() == 12);
  for (const tare::duration each : r.samples()) CHECK(us(each) == copy_time());
  CHECK(r.dropped_samples() == 0);
}

TEST_CASE_METHOD(slow_engines, "each phase gets the lead that suits it") {
  const tare::result r = tare::measure([&](tare::iteration& it) {
    it.time("up", [&](cudaStream_t s) { copy(s); });
    it.time("work", spinning(10));
    it.time("down", [&](cudaStream_t s) { copy(s, false); });
  });
  CHECK(pitfalls(r).empty());
  CHECK(us(r.phase("up").median()) == copy_time());
  CHECK(us(r.phase("work").median()) == near{10.9, 0.1});
  CHECK(us(r.phase("down").median()) == copy_time());
}

TEST_CASE_METHOD(slow_engines, "a body that only ends in a copy gets no lead") {
  const tare::result r = tare::measure([&](cudaStream_t s) {
    workload::spin(s, 10);
    copy(s);
  });
  CHECK(pitfalls(r).empty());
  CHECK(us(r.median()) == near{10.9 + card.engine_change + copy_time().value, 0.5});
}

TEST_CASE_METHOD(slow_engines, "beside a kernel, a copy waits half as long as its engine may") {
  card.engine_change = 0;
  card.engine_poll = 8.192;
  const bool copy_first = GENERATE(true, false);
  const double length = GENERATE(10, 12, 14, 16);
  card.copy_latency = length / 2;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    if (copy_first) copy(s);
    workload::spin(s, length);
    if (!copy_first) copy(s, false);
  });
  CHECK(pitfalls(r).empty());
  const double gap = card.engine_poll / 2 + (copy_first ? sim::launch_gap : 0);
  CHECK(us(r.median()) == near{length + 0.9 + gap + copy_time().value, 0.5});
}

TEST_CASE_METHOD(slow_engines, "between two copies, a kernel and the second copy each wait so") {
  card.engine_change = 0;
  card.engine_poll = 8.192;
  const double length = GENERATE(10, 12, 14, 16);
  const tare::result r = tare::measure([&](cudaStream_t s) {
    copy(s);
    workload::spin(s, length);
    copy(s, false);
  });
  const double gaps = card.engine_poll + sim::launch_gap;
  CHECK(us(r.median()) == near{length + 0.9 + gaps + 2 * copy_time().value, 0.5});
}

TEST_CASE_METHOD(slow_engines, "copies after a wait read the same if one call skips that wait") {
  const auto skipping = [&](int skipped) {
    int calls = 0;
    const auto body = [&](cudaStream_t s) {
      workload::spin(s, 5);
      if (calls++ != skipped) TARE_CHECK(cudaStreamSynchronize(s));
      for (int i = 0; i < 20; ++i) copy(s);
    };
    return us(tare::measure(body, with_samples(40)).median());
  };
  CHECK(skipping(5) == near{skipping(-1), 5});
}

TEST_CASE_METHOD(slow_engines, "many copies beside a kernel leave the host its time to stall") {
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 5);
    for (int i = 0; i < 1000; ++i) copy(s);
    if (calls++ == 5) sim::pass(8000);
  };
  CHECK(tare::measure(body, with_samples(10)).dropped_samples() == 0);
}

TEST_CASE_METHOD(slow_engines, "a kernel that joins a phase late doesn't inherit a copy's lead") {
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        it.time([&](cudaStream_t s) { copy(s); });
        if (it.index() > 40) it.time(spinning(10));
      },
      with_samples(40));
  CHECK(us(r.samples().back()) == near{copy_time().value + 10.9, 0.3});
}

TEST_CASE_METHOD(slow_engines, "a lead is given up when the copy turns into a kernel") {
  int calls = 0;
  const tare::result r =
      tare::measure([&](cudaStream_t s) { calls++ < 15 ? copy(s) : workload::spin(s, 10); });
  for (const tare::duration each : r.samples())
    CHECK(us(each) == (us(each) > 8 ? spin_of(10) : copy_time()));
  CHECK(r.dropped_samples() == 1);
}

TEST_CASE_METHOD(slow_engines, "copies that change direction are not blamed for it") {
  const int period = GENERATE(2, 3);
  int calls = GENERATE(0, 1, 2);
  CHECK(pitfalls(tare::measure([&](cudaStream_t s) { copy(s, calls++ % period == 0); })).empty());
}

TEST_CASE_METHOD(slow_engines, "on a busy bus, a copy doesn't read short") {
  card.event_delay = [] {
    return std::bernoulli_distribution(0.25)(sim::state().random) ? 7.8 : 0;
  };
  tare::options given;
  given.max_time = std::chrono::milliseconds(60);
  for (int i = 0; i < 30; ++i) {
    const tare::result r = tare::measure([&](cudaStream_t s) { copy(s, false); }, given);
    CHECK((us(r.interval().high) >= copy_time().value || r.has(tare::pitfall::contended)));
  }
}

TEST_CASE_METHOD(slow_engines, "stray work beside a copy is still found") {
  const tare::stream side(cudaStreamNonBlocking);
  const int from = GENERATE(0, 10);
  int calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    copy(s);
    if (calls++ >= from) workload::spin(side, 100);
  });
  CHECK(r.has(tare::pitfall::stray_work));
  CHECK(us(r.median()) == spin_of(100));
}

TEST_CASE_METHOD(slow_engines, "a kernel whose first call does more isn't excused by slow calls") {
  int calls = 0;
  const auto body = [&](cudaStream_t s) { workload::spin(s, calls++ % 100 == 0 ? 750 : 300); };
  CHECK(tare::measure(body, with_samples(250)).has(tare::pitfall::less_work));
}

TEST_CASE_METHOD(slow_engines, "a copy has its lead in a comparison, and on another stream") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::comparison c =
      tare::compare([&](cudaStream_t s) { copy(s); }, [&](cudaStream_t) { copy(side); });
  CHECK(us(c.baseline().median()) == copy_time());
  CHECK(us(c.candidate().median()) == copy_time());
}

TEST_CASE_METHOD(slow_engines, "a slow first call is excused as far as the bus can slow its copy") {
  tare::device_buffer<char> from(8 * MiB);
  tare::pinned_buffer<char> to(from.size());
  const auto is_blamed = [&](double first_extra) {
    int calls = 0;
    const auto body = [&](cudaStream_t s) {
      card.copy_latency = calls++ == 0 ? first_extra : 4;
      TARE_CHECK(cudaMemcpyAsync(to.data(), from.data(), to.size(), cudaMemcpyDefault, s));
    };
    return tare::measure(body).has(tare::pitfall::less_work);
  };
  CHECK_FALSE(is_blamed(300));
  CHECK(is_blamed(1000));
}
