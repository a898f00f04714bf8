#pragma once

#include <tare/detail/engine.hpp>
#include <tare/event.hpp>
#include <tare/iteration.hpp>
#include <tare/memory.hpp>
#include <tare/options.hpp>
#include <tare/result.hpp>
#include <tare/rotation.hpp>
#include <tare/scope_guard.hpp>
#include <tare/stream.hpp>

namespace tare {

/// Times `body`, which takes a `cudaStream_t` or a `tare::iteration&`. tare owns the loop, the
/// stream and every synchronization, and calls the body many times.
template <class Body, bool PerThread = detail::per_thread_here>
result measure(Body&& body, const options& given = {}) {
  detail::borrowed<Body> callable = body;
  return detail::run(detail::erase(callable), given, PerThread);
}

}  // namespace tare
