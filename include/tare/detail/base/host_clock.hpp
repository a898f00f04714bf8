#pragma once

#include <tare/detail/base/standard.hpp>
#include <tare/duration.hpp>

namespace tare::detail {

/// The host's monotonic clock, in seconds.
inline double host_now() noexcept {
  return duration(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace tare::detail
