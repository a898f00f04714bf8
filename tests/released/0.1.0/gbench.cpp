// Every macro and function of <tare/gbench.hpp>. gbench.py runs the rows.

#include <cstddef>
#include <stdexcept>
#include <tare/gbench.hpp>

#include "expect.hpp"

namespace {

constexpr std::size_t MiB = std::size_t{1} << 20U;

struct clearing {
  tare::device_buffer<char> data{16 * MiB};
  void operator()(cudaStream_t s) { TARE_CHECK(cudaMemsetAsync(data.data(), 0, data.size(), s)); }
};

void plain(benchmark::State& state) {
  tare::options given;
  given.bytes = 16 * MiB;
  given.flops = 1e6;
  given.items = 1000;
  given.samples = 6;
  const tare::result r = tare::gbench::measure(state, clearing{}, given);
  state.counters["shown"] = static_cast<double>(r.samples().size());
  state.counters["unshown"] = 2;
  tare::gbench::quiet_counter("unshown");
  state.SetLabel("labelled");
}
TARE_BENCHMARK(plain);

template <class... Types>
void typed(benchmark::State& state) {
  tare::gbench::measure(state, clearing{}, {});
}
TARE_BENCHMARK(typed<char, int>)->Args({1, 2})->Unit(benchmark::kMicrosecond);
TARE_BENCHMARK_TEMPLATE(typed, float, int)->Arg(3);

void captured(benchmark::State& state, int first, int second) {
  EXPECT(first == 1 && second == 2);
  tare::gbench::measure(state, clearing{});
}
TARE_BENCHMARK_CAPTURE(captured, pair, 1, 2);

void phased(benchmark::State& state) {
  clearing body;
  tare::gbench::measure(state, [&](tare::iteration& it) {
    if (it.index() == 0) it.time("once", body);
    it.time("clear", {16 * MiB, 1e6, 1000}, body);
  });
}
TARE_BENCHMARK(phased);

void looped(benchmark::State& state) {
  clearing body;
  int calls = 0;
  const auto counting = [&](cudaStream_t s) {
    ++calls;
    body(s);
  };
  for ([[maybe_unused]] auto _ : state) {
    if (state.range(0) == 0) {
      tare::gbench::time_iteration(state, counting);
    } else {
      tare::gbench::time_iteration(state, counting, {tare::mode::hot});
    }
  }
  EXPECT(calls == 20);
}
TARE_BENCHMARK(looped)->Arg(0)->Arg(1)->Iterations(20);

template <class T>
struct holder : benchmark::Fixture {
  using benchmark::Fixture::SetUp;
  void SetUp(benchmark::State&) override { ++set_up; }
  void time(benchmark::State& state) {
    EXPECT(set_up == 1);
    tare::gbench::measure(state, body);
  }
  clearing body;
  T set_up = 0;
};
using fixture = holder<int>;

TARE_BENCHMARK_F(fixture, direct)(benchmark::State& state) { time(state); }
TARE_BENCHMARK_DEFINE_F(fixture, defined)(benchmark::State& state) { time(state); }
TARE_BENCHMARK_REGISTER_F(fixture, defined)->Arg(1)->Arg(2);
TARE_BENCHMARK_TEMPLATE_F(holder, direct, long)(benchmark::State& state) { time(state); }
TARE_BENCHMARK_TEMPLATE_DEFINE_F(holder, defined, short)(benchmark::State& state) { time(state); }
TARE_BENCHMARK_REGISTER_F(holder, defined);

void skips(benchmark::State& state) { tare::gbench::skip(state, "on purpose"); }
TARE_BENCHMARK(skips);

void too_large(benchmark::State&) { const tare::device_buffer<char> all(std::size_t{1} << 50U); }
TARE_BENCHMARK(too_large);

void bad_throws(benchmark::State&) { throw std::runtime_error("on purpose"); }
TARE_BENCHMARK(bad_throws);

void bad_idle(benchmark::State& state) {
  tare::gbench::measure(state, [](cudaStream_t) {});
}
TARE_BENCHMARK(bad_idle);

}  // namespace

// Both kinds of main in one program.
namespace stock {
TARE_BENCHMARK_MAIN();
}

int main(int argc, char** argv) {
  if (std::getenv("OWN_MAIN") == nullptr) return stock::main(argc, argv);
  tare::gbench::add("added", [](benchmark::State& state) { plain(state); })->Arg(7);
  benchmark::AddCustomContext("commit", "abc");
  return tare::gbench::run(argc, argv, "--own_flag");
}
