#pragma once

#include <chrono>

namespace tare {

/// Seconds, as a double. It converts to any floating-point `std::chrono` duration.
using duration = std::chrono::duration<double>;

}  // namespace tare
