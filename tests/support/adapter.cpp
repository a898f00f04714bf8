// The Google Benchmark adapter, compiled once, as tare::compiled does it.

#define TARE_DETAIL_BUILD_ADAPTER
#include <tare/gbench.hpp>
