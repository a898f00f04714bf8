#pragma once

#include <chrono>
#include <cstdint>

namespace accuracy {

/// How long `code` takes on the host's clock.
template <class Code>
double seconds_of(const Code& code) {
  const auto began = std::chrono::steady_clock::now();
  code();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

inline double mib(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace accuracy
