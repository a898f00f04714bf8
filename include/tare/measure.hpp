#pragma once

#include <cstddef>
#include <tare/detail/body.hpp>
#include <tare/detail/procedure.hpp>
#include <tare/detail/schedule.hpp>
#include <tare/detail/session.hpp>
#include <tare/detail/stopping.hpp>
#include <tare/detail/subject.hpp>
#include <tare/duration.hpp>
#include <tare/iteration.hpp>
#include <tare/options.hpp>
#include <tare/result.hpp>

namespace tare {
namespace detail {

TARE_DETAIL_COLD inline stop_reason take_samples(subject& body, const options& given,
                                                 const sampling_window& window) {
  for (std::size_t look = next_look(0);;) {
    if (body.must_stop()) return stop_reason::finding;
    const std::size_t count = body.count();
    if (given.samples) {
      if (count >= static_cast<std::size_t>(*given.samples)) return stop_reason::count;
    } else if (count > 0) {
      if (count >= look) {
        if (host_now() >= window.earliest && body.precise()) return stop_reason::precision;
        look = next_look(count);
      }
      if (host_now() >= window.deadline) return stop_reason::time;
    }
    body.take_sample(window.deadline);
    if (body.count() < count) look = next_look(0);
  }
}

TARE_DETAIL_COLD inline result run(subject& body, session& shared) {
  return body.finish(follow_procedure(
      shared, [&](const auto& step) { step(body); },
      [&](const sampling_window& window) { return take_samples(body, shared.settings, window); }));
}

TARE_DETAIL_COLD inline result run(const body& code, const options& given, bool per_thread) {
  validate(code, given);
  session shared(given, per_thread);
  subject body(shared, code);
  return run(body, shared);
}

}  // namespace detail

/// Times `body`, which takes a `cudaStream_t` or a `tare::iteration&`. tare owns the loop, the
/// stream and every synchronization, and calls the body many times.
template <class Body, bool PerThread = detail::per_thread_here>
result measure(Body&& body, const options& given = {}) {
  detail::borrowed<Body> callable = body;
  return detail::run(detail::erase(callable), given, PerThread);
}

}  // namespace tare
