// Graphs, and the modes that repeat a call.

#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::pitfall;

namespace {

class counter {
 public:
  void add(cudaStream_t stream, std::int64_t amount) {
    workload::add(stream, value_.data(), amount);
  }
  [[nodiscard]] std::int64_t value() const { return value_.to_host().front(); }

 private:
  tare::device_buffer<std::int64_t> value_{std::vector<std::int64_t>{0}};
};

}  // namespace

GPU_TEST("a repeated graph runs its body exactly as often as asked") {
  const std::int64_t count = GENERATE(0, 1, 7, 320, 321, 50'000);
  const tare::stream stream;
  counter runs;
  int captured = 0;
  const tare::repeated_graph graph(stream, count, [&](cudaStream_t s) {
    ++captured;
    runs.add(s, 1);
    workload::spin(s, 0);
  });
  CHECK(runs.value() == 0);
  CHECK(captured < 1000);
  graph.launch();
  CHECK(runs.value() == count);
}

GPU_TEST("a repeated graph works on the default stream, moves, and can be measured") {
  counter runs;
  tare::repeated_graph built(nullptr, 1000, [&](cudaStream_t s) {
    runs.add(s, 1);
    workload::spin(s, 2);
  });
  const tare::repeated_graph graph = std::move(built);
  graph.launch();
  graph.launch();
  CHECK(runs.value() == 2000);
  CHECK(us(tare::measure([&](cudaStream_t s) { graph.launch(s); }).median()) == near{4000, 800});
}

GPU_TEST("a chunk is sized by its nodes") {
  const auto chunk_for = [](int nodes) {
    const auto body = [=](cudaStream_t s) {
      for (int i = 0; i < nodes; ++i) workload::spin(s, 0);
    };
    return tare::repeated_graph(nullptr, 1'000'000'000'000, body).chunk_size();
  };
  CHECK(chunk_for(1) == 10 * chunk_for(10));
  CHECK(chunk_for(900) == 1);
}

GPU_TEST("chunks captured in turn give the body each index once") {
  const std::int64_t count = GENERATE(0, 1, 2, 2000);
  const tare::stream stream;
  counter sum;
  std::int64_t calls = 0;
  tare::run_in_chunks(stream, count, [&](cudaStream_t s, std::int64_t index) {
    ++calls;
    sum.add(s, index + 1);
  });
  CHECK(calls == count);
  CHECK(sum.value() == count * (count + 1) / 2);
}

GPU_TEST("a body that can't go into a graph is told why, and the stream stays usable") {
  const tare::stream stream;
  const tare::stream side(cudaStreamNonBlocking);
  const tare::event mark(cudaEventDisableTiming);
  const std::vector<std::pair<std::string, std::function<void(cudaStream_t)>>> faults{
      {"a synchronization", [](cudaStream_t s) { TARE_CHECK(cudaStreamSynchronize(s)); }},
      {"a synchronization", [](cudaStream_t s) { cudaStreamSynchronize(s); }},
      {"cudaMalloc", [](cudaStream_t) { const tare::device_buffer<char> brief(KiB); }},
      {"default stream", [](cudaStream_t) { workload::spin(cudaStreamLegacy, 1); }},
      {"escapes the capture", [&](cudaStream_t) { workload::spin(side, 1); }},
      {"never joined", [&](cudaStream_t s) {
         TARE_CHECK(cudaEventRecord(mark, s));
         TARE_CHECK(cudaStreamWaitEvent(side, mark, 0));
         workload::spin(side, 1);
       }}};
  tare::options given{mode::graph};
  given.stream = stream;
  for (const auto& fault : faults) {
    const auto body = [&](cudaStream_t s) {
      workload::spin(s, 1);
      fault.second(s);
    };
    const auto indexed = [&](cudaStream_t s, std::int64_t) { body(s); };
    CHECK(complaint([&] { tare::repeated_graph(stream, 100, body); }) == containing{fault.first});
    CHECK(complaint([&] { tare::run_in_chunks(stream, 100, indexed); }) == containing{fault.first});
    CHECK(complaint([&] { tare::measure(body, given); }) == containing{fault.first});
    CHECK(us(tare::measure(spinning(10), given).median()) == spin_of(10));
  }
}

GPU_TEST("an empty graph and a negative count are refused") {
  CHECK(complaint([] { tare::repeated_graph(nullptr, 10, [](cudaStream_t) {}); }) ==
        containing{"graph is empty"});
  CHECK(complaint([] { tare::run_in_chunks(nullptr, 10, [](cudaStream_t, std::int64_t) {}); }) ==
        containing{"graph is empty"});
  CHECK(complaint([] { tare::repeated_graph(nullptr, -1, spinning(1)); }) == containing{"not -1"});
}

GPU_TEST("the user's exception ends a capture and passes through") {
  const tare::stream stream;
  thrown_by<std::range_error>([&] {
    tare::repeated_graph(stream, 10, [](cudaStream_t) { throw std::range_error("mine"); });
  });
  CHECK_NOTHROW(stream.synchronize());
}

GPU_TEST("batch and graph modes give the time of one call, with an interval") {
  const mode how = GENERATE(mode::batch, mode::graph);
  const tare::stream side(cudaStreamNonBlocking);
  const tare::event mark(cudaEventDisableTiming);
  const tare::result r = tare::measure(spinning(20), {how});
  CHECK(pitfalls(r).empty());
  CHECK(r.method().calls_per_sample > 10);
  CHECK(r.samples().size() >= 10);
  CHECK(us(r.median()) == near{how == mode::graph ? 20.9 : 21.8, 0.5});
  CHECK(r.interval().low < r.interval().high);
  CHECK(us(r.spread()) < 0.5);

  tare::options given{how};
  given.batch_size = 3;
  const tare::result forked =
      tare::measure([&](cudaStream_t s) { fork_and_join(s, side, mark, spinning(100)); }, given);
  CHECK(forked.method().calls_per_sample == 3);
  CHECK(us(forked.median()) == spin_of(100, 5));
}

GPU_TEST("a batch that the host can't feed is host_bound, and the same calls in a graph are not") {
  const auto body = [](cudaStream_t s) {
    sleep_us(100);
    workload::spin(s, 10);
  };
  CHECK(pitfalls(tare::measure(body, {mode::batch})) == containing{"host_bound"});
  CHECK_FALSE(tare::measure(body, {mode::graph}).has(pitfall::host_bound));
}

GPU_TEST("a graph holds about a millisecond of the GPU's time, however slow the host is") {
  const double length = GENERATE(2.0, 20.0);
  const int on_host = GENERATE(0, 200);
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        if (on_host > 0) sleep_us(on_host);
        workload::spin(s, length);
      },
      {mode::graph});
  CHECK(us(r.median()) * static_cast<double>(r.method().calls_per_sample) == near{900, 250});
}

GPU_TEST("a rotation gives cold data to calls in a row, however short the batch") {
  const tare::device_buffer<char> data(l2_bytes() / 4);
  tare::rotation<char> copies(data);
  tare::options given{GENERATE(mode::batch, mode::graph)};
  given.batch_size = GENERATE(2, 40);
  const auto same = reading_all(data);
  const auto rotated = [&](cudaStream_t s) { workload::read(s, copies.next(), data.size()); };
  CHECK(us(tare::measure(rotated, given).median()) >
        1.25 * us(tare::measure(same, given).median()));
}

GPU_TEST("a rotation's copies are distinct, aligned, and hold the input") {
  const std::vector<int> input(100'001, 42);
  tare::rotation<int> copies(input.data(), input.size());
  CHECK(copies.copies() * input.size() * sizeof(int) > 2 * l2_bytes());
  std::set<int*> seen;
  for (std::size_t i = 0; i < 2 * copies.copies(); ++i) seen.insert(copies.next());
  CHECK(seen.size() == copies.copies());
  CHECK(reinterpret_cast<std::uintptr_t>(*seen.rbegin()) % 256 == 0);
  std::vector<int> last(input.size());
  TARE_CHECK(
      cudaMemcpy(last.data(), *seen.rbegin(), last.size() * sizeof(int), cudaMemcpyDeviceToHost));
  CHECK((last == input));
}
