// Rows and variants that end their process, for check_crashes.py.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <tare/gbench.hpp>

#include "support/workloads.hpp"

namespace {

/// It goes wrong in its fifth call.
auto crashing(const std::string& kind) {
  return [kind, calls = 0](cudaStream_t s) mutable {
    workload::spin(s, 10);
    if (++calls != 5) return;
    if (kind == "fault") workload::fault(s);
    if (kind == "abort") std::abort();
    if (kind != "endless") return;
    std::fputs("endless\n", stderr);
    workload::hang(s);
  };
}

TARE_SWEEP("crashing",
           tare::strings("kind", {"before", "fault", "abort", "between", "endless", "after"}),
           [](benchmark::State& state, const std::string& kind) {
             tare::gbench::measure(state, crashing(kind));
           });

TARE_SWEEP("crashing_variants", tare::integers("k", {1}),
           [](benchmark::State& state, std::int64_t) {
             tare::gbench::rank(state, {{"fault", crashing("fault")},
                                        {"slow", workload::spinning(30)},
                                        {"abort", crashing("abort")},
                                        {"fast", workload::spinning(10)}});
           });

}  // namespace
