#pragma once

#include <tare/detail/engine.hpp>
#include <tare/iteration.hpp>
#include <tare/operands.hpp>
#include <tare/rotation.hpp>

namespace tare {

/// Times `body`, which takes a `cudaStream_t` or a `tare::iteration&`. tare owns the loop, the
/// stream and every synchronization, and calls the body many times. `data` is what it reads and
/// writes, for tare to check and restore.
template <class Body, unsigned File = detail::this_file>
result measure(Body&& body, const options& given = {}, const operands& data = {}) {
  detail::borrowed<Body> callable = body;
  const detail::probe_set probes(data, given, false);
  return detail::run(detail::erase(callable), given, File, probes.get());
}

}  // namespace tare
