#pragma once

// All of the core. It needs only the CUDA runtime and C++17, and compiles as .cpp or .cu.

#include <tare/detail/engine.hpp>
// After the engine, which is quickest to compile if it comes first.
#include <tare/buffer.hpp>
#include <tare/check.hpp>
#include <tare/compare.hpp>
#include <tare/duration.hpp>
#include <tare/error.hpp>
#include <tare/event.hpp>
#include <tare/finding.hpp>
#include <tare/graph.hpp>
#include <tare/iteration.hpp>
#include <tare/measure.hpp>
#include <tare/memory.hpp>
#include <tare/operands.hpp>
#include <tare/options.hpp>
#include <tare/print.hpp>
#include <tare/rank.hpp>
#include <tare/result.hpp>
#include <tare/rotation.hpp>
#include <tare/scope_guard.hpp>
#include <tare/stopwatch.hpp>
#include <tare/stream.hpp>
#include <tare/version.hpp>
