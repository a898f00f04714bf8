#pragma once

// What differs between versions of Google Benchmark, which has no version macro.

#include <benchmark/benchmark.h>

#include <tare/detail/base/standard.hpp>

namespace tare::detail::gbench {

using run_report = benchmark::BenchmarkReporter::Run;

/// The class behind `->Args(...)`, which has moved between namespaces.
using registration = std::remove_pointer_t<decltype(std::declval<benchmark::Fixture&>().Arg(0))>;

/// From 1.8.0 on, a row can be skipped without an error.
template <class State, class = void>
inline constexpr bool can_skip = false;
template <class State>
inline constexpr bool can_skip<State, std::void_t<decltype(&State::SkipWithMessage)>> = true;

template <class State>
bool has_stopped(const State& state) {
  if constexpr (can_skip<State>) {
    return state.skipped();
  } else {
    return state.error_occurred();
  }
}

template <class State>
void stop_without_error(State& state, const std::string& message) {
  if constexpr (can_skip<State>) {
    state.SkipWithMessage(message);
  } else {
    state.SkipWithError(message.c_str());
  }
}

struct stop_report {
  bool stopped = false;
  bool error = false;
  std::string message;
};

template <class Run, class State = benchmark::State>
stop_report stop_of(const Run& run) {
  if constexpr (can_skip<State>) {
    using kind = decltype(run.skipped);
    return {run.skipped != kind::NotSkipped, run.skipped == kind::SkippedWithError,
            run.skip_message};
  } else {
    return {run.error_occurred, run.error_occurred, run.error_message};
  }
}

/// How many values `state.range` has, which only a registration's subclasses may ask.
inline int argument_count(const registration& family) {
  struct subclass : registration {
    static auto question() { return &subclass::ArgsCnt; }
  };
  return (family.*subclass::question())();
}

using complexity_pointer = benchmark::BigO registration::*;

/// No function says whether `->Complexity` was called, but an explicit instantiation may name the
/// private member, and its friend hands that out.
inline complexity_pointer complexity_member();
template <complexity_pointer Member>
struct complexity_access {
  friend complexity_pointer complexity_member() { return Member; }
};
template struct complexity_access<&registration::complexity_>;

inline bool fits_complexity(const registration& family) {
  return family.*complexity_member() != benchmark::oNone;
}

}  // namespace tare::detail::gbench
