// Sweeps and ranked variants, for check_sweeps.py.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <tare/gbench.hpp>
#include <vector>

#include "support/workloads.hpp"

namespace {

using benchmark::State;
using workload::spinning;

struct pixel {
  std::array<char, 3> colours;
};

TARE_SWEEP("product", tare::types<float, std::int64_t, pixel>("type"),
           tare::powers_of_two("n", 4, 16), [](State& state, auto type, std::int64_t n) {
             tare::options given;
             given.items = static_cast<std::uint64_t>(n);
             given.bytes = given.items * sizeof(typename decltype(type)::type);
             tare::gbench::measure(state, spinning(static_cast<double>(given.bytes)), given);
           });

TARE_SWEEP("zipped", tare::zip(tare::steps("m", 10, 30, 10), tare::reals("scale", {0.5, 1, 1.5})),
           tare::strings("word", {"128", "a/b"}),
           [](State& state, std::int64_t m, double scale, const std::string& word) {
             tare::gbench::measure(state, spinning(static_cast<double>(m) * scale));
             state.SetLabel(word);
           });

TARE_SWEEP("ranked", tare::integers("n", {20, 40}), [](State& state, std::int64_t n) {
  const auto length = static_cast<double>(n);
  tare::options given;
  given.bytes = 1000;
  const tare::ranking ranked = tare::gbench::rank(
      state,
      {{"slow", spinning(2 * length)}, {"fast", spinning(length)}, {"twin", spinning(length)}},
      given);
  state.counters["ties"] = static_cast<double>(ranked.ties().size());
  state.SetItemsProcessed(state.iterations() * 100);
});

TARE_SWEEP("broken", tare::integers("k", {1}), [](State& state, std::int64_t) {
  tare::gbench::rank(state, {{"illegal", workload::bad_launch}, {"sound", spinning(10)}});
});

TARE_SWEEP("flaky", tare::integers("k", {1}), [calls = 0](State& state, std::int64_t) mutable {
  const auto first = [fails = ++calls == 2](cudaStream_t s) {
    fails ? workload::bad_launch(s) : workload::spin(s, 20);
  };
  tare::gbench::rank(state, {{"first", first}, {"second", spinning(10)}});
});

TARE_SWEEP("shuffled", tare::integers("k", {1}), [calls = 0](State& state, std::int64_t) mutable {
  std::vector<tare::candidate> all{{"short", spinning(10)}, {"long", spinning(50)}};
  if (++calls == 2) all = {{"once", spinning(90)}, all[1], all[0]};
  tare::gbench::rank(state, all);
});

TARE_SWEEP("upset", tare::integers("k", {1}), [calls = 0](State& state, std::int64_t) mutable {
  tare::gbench::rank(state, {{"usual", spinning(++calls == 2 ? 50 : 10)}, {"other", spinning(20)}});
});

TARE_SWEEP("lucky", tare::integers("k", {1}), [calls = 0](State& state, std::int64_t) mutable {
  tare::gbench::rank(state, {{"once", spinning(++calls == 2 ? 10 : 50)}, {"best", spinning(10)}});
});

TARE_SWEEP("checked", tare::integers("k", {1}), [](State& state, std::int64_t) {
  tare::device_buffer<std::int64_t> y(1);
  const auto writing = [&](std::int64_t value) {
    return [&, value](cudaStream_t s) { workload::store(s, y.data(), value); };
  };
  tare::gbench::rank(state, {{"right", writing(7)}, {"wrong", writing(8)}}, {}, tare::output(y));
});

TARE_SWEEP("waits", tare::steps("k", 1, 3), [](State& state, std::int64_t) {
  tare::gbench::measure(state, workload::spinning_and_waiting(30));
});

TARE_SWEEP("wide", tare::strings("first", {std::string(90, 'a') + "1", std::string(90, 'a') + "2"}),
           tare::strings("second", {"µµµµµµµµµµµµµµµµµµµµµµµµµµµµµµ\x1b[31m"}),
           [](State& state, const std::string&, const std::string&) {
             tare::options given;
             given.bytes = given.items = 1000;
             given.flops = 1000;
             tare::gbench::rank(state, {{"a", spinning(5)}, {"b", spinning(9)}}, given);
           });

TARE_SWEEP("late", tare::steps("j", 1, std::getenv("HUGE_SWEEP") != nullptr ? INT64_MAX : 1),
           [](State& state, std::int64_t) { tare::gbench::skip(state, "on purpose"); });

}  // namespace
