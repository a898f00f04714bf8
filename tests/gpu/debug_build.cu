// This file alone is compiled with -G.

#include "support/testing.hpp"

using namespace testing;

GPU_TEST("a measurement in a file that was built for debugging is flagged") {
  CHECK(pitfalls(tare::measure(spinning(10))) == "debug_build");
  CHECK(pitfalls(tare::compare(spinning(10), spinning(20)).candidate()) == "debug_build");
}
