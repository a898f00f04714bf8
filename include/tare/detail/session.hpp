#pragma once

#include <cuda_runtime.h>

#include <optional>
#include <tare/detail/audits.hpp>
#include <tare/detail/calibration.hpp>
#include <tare/detail/device.hpp>
#include <tare/detail/memory_meter.hpp>
#include <tare/detail/pacer.hpp>
#include <tare/detail/profiling.hpp>
#include <tare/detail/rig.hpp>
#include <tare/detail/schedule.hpp>
#include <tare/detail/tracer.hpp>
#include <tare/detail/validation.hpp>
#include <tare/options.hpp>
#include <tare/stream.hpp>

namespace tare::detail {

/// The set-up that all bodies of a measurement share.
struct session {
  /// `per_thread` says what stream 0 means where the user's code was compiled.
  TARE_DETAIL_COLD session(const tare::options& given, bool per_thread)
      : settings(validated(given)),
        scale(given.stream ? explicit_stream(*given.stream, per_thread) : nullptr, given.device),
        rests(given.load == load::burst && !profiling ? std::optional<pacer>(scale) : std::nullopt),
        container(scale, !profiling) {
    if (given.mode == mode::cold && !profiling) scale.prepare_scrub();
  }

  /// Looks for another process's time slices. That takes longer than a short measurement does, so
  /// it is for `exposed` samples, or for when tare's own kernels had to wait for the GPU.
  TARE_DETAIL_COLD audit contention(bool exposed) {
    constexpr double longer_than_a_slice = 5e-3;
    if (!exposed && container.usual_wall() < 400e-6) return nullptr;
    const auto look = [&] {
      const sighting seen = scale.look(longer_than_a_slice);
      return audit_contended(seen.lost, seen.length);
    };
    return look() ? look() : nullptr;  // one interruption could be anything
  }

  /// Whether sustained load did what it is for.
  [[nodiscard]] TARE_DETAIL_COLD audit load_audit() const {
    if (settings.load != load::sustained || profiling) return nullptr;
    const audit light = audit_light_load(busy / (host_now() - began));
    return light || !loaded ? light : audit_unsettled(*loaded);
  }

  TARE_DETAIL_COLD double peak_bandwidth() {
    if (bandwidth == 0) bandwidth = rated_bandwidth();
    return bandwidth;
  }

  const tare::options settings;
  const bool profiling = detail::profiling();
  rig scale;
  std::optional<pacer> rests;
  calibration container;
  memory_meter memory;
  double bandwidth = 0;
  /// Since when, and for how many seconds, the bodies have kept the GPU busy.
  const double began = host_now();
  double busy = 0;
  /// How the clock stood once sustained load had run its course.
  std::optional<clock_trend> loaded;
  /// Times the samples in place of the events, if set.
  tracer* trace = nullptr;

 private:
  static const tare::options& validated(const tare::options& given) {
    validate(given);
    return given;
  }
};

}  // namespace tare::detail
