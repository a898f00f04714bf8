#pragma once

#include <tare/detail/audits.hpp>
#include <tare/detail/schedule.hpp>
#include <tare/detail/session.hpp>
#include <tare/detail/subject.hpp>
#include <tare/options.hpp>
#include <tare/result.hpp>

namespace tare::detail {

/// The course of a measurement or a comparison, from the first call to the last audit. `each(step)`
/// applies a step to every subject, and `sample(window)` takes the samples and says why it stopped.
template <class Each, class Sample>
TARE_DETAIL_COLD ending follow_procedure(session& shared, const Each& each, const Sample& sample) {
  if (shared.profiling) {
    each([](subject& body) { body.profile(); });
    return {stop_reason::count, nullptr};
  }
  each([](subject& body) { body.exercise(); });
  if (shared.settings.load == load::sustained && !shared.loaded) {
    shared.loaded = load_until_settled([&] {
      double clock = 0;
      each([&](subject& body) {
        if (clock >= 0) clock = body.must_stop() ? -1 : body.exercise().clock;
      });
      return clock;
    });
  }
  const sampling_window window(shared.settings);
  const stop_reason why = sample(window);
  bool exposed = false;
  each([&](subject& body) {
    body.settle_leak(window.deadline);
    exposed = exposed || body.exposed();
  });
  return {why, shared.contention(exposed)};
}

}  // namespace tare::detail
