// Work around the clock: phases, clean-up and scratch memory.

#include <memory>
#include <set>
#include <vector>

#include "support/testing.hpp"

using namespace testing;

GPU_TEST("set-up and clean-up are off the clock") {
  const tare::result r = tare::measure([](tare::iteration& it) {
    const tare::device_buffer<char> temporary(4 * MiB);
    workload::spin(it.stream(), 300);
    it.time(spinning(10));
    workload::spin(it.stream(), 300);
  });
  CHECK(pitfalls(r).empty());
  CHECK(r.phases().empty());
  CHECK(us(r.median()) == spin_of(10));
}

GPU_TEST("each phase has its own result, and the whole is their sum") {
  const tare::result r = tare::measure(
      [](tare::iteration& it) {
        it.time("short", spinning(10));
        it.time("long", {2000, 3000, 4000}, spinning(100));
        it.time("short", spinning(10));
        it.time_host("planning", [] { sleep_us(1000); });
      },
      with_samples(20));
  REQUIRE(r.phases().size() == 3);
  CHECK(r.phases().front().name() == "short");
  CHECK(us(r.phase("short").median()) == near{21.6, 1});
  CHECK(us(r.phase("long").median()) == spin_of(100));
  CHECK(r.phase("long").items_per_second().value() * r.phase("long").median().count() ==
        near{4000, 1e-6});
  CHECK(us(r.phase("planning").median()) == near{1500, 500});
  CHECK(r.phase("planning").method().timer == tare::timer::host_clock);
  REQUIRE(r.samples().size() == 20);
  for (std::size_t i = 0; i < r.samples().size(); ++i) {
    double sum = 0;
    for (const tare::result& phase : r.phases()) sum += us(phase.samples().at(i));
    CHECK(us(r.samples()[i]) == near{sum, 1e-6});
  }
  CHECK(complaint([&] { (void)r.phase("typo"); }) ==
        containing{"\"short\", \"long\", \"planning\""});
}

GPU_TEST("a finding belongs to its phase") {
  const tare::result r = tare::measure([](tare::iteration& it) {
    it.time("sound", spinning(10));
    it.time("waits", spinning_and_waiting(10));
  });
  CHECK(pitfalls(r.phase("sound")).empty());
  CHECK(us(r.phase("sound").median()) == spin_of(10));
  CHECK(r.phase("waits").has(tare::pitfall::synchronizes));
  CHECK(finding_of(r, tare::pitfall::synchronizes).phase == "waits");
}

GPU_TEST("an empty phase spoils the sum, but not the other phases") {
  const tare::result r = tare::measure([](tare::iteration& it) {
    it.time("sound", spinning(10));
    it.time("empty", [](cudaStream_t) {});
  });
  CHECK_FALSE(r.valid());
  CHECK_FALSE(r.phase("empty").valid());
  CHECK(us(r.phase("sound").median()) == spin_of(10));
  CHECK(pitfalls(tare::measure([](tare::iteration&) {})) == "no_work");
}

GPU_TEST("a phase may come and go") {
  const tare::result r = tare::measure(
      [](tare::iteration& it) {
        it.time("always", spinning(10));
        if (it.index() % 3 == 2) it.time("at times", spinning(100));
      },
      with_samples(30));
  CHECK(r.samples().size() == 30);
  CHECK(static_cast<double>(r.phase("at times").samples().size()) == near{9, 1});
  CHECK(us(r.phase("at times").median()) == spin_of(100));
}

GPU_TEST("a download doesn't pay for the calls before it, on any stream") {
  tare::device_buffer<char> source(32 * MiB);
  tare::pinned_buffer<char> target(source.size());
  const auto download = [&](cudaStream_t s) {
    TARE_CHECK(
        cudaMemcpyAsync(target.data(), source.data(), source.size(), cudaMemcpyDeviceToHost, s));
  };
  const tare::stream side(cudaStreamNonBlocking);
  const int calls = GENERATE(10, 60);
  const bool on_side = GENERATE(false, true);
  const auto earlier_calls = [&](cudaStream_t s) {
    for (int i = 0; i < calls; ++i) workload::spin(on_side ? side.get() : s, 20);
  };
  // In pairs, since a shared host's PCIe speed wanders. On a busy bus, 400 pairs fix the ratio only
  // to 1.7%, so there is time for some thousands.
  tare::options given;
  given.min_effect = 0.02;
  given.max_time = std::chrono::seconds(60);
  const auto after_the_calls = [&](tare::iteration& it) {
    earlier_calls(it.stream());
    it.time(download);
  };
  // On an H200 the copy reads 15% longer after such a wait, so the control waits as long.
  const auto after_waiting_for_them = [&](tare::iteration& it) {
    earlier_calls(it.stream());
    TARE_CHECK(cudaDeviceSynchronize());
    it.time(download);
  };
  const tare::comparison c = tare::compare(after_waiting_for_them, after_the_calls, given);
  CAPTURE(calls, on_side, c);
  CHECK(c.verdict() == tare::verdict::same);
  CHECK_FALSE(c.candidate().has(tare::pitfall::stray_work));

  if (calls != 10 || on_side) return;
  const auto with_the_calls = [&](cudaStream_t s) { earlier_calls(s), download(s); };
  CHECK(tare::compare(download, with_the_calls, given).verdict() == tare::verdict::slower);
}

GPU_TEST("time returns what the timed call returns") {
  int target = 0;
  tare::measure(
      [&](tare::iteration& it) {
        const std::unique_ptr<int> moved = it.time("value", [](cudaStream_t s) {
          workload::spin(s, 1);
          return std::make_unique<int>(7);
        });
        CHECK(*moved == 7);
        CHECK(&it.time_host("reference", [&]() -> int& { return target; }) == &target);
      },
      with_samples(1));
}

GPU_TEST("kept values die in reverse order after the clock has stopped, also on a throw") {
  const bool throws = GENERATE(false, true);
  std::string order;
  const auto noting = [&](char name) {
    return tare::scope_guard([&order, name] { order += name; });
  };
  const auto body = [&](tare::iteration& it) {
    order.clear();
    it.keep(noting('a'));
    const auto local = noting('l');
    it.time([&](cudaStream_t s) {
      it.keep(noting('b'));
      it.keep(tare::device_buffer<char>(KiB));
      workload::spin(s, 200);
      if (throws && it.index() == 3) throw std::runtime_error("mine");
    });
    CHECK(order.empty());
  };
  if (throws) {
    thrown_by<std::runtime_error>([&] { tare::measure(body); });
  } else {
    CHECK(tare::measure(body, with_samples(5)).method().gated);
  }
  CHECK(order == "lba");
}

GPU_TEST("scratch keeps its pages between iterations, and frees them at the end") {
  tare::measure(spinning(1));
  const std::uint64_t before = tare::snapshot_memory().device_used;
  std::set<void*> addresses;
  const tare::result r = tare::measure([&](tare::iteration& it) {
    addresses.insert(it.scratch<float>(4 * MiB));
    it.time([&](cudaStream_t s) {
      addresses.insert(it.scratch<char>(it.index() < 5 ? 4 * MiB : 8 * MiB));
      workload::spin(s, 100);
    });
  });
  CHECK(addresses.size() == 3);
  CHECK(pitfalls(r).empty());
  CHECK(r.dropped_samples() == 0);
  CHECK(r.peak_memory().device_used >= before + 2 * l2_bytes() + 24 * MiB);
  CHECK(tare::snapshot_memory().device_used == before);
}

GPU_TEST("a failed check ends the measurement, and no phase has a valid time") {
  const int failing = GENERATE(-1, 0, 5);
  std::int64_t last = 0;
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        it.time("work", spinning(1));
        it.check((last = it.index()) != failing, "sum is 100%s");
      },
      with_samples(20));
  CHECK(r.valid() == (failing < 0));
  CHECK(r.phase("work").valid() == (failing < 0));
  if (failing < 0) return;
  CHECK(last == failing);
  CHECK(r.stop_reason() == tare::stop_reason::finding);
  CHECK_FALSE(r.has(tare::pitfall::no_work));
  CHECK(finding_of(r, tare::pitfall::wrong_result).evidence == containing{"\"sum is 100%s\""});
}

GPU_TEST("misuse of an iteration is named") {
  const auto refusal = [](auto body) {
    return complaint([&] { tare::measure(body, with_samples(300)); });
  };
  CHECK(refusal([](tare::iteration& it) {
          it.time([&](cudaStream_t) { it.time(spinning(1)); });
        }) == containing{"inside a timed call"});
  CHECK(refusal([](tare::iteration& it) { it.time(std::to_string(it.index()), spinning(1)); }) ==
        containing{"same names"});
  CHECK(refusal([](tare::iteration& it) {
          it.time("both", spinning(1));
          it.time_host("both", [] {});
        }) == containing{"both time and time_host"});
  CHECK(refusal([](tare::iteration& it) {
          it.time("x", {0, -1, 0}, spinning(1));
        }) == containing{"work.flops"});
}
