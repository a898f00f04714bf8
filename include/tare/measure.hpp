#pragma once

#include <tare/detail/engine.hpp>
#include <tare/iteration.hpp>
#include <tare/rotation.hpp>

namespace tare {

/// Times `body`, which takes a `cudaStream_t` or a `tare::iteration&`. tare owns the loop, the
/// stream and every synchronization, and calls the body many times.
template <class Body, unsigned File = detail::this_file>
result measure(Body&& body, const options& given = {}) {
  detail::borrowed<Body> callable = body;
  return detail::run(detail::erase(callable), given, File);
}

}  // namespace tare
