// The engine, compiled once for a program of many test files, as tare::compiled does it.

#define TARE_DETAIL_BUILD_ENGINE
#include <tare/report.hpp>
#include <tare/tare.hpp>
