#include "probe.hpp"

extern "C" int* probe_of_plugin() { return &tare::detail::process_wide::probe; }
