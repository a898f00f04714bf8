#pragma once

#include <tare/detail/base/host_clock.hpp>
#include <tare/detail/base/portable_random.hpp>

namespace tare::detail {

/// An engine that waits for another looks only once in so many seconds, counted from when it was
/// last given work.
inline constexpr double engine_period = 8.192e-6;

/// A host that keeps its pace would find the same wait each time, of anything up to that period.
/// This pause, on both sides of each copy and before the gate opens, gives every wait its turn.
inline void random_pause(portable_random& random) noexcept {
  constexpr std::size_t steps = 8192;
  const double length = engine_period * static_cast<double>(random.below(steps)) / steps;
  for (const double end = host_now() + length; host_now() < end;) {
  }
}

}  // namespace tare::detail
