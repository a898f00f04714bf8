#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tare/detail/gate_policy.hpp>
#include <tare/detail/stray_policy.hpp>
#include <tare/detail/text.hpp>
#include <tare/options.hpp>
#include <vector>

namespace tare::detail {

/// Calls that run ungated, and are no samples, before the first that is.
inline constexpr int warm_ups = 2;

/// What one iteration spent in one phase, in seconds.
struct sample {
  std::int64_t iteration = 0;
  double gross = 0;
  double host = 0;
  double clock = 0;
  /// How long other streams ran on after the body's own; 0 if they didn't.
  double overrun = 0;
  /// More than one if the iteration timed this phase several times.
  double brackets = 1;
};

/// Everything known about one phase. A body that takes a stream has one, without a name.
struct track {
  std::string name;
  bool on_host = false;
  work amount;
  std::vector<sample> samples;
  gate_policy gate;
  stray_policy strays;
  int warm_ups_left = warm_ups;
  std::int64_t last_iteration = -1;
  std::int64_t first_iteration = -1;
  double first_call = 0;
  /// The stream's reading in the latest call that no search for stray work disturbed.
  double latest = 0;

  [[nodiscard]] TARE_DETAIL_COLD std::vector<double> column(double sample::*field) const {
    std::vector<double> values(samples.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = samples[i].*field;
    return values;
  }

  /// They were `added` to the gross times unless a tracer gave those.
  TARE_DETAIL_COLD void forget_overruns(bool added) noexcept {
    for (sample& each : samples) {
      if (added) each.gross -= each.overrun;
      each.overrun = 0;
    }
  }

  [[nodiscard]] bool gated() const noexcept { return !on_host && gate.gated(); }
};

}  // namespace tare::detail
