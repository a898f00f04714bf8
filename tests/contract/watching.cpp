// What the log of each call tells, and what is left without it.

#include <atomic>
#include <functional>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::operation_kind;
using tare::pitfall;

namespace {

struct transfers : prepared {
  void copy(cudaStream_t stream, std::size_t bytes, bool up = true) {
    TARE_CHECK(cudaMemcpyAsync(up ? device.data() : host.data(), up ? host.data() : device.data(),
                               bytes, cudaMemcpyDefault, stream));
  }
  void clear(cudaStream_t stream, std::size_t bytes) {
    TARE_CHECK(cudaMemsetAsync(device.data(), 0, bytes, stream));
  }

  tare::device_buffer<char> device{MiB};
  tare::pinned_buffer<char> host{MiB};
};

/// Returns once `act` has run on that thread.
void run_on(workload::other_thread& worker, const std::function<void()>& act) {
  std::atomic<bool> done{false};
  worker.soon(0, [&] { act(), done = true; });
  for (int device = 0; !done;) TARE_CHECK(cudaGetDevice(&device));  // it moves a simulated clock
}

tare::options unwatched(tare::options given = {}) {
  given.watch = false;
  return given;
}

}  // namespace

TEST_CASE_METHOD(prepared,
                 "a host function beside the stream counts only if something waits for it",
                 "[watched]") {
  cudaStream_t side = nullptr;
  TARE_CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  const tare::scope_guard destroy([&] { cudaStreamDestroy(side); });
  const tare::event done(
      cudaEventDisableTiming);  // a time stamp would take the stream 1.25 µs more
  const bool joins = GENERATE(false, true);
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 50);
    TARE_CHECK(cudaEventRecord(done, s));
    TARE_CHECK(cudaStreamWaitEvent(side, done, 0));
    TARE_CHECK(cudaLaunchHostFunc(
        side, [](void*) {}, nullptr));
    if (!joins) return;
    TARE_CHECK(cudaEventRecord(done, side));
    TARE_CHECK(cudaStreamWaitEvent(s, done, 0));
  };
  const tare::result r = tare::measure(body, with_samples(12));
  CAPTURE(r);
  CHECK(r.operations().size() == (joins ? 2 : 1));
  CHECK((joins ? us(r.median()) > 55 : us(r.median()) == spin_of(50)));
  CHECK(!r.has(pitfall::stray_work));
}

TEST_CASE_METHOD(transfers, "a result lists what one call enqueued, in every mode") {
  const auto body = [&](cudaStream_t s) {
    copy(s, 64 * KiB);
    workload::spin(s, 50);
    workload::spin(s, 50);
    clear(s, 256);
  };
  const tare::result r =
      tare::measure(body, with_samples(6, GENERATE(mode::cold, mode::batch, mode::graph)));
  const std::vector<tare::operation>& ran = r.operations();
  REQUIRE(ran.size() == 4);
  CHECK((ran[0].kind == operation_kind::copy && ran[0].bytes == 64 * KiB));
  CHECK((ran[1].kind == operation_kind::kernel && ran[1].bytes == 0));
  CHECK(ran[2].name == containing{"spin_kernel("});
  CHECK((ran[3].kind == operation_kind::memset && ran[3].bytes == 256));
  CHECK(
      to_string(r) ==
      containing{"\n  runs copy, host to device (64 KiB); spin_kernel 2 times; memset (256 B)\n"});
}

TEST_CASE_METHOD(transfers, "each phase has its own operations, and untimed code is in none") {
  const tare::repeated_graph graph(nullptr, 4, spinning(1));
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        clear(it.stream(), 4);
        it.time("replay", [&](cudaStream_t s) { graph.launch(s); });
        it.time("down", [&](cudaStream_t s) { copy(s, 4 * KiB, false); });
      },
      with_samples(6));
  CHECK(r.operations().size() == 2);
  CHECK(r.phase("replay").operations().at(0).kind == operation_kind::graph);
  CHECK(r.phase("down").operations().at(0).name == "copy, device to host");
}

GPU_TEST("a kernel on another stream reads as it does on tare's own, and is named") {
  const tare::stream side(GENERATE(as<unsigned>{}, cudaStreamNonBlocking, cudaStreamDefault));
  const tare::options given{GENERATE(mode::cold, mode::hot)};
  const tare::comparison c = tare::compare(
      spinning(3), [&](cudaStream_t) { workload::spin(side, 3); }, given);
  CHECK(us(c.candidate().median()) == near{us(c.baseline().median()), 0.5});
  CHECK(pitfalls(c.candidate()) == "stray_work");
  CHECK(finding_of(c.candidate(), pitfall::stray_work).evidence ==
        containing{"the kernel spin_kernel"});
}

GPU_TEST("work on another stream is stray even if it ends first, or its stream is gone") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::result hidden = tare::measure([&](cudaStream_t s) {
    workload::spin(side, 2);
    workload::spin(s, 50);
  });
  CHECK(pitfalls(hidden) == "stray_work");
  CHECK(us(hidden.median()) == spin_of(50));

  const tare::result gone = tare::measure([](cudaStream_t) {
    const tare::stream brief(cudaStreamNonBlocking);
    workload::spin(brief, 200);
  });
  CHECK(gone.has(pitfall::stray_work));
  CHECK(us(gone.median()) == spin_of(200, 8));
}

TEST_CASE_METHOD(transfers, "a tiny memset has no launch taken off, and is no empty kernel") {
  const tare::comparison c = tare::compare(spinning(3), [&](cudaStream_t s) { clear(s, 4 * KiB); });
  CHECK(pitfalls(c.candidate()).empty());
  CHECK(us(c.candidate().median()) == near{1.3, 0.6 + coarse_tick() / 2});
}

TEST_CASE_METHOD(transfers, "a copy reads the same alone, in a comparison and in a phase") {
  const bool up = GENERATE(true, false);
  const auto body = [&](cudaStream_t s) { copy(s, 4 * KiB, up); };
  const auto phased = [&](tare::iteration& it) {
    it.time("work", spinning(5));
    it.time("copy", body);
  };
  // The bus only adds to a copy.
  const auto quick = [](const tare::result& r) {
    std::vector<tare::duration> all = r.samples();
    std::sort(all.begin(), all.end());
    return us(all.at(all.size() / 4));
  };
  const tare::options given = with_samples(60);
  const double alone = quick(tare::measure(body, given));
  CHECK(quick(tare::compare(spinning(5), body, given).candidate()) == near{alone, 1});
  CHECK(quick(tare::measure(phased, given).phase("copy")) == near{alone, 1});
}

TEST_CASE_METHOD(transfers, "beside a copy, a longer kernel reads as much longer as it is") {
  const std::string copies = GENERATE(as<std::string>{}, "before", "after", "both");
  CAPTURE(copies);
  const auto beside = [&](double length) {
    return [this, copies, length](cudaStream_t s) {
      if (copies != "after") copy(s, 16 * KiB);
      workload::spin(s, length);
      if (copies != "before") copy(s, 16 * KiB, false);
    };
  };
  double more = 0;
  for (const tare::comparison& c :
       tare::compare(beside(10), std::vector{beside(12), beside(14), beside(16)},
                     with_samples(500, tare::mode::hot)))
    CHECK(us(c.candidate().median() - c.baseline().median()) == near{more += 2, 1});
}

GPU_TEST("the call that waits is named, and costs no time-out") {
  const tare::event mark;
  const tare::device_buffer<int> word(1);
  int pageable = 0;
  using way = std::pair<const char*, std::function<void(cudaStream_t)>>;
  const std::vector<way> ways{
      {"cudaStreamSynchronize", [](cudaStream_t s) { TARE_CHECK(cudaStreamSynchronize(s)); }},
      {"cudaDeviceSynchronize", [](cudaStream_t) { TARE_CHECK(cudaDeviceSynchronize()); }},
      {"cudaFree", [](cudaStream_t) { const tare::device_buffer<char> brief(KiB); }},
      {"cudaEventSynchronize",
       [&](cudaStream_t s) {
         TARE_CHECK(cudaEventRecord(mark, s));
         mark.synchronize();
       }},
      {"cudaMemcpyAsync of pageable memory", [&](cudaStream_t s) {
         TARE_CHECK(cudaMemcpyAsync(&pageable, word.data(), 4, cudaMemcpyDeviceToHost, s));
       }}};
  for (const way& each : ways) {
    const auto body = [&](cudaStream_t s) {
      workload::spin(s, 20);
      each.second(s);
    };
    const tare::result r = tare::measure(body, with_samples(10));
    CHECK(finding_of(r, pitfall::synchronizes).evidence == containing{each.first});
    CHECK(r.dropped_samples() == 0);
  }
}

GPU_TEST("a wait in some calls opens the gate, and those samples are named") {
  const tare::result r = tare::measure(
      [](tare::iteration& it) {
        it.time([&](cudaStream_t s) {
          workload::spin(s, 20);
          if (it.index() % 10 == 9) TARE_CHECK(cudaStreamSynchronize(s));
        });
      },
      with_samples(40));
  CHECK(finding_of(r, pitfall::synchronizes).samples == std::vector<std::size_t>{7, 17, 27, 37});
  CHECK(us(r.median()) == spin_of(20));
}

TEST_CASE_METHOD(transfers, "an unrelated thread is contended, and isn't charged to the body") {
  const tare::stream side(cudaStreamNonBlocking);
  const double pause = GENERATE(300.0, 2000.0);
  const bool uploads = GENERATE(true, false);
  std::function<void()> chore;
  workload::other_thread worker;
  chore = [&] {
    uploads ? copy(side, MiB) : workload::spin(side, 40);
    worker.soon(pause, chore);
  };
  worker.soon(pause, chore);
  const tare::result r = tare::measure(spinning(3), with_samples(100));
  CHECK(finding_of(r, pitfall::contended).evidence == containing{"another thread"});
  for (const tare::finding& seen : r.findings()) CHECK(seen.pitfall == pitfall::contended);
  CHECK(us(r.median()) == spin_of(3));
}

GPU_TEST("work that another thread launches soon after the call is the body's, and is flagged") {
  const tare::stream side(cudaStreamNonBlocking);
  const bool waits = GENERATE(false, true);
  const double delay = GENERATE(50.0, 200.0);
  const bool on_given = GENERATE(false, true);
  workload::other_thread worker;
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 5);
    if (waits) TARE_CHECK(cudaStreamSynchronize(s));
    worker.soon(delay, [on = on_given ? s : side.get()] { workload::spin(on, 100); });
  };
  const tare::comparison c = tare::compare(spinning(5), body, with_samples(10));
  CHECK(pitfalls(c.baseline()).empty());
  CHECK(finding_of(c.candidate(), pitfall::stray_work).evidence == containing{"another thread"});
  if (waits) return;
  // The gap between two kernels differs from card to card.
  const auto in_turn = [](cudaStream_t s) { workload::spin(s, 5), workload::spin(s, 100); };
  const near truth =
      on_given ? near{us(tare::measure(in_turn).median()), 1 + coarse_tick() / 2} : spin_of(100, 1);
  CHECK(us(c.candidate().median()) == truth);
}

GPU_TEST("a graph or batch holds whole cycles of calls that differ") {
  const tare::device_buffer<char> data(MiB);
  const bool by_values = GENERATE(true, false);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    const int step = calls++ % 3;
    if (by_values) return workload::spin(s, 20 + 60 * step);
    if (step == 1) return workload::read(s, data.data(), data.size());
    for (int i = 0; i <= step; ++i) workload::spin(s, 70);
  };
  const tare::comparison c = tare::compare(body, body, {GENERATE(mode::graph, mode::batch)});
  CAPTURE(c);
  CHECK(c.baseline().method().calls_per_sample % 3 == 0);
  CHECK((c.verdict() == tare::verdict::same || c.verdict() == tare::verdict::unsure));
}

GPU_TEST("a leak is named by its call, however small, and in pinned memory too") {
  std::vector<tare::device_buffer<char>> on_device;
  std::vector<tare::pinned_buffer<char>> pinned;
  const bool on_host = GENERATE(false, true);
  const tare::result r = tare::measure([&](tare::iteration& it) {
    if (on_host) pinned.emplace_back(100);
    if (!on_host) on_device.emplace_back(100);
    it.time(spinning(10));
  });
  const std::string said = finding_of(r, pitfall::leak).evidence;
  CHECK(said == containing{on_host ? "pinned host memory grows by 100 B" : "grows by 100 B"});
  CHECK(said == containing{on_host ? "from cudaMallocHost" : "from cudaMalloc,"});
}

GPU_TEST("a kernel that only the first call launches is named") {
  bool is_first = true;
  tare::device_buffer<std::int64_t> length(std::vector<std::int64_t>{2000});
  const tare::result r = tare::measure([&](cudaStream_t s) {
    if (std::exchange(is_first, false)) workload::spin_for(s, length.data(), 0);
    workload::spin(s, 10);
  });
  CHECK(finding_of(r, pitfall::less_work).evidence == containing{"the kernel spin_for_kernel"});
}

GPU_TEST("work that escapes a capture is named at once, however little it is") {
  const tare::stream side(cudaStreamNonBlocking);
  tare::device_buffer<int> word(1);
  std::vector<std::int64_t> indices;
  const auto body = [&](cudaStream_t s, std::int64_t index) {
    indices.push_back(index);
    workload::spin(s, 1);
    if (index == 2) TARE_CHECK(cudaMemsetAsync(word.data(), 0, 4, side));
  };
  CHECK(complaint([&] { tare::run_in_chunks(nullptr, 4, body); }) ==
        containing{"escapes the capture: cudaMemsetAsync"});
  CHECK(indices == std::vector<std::int64_t>{0, 1, 2, 3});
}

GPU_TEST("unwatched, a time is right, and degraded says why and what isn't seen") {
  const tare::result r =
      tare::measure(spinning(20), unwatched({GENERATE(mode::cold, mode::hot, mode::graph)}));
  CHECK(r.findings().size() == 1);
  CHECK(finding_of(r, pitfall::degraded).evidence == containing{"options.watch is false"});
  CHECK(finding_of(r, pitfall::degraded).evidence == containing{"Not seen"});
  CHECK(r.operations().empty());
  CHECK(us(r.median()) == spin_of(20));
}

GPU_TEST("a comparison prints a finding that both sides have only once") {
  const std::string text = to_string(tare::compare(spinning(20), spinning(30), unwatched()));
  CHECK(text.find("weren't watched") == text.rfind("weren't watched"));
  CHECK(text == containing{"degraded: as above."});
}

GPU_TEST("unwatched, gross faults are still found") {
  const tare::stream side(cudaStreamNonBlocking);
  const auto straying = [&](cudaStream_t s) {
    workload::spin(s, 5);
    workload::spin(side, 100);
  };
  const tare::result r = tare::measure(straying, unwatched());
  CHECK(r.has(pitfall::stray_work));
  CHECK(us(r.median()) == spin_of(100, 3));
  CHECK(tare::measure(spinning_and_waiting(20), unwatched()).has(pitfall::synchronizes));
  CHECK(tare::measure([](cudaStream_t) {}, unwatched()).has(pitfall::no_work));
  CHECK(complaint([&] { tare::measure(straying, unwatched({mode::graph})); }) ==
        containing{"escapes the capture"});
}

GPU_TEST("where calls differ, the operations are those of most") {
  int calls = GENERATE(0, 1, 2, 3);
  const auto body = [&](cudaStream_t s) {
    for (int i = ++calls % 4 == 0 ? 3 : 1; i > 0; --i) workload::spin(s, 20);
  };
  CHECK(tare::measure(body, with_samples(12)).operations().size() == 1);
}

GPU_TEST("the default stream can be the one that the body is given") {
  const tare::stream side(cudaStreamNonBlocking);
  tare::options given;
  given.stream = GENERATE(cudaStreamLegacy, cudaStreamPerThread);
  CHECK(us(tare::measure(spinning(20), given).median()) == spin_of(20));
  const tare::result r = tare::measure([&](cudaStream_t) { workload::spin(side, 20); }, given);
  CHECK(pitfalls(r) == "stray_work");
  CHECK(us(r.median()) == spin_of(20));
}

GPU_TEST("a graph of one cycle is refused, whichever of its calls escapes") {
  const tare::stream side(cudaStreamNonBlocking);
  int calls = GENERATE(0, 1);
  const auto body = [&](cudaStream_t s) {
    workload::spin(s, 400);
    if (calls++ % 2 == 0) workload::spin(side, 800);
  };
  CHECK(complaint([&] { tare::measure(body, {mode::graph}); }) == containing{"escapes"});
}

GPU_TEST("a thread that the body forks to and joins is part of the body from its first call") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::event mark(cudaEventDisableTiming);
  workload::other_thread worker;
  const auto body = [&](cudaStream_t s) {
    fork_and_join(s, side, mark,
                  [&](cudaStream_t on) { run_on(worker, [&] { workload::spin(on, 400); }); });
  };
  const tare::result r = tare::measure(body, {GENERATE(mode::cold, mode::graph)});
  CHECK(pitfalls(r).empty());
  CHECK(r.dropped_samples() == 0);
  CHECK(us(r.median()) == spin_of(400, 1.5));
}

GPU_TEST("work that escapes a capture by another thread is refused") {
  const tare::stream side(cudaStreamNonBlocking);
  workload::other_thread worker;
  const auto body = [&](cudaStream_t s, std::int64_t) {
    workload::spin(s, 20);
    run_on(worker, [&] { workload::spin(side, 20); });
  };
  CHECK(complaint([&] { tare::run_in_chunks(nullptr, 8, body); }) ==
        containing{"from another thread"});
}

GPU_TEST("a body that replaces blocks from before the measurement doesn't leak") {
  std::vector<void*> ring(100);
  for (void*& each : ring) TARE_CHECK(cudaMallocAsync(&each, 4 * KiB, nullptr));
  const tare::scope_guard clean_up([&] {
    for (void* each : ring) cudaFree(each);
  });
  std::size_t calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    void*& oldest = ring[calls++ % ring.size()];
    TARE_CHECK(cudaFreeAsync(oldest, s));
    TARE_CHECK(cudaMallocAsync(&oldest, 4 * KiB, s));
    workload::spin(s, 10);
  });
  CHECK_FALSE(r.has(pitfall::leak));
}

GPU_TEST("a thread that launches on the given default stream during a call is the body's") {
  tare::options given = with_samples(10);
  given.stream = cudaStreamLegacy;
  workload::other_thread worker;
  const tare::result r = tare::measure(
      [&](cudaStream_t s) { run_on(worker, [&] { workload::spin(s, 400); }); }, given);
  CHECK(pitfalls(r).empty());
  CHECK(r.dropped_samples() == 0);
  CHECK(us(r.median()) == spin_of(400));
}
