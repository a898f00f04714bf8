#pragma once

#include <tare/detail/base/standard.hpp>
#include <tare/duration.hpp>

namespace tare::detail {

/// The host's monotonic clock, in seconds.
inline double host_now() noexcept {
  return duration(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// How often the system has taken this thread off its core, though it had work to do.
inline long preemptions() noexcept {
  rusage used{};
  getrusage(RUSAGE_THREAD, &used);
  return used.ru_nivcsw;
}

}  // namespace tare::detail
