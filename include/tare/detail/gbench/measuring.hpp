#pragma once

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tare/detail/gbench/interruption.hpp>
#include <tare/detail/gbench/ledger.hpp>
#include <tare/detail/gbench/versions.hpp>
#include <tare/measure.hpp>
#include <tare/print.hpp>

namespace tare::detail::gbench {

/// A body that looks for Ctrl-C and then calls `*target`, which may change between calls.
inline body relay(body* target) noexcept {
  body outer{target, nullptr, nullptr, target->add_up};
  if (target->enqueue != nullptr) {
    outer.enqueue = [](void* object, cudaStream_t stream, kept_values& kept) {
      if (interruption::signal() != 0) throw interrupted{};
      const body& inner = *static_cast<body*>(object);
      inner.enqueue(inner.object, stream, kept);
    };
  } else {
    outer.iterate = [](void* object, sampler& samples) {
      if (interruption::signal() != 0) throw interrupted{};
      const body& inner = *static_cast<body*>(object);
      inner.iterate(inner.object, samples);
    };
  }
  return outer;
}

/// A measurement whose loop is the user's.
class stepper {
 public:
  stepper(const body& first, const options& given, bool per_thread)
      : target_(first), session_(given, per_thread), subject_(session_, relay(&target_)) {}

  TARE_DETAIL_COLD void step(const body& code) {
    if ((code.enqueue == nullptr) != (target_.enqueue == nullptr)) {
      misuse("time_iteration needs the same form of body in every iteration.");
    }
    target_ = code;
    ++steps_;
    if (session_.profiling) return subject_.profile();
    subject_.advance(HUGE_VAL);
  }

  [[nodiscard]] std::int64_t steps() const noexcept { return steps_; }

  TARE_DETAIL_COLD result finish() {
    subject_.settle_leak(0);  // the body may not be called again
    return subject_.finish({stop_reason::count, session_.contention(subject_.exposed())});
  }

 private:
  body target_;
  session session_;
  subject subject_;
  std::int64_t steps_ = 0;
};

/// The call of a benchmark's function that is in progress.
struct open_row {
  record& entry;
  std::unique_ptr<stepper> steps{};
};

/// Null outside a function that was registered through tare.
inline open_row*& current_row() noexcept {
  thread_local open_row* row = nullptr;
  return row;
}

/// The row, if it should go on. A `State` can't be asked whether it uses manual time, and without
/// that it would report the time of an empty loop. So only tare's own registrations are trusted.
TARE_DETAIL_COLD inline open_row* live_row(benchmark::State& state) {
  open_row* row = current_row();
  if (row == nullptr) {
    stop_with_error(state,
                    "tare: register this benchmark with TARE_BENCHMARK or tare::gbench::add. They "
                    "turn on manual time, without which the row would not show the GPU's time.");
    return nullptr;
  }
  return row->entry.status == status::ok && !has_stopped(state) ? row : nullptr;
}

/// Returns the time to report for each iteration.
TARE_DETAIL_COLD inline double enter_result(record& entry, const result& r) {
  entry.measured = r;
  if (r.valid()) return r.median().count();
  for (const finding& seen : r.findings()) {
    if (seen.pitfall == pitfall::wrong_result || seen.pitfall == pitfall::no_work) {
      entry.end(status::failed, tare::to_string(seen));
    }
  }
  return 0;
}

TARE_DETAIL_COLD inline result measure_row(benchmark::State& state, body code, const options& given,
                                           bool per_thread) {
  open_row* row = live_row(state);
  if (row == nullptr) return {};
  if (row->entry.measured || row->steps || state.iterations() > 0) {
    misuse(
        "tare::gbench::measure takes the place of the loop over the state, once in a row. Time "
        "several things as phases of a tare::iteration, or as rows of their own.");
  }
  const options settings = overridden(given, the_ledger().given);
  row->entry.device = settings.device;
  result r = run(relay(&code), settings, per_thread);
  const double seconds = enter_result(row->entry, r);
  // Now and not later, since users go on to multiply by state.iterations().
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  return r;
}

TARE_DETAIL_COLD inline void measure_step(benchmark::State& state, const body& code,
                                          const options& given, bool per_thread) {
  open_row* row = live_row(state);
  if (row == nullptr) return;
  if (row->entry.measured) {
    misuse("time_iteration was called more often than once an iteration, or after measure.");
  }
  if (!row->steps) {
    if (state.max_iterations <= warm_ups) {
      misuse(
          "time_iteration takes one sample an iteration, after two of warm-up. Register this "
          "benchmark with ->Iterations(100) or so.");
    }
    const options settings = overridden(given, the_ledger().given);
    if (repeats_calls(settings.mode)) {
      misuse(
          format("time_iteration runs its body once, but mode %s repeats it. Use cold or hot, "
                 "or tare::gbench::measure.",
                 tare::to_string(settings.mode)));
    }
    row->entry.device = settings.device;
    row->steps = std::make_unique<stepper>(code, settings, per_thread);
  }
  row->steps->step(code);
  if (row->steps->steps() < state.max_iterations) return;
  // Google Benchmark divides the sum by the count, and the row is to show the median.
  const double seconds = enter_result(row->entry, row->steps->finish());
  state.SetIterationTime(seconds * static_cast<double>(state.max_iterations));
  row->steps.reset();
}

TARE_DETAIL_COLD inline void skip_row(benchmark::State& state, const std::string& reason) {
  if (open_row* row = current_row()) {
    row->entry.end(status::skipped, reason);
  } else {
    stop_without_error(state, the_ledger().reporting ? skip_message + reason : reason);
  }
}

}  // namespace tare::detail::gbench
