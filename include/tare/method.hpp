#pragma once

#include <tare/options.hpp>

namespace tare {

template <class T>
struct bounds {
  T low{};
  T high{};
};

enum class timer { events, host_clock, cupti };

enum class stop_reason {
  precision,  ///< `options::precision` was reached.
  count,      ///< `options::samples` was reached.
  time,       ///< `options::max_time` ran out.
  finding,    ///< A leak or a wrong result made it pointless or unsafe to go on.
  lost,       ///< In a ranking, another candidate was clearly faster.
};

/// How the samples were taken.
struct method {
  tare::mode mode = tare::mode::cold;
  tare::load load = tare::load::burst;
  tare::timer timer = tare::timer::events;
  /// False if the host's latency is part of the time.
  bool gated = false;
  std::int64_t calls_per_sample = 1;
};

inline const char* to_string(timer value) noexcept {
  return detail::name_of(value, {"events", "host_clock", "cupti"});
}

inline const char* to_string(stop_reason value) noexcept {
  return detail::name_of(value, {"precision", "count", "time", "finding", "lost"});
}

/// Said of the candidate. `same` is a difference that is known to be too small to matter.
enum class verdict { same, faster, slower, unsure };

inline const char* to_string(verdict value) noexcept {
  return detail::name_of(value, {"same", "faster", "slower", "unsure"});
}

}  // namespace tare
