// Loops and verdicts of bodies whose calls differ in a cycle, are long, or race in a crowd.

#include <string>
#include <vector>

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::verdict;

namespace {

/// Microseconds on the GPU and on the host, and what every `period`-th call does instead.
struct cycling {
  void operator()(cudaStream_t s) {
    const bool is_due = period > 0 && ++calls % period == 0;
    keep_host_busy(is_due && slow_host > 0 ? slow_host : host);
    workload::spin(s, is_due && slow_gpu > 0 ? slow_gpu : gpu);
    if (waits_every > 0 && ++waits % waits_every == 0) TARE_CHECK(cudaStreamSynchronize(s));
  }

  double gpu;
  double host = 0;
  int period = 0;
  double slow_gpu = 0;
  double slow_host = 0;
  int waits_every = 0;
  int calls = 0;
  int waits = 0;
};

std::string best_of(const cycling& first, int copies, const cycling& last) {
  std::vector<tare::candidate> all;
  all.reserve(static_cast<std::size_t>(copies) + 1);
  for (int i = 0; i < copies; ++i) all.emplace_back(std::to_string(i), first);
  all.emplace_back("last", last);
  return tare::rank(all).best().name();
}

}  // namespace

GPU_TEST("a body gets no verdict against itself at another point of its cycle") {
  const cycling body = GENERATE(cycling{2000, 0, 2, 4000, 0, 1}, cycling{100, 0, 30, 0, 3000},
                                cycling{20, 0, 200, 5000}, cycling{1500, 1000, 0, 0, 0, 2},
                                cycling{300, 200, 0, 0, 0, 3}, cycling{1500, 1000, 0, 0, 0, 3});
  cycling later = body;
  later.calls = later.waits = GENERATE(1, 17);
  const tare::comparison c =
      tare::compare(cycling(body), later, {GENERATE(mode::cold, mode::hot, mode::batch)});
  INFO(c);
  CHECK((c.verdict() == verdict::same || c.verdict() == verdict::unsure));
}

GPU_TEST("the loop has whole cycles, a batch's stalls on the host, and no wait for stray work") {
  const auto loop_of = [](cycling body, mode how = mode::cold) {
    return us(tare::measure(body, {how}).loop().value());
  };
  CHECK(loop_of({1000, 0, 2, 3000}) == near{2002, 20});
  CHECK(loop_of({1000, 0, 2, 3000, 0, 1}) == near{2007, 20});
  CHECK(loop_of({20, 0, 10, 0, 1000}, mode::batch) == near{102.6, 5});
  const tare::stream side(cudaStreamNonBlocking);
  const auto strays = [&](cudaStream_t s) {
    keep_host_busy(90), workload::spin(s, 10), workload::spin(side, 100);
  };
  CHECK(us(tare::measure(strays).loop().value()) == near{102.8, 5});
}

GPU_TEST("a loop that is far off counts, though there is no time to prove it") {
  CHECK(tare::compare(cycling{20'000, 40'000}, cycling{20'000}).verdict() == verdict::faster);
  CHECK(tare::compare(cycling{20'000, 60'000}, cycling{24'000}).verdict() == verdict::unsure);
  CHECK(tare::compare(cycling{20, 0, 40, 0, 3000}, cycling{24}, {mode::batch}).verdict() ==
        verdict::unsure);
  CHECK(best_of({20'000, 60'000}, 1, {24'000}) == "last");
}

GPU_TEST("a loop isn't held against the samples of a side that has none") {
  tare::device_buffer<char> data(2 * MiB);
  const auto writes = [&](cudaStream_t s) { workload::write(s, data.data(), data.size()); };
  const auto in_phases = [&](tare::iteration& it) { it.time(writes); };
  CHECK(tare::compare(in_phases, writes, {mode::hot}).verdict() != verdict::slower);
}

GPU_TEST("a crowd that is quick on the GPU alone doesn't keep the best from winning") {
  CHECK(best_of({1000, 4000}, GENERATE(16, 31), {1200}) == "last");
  CHECK(best_of({100, 400}, 200, {120}) == "last");
  CHECK(best_of({20, 0, 100, 5000}, 26, {30}) == "last");
  CHECK(best_of({20, 0, 200, 8000}, 6, {30}) == "last");
}

GPU_TEST("a crowd's leader loses to a loser that leaves nothing to write back") {
  tare::device_buffer<char> data(2 * MiB);
  std::vector<tare::candidate> all{
      {"writes", [&](cudaStream_t s) { workload::write(s, data.data(), data.size()); }},
      {"spins", spinning(25)}};
  for (int i = 0; i < 25; ++i) all.emplace_back(std::to_string(i), spinning(60));
  CHECK(tare::rank(all).best().name() == "spins");
}

GPU_TEST("where there is no loop, a winner's samples look for its rare slow calls") {
  tare::device_buffer<float> data(std::vector{1.0F});
  const tare::comparison c =
      tare::compare(spinning(110), slow_once_in(100, 100, 5000), {}, {tare::in_out(data)});
  CHECK(c.verdict() != verdict::faster);
  CHECK(c.candidate().has(tare::pitfall::uneven));
}
