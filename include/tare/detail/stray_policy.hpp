#pragma once

#include <algorithm>
#include <cstddef>
#include <tare/detail/reading.hpp>
#include <tare/detail/references.hpp>
#include <tare/detail/text.hpp>

namespace tare::detail {

/// Decides when to look for work on other streams, and how much of it a reading shows.
///
/// Only a bracket around the whole context sees that work exactly, but while one is queued, every
/// launch may take 1 µs longer. So it is used in audits, which are no samples, until they have
/// found something. Samples get the host's coarser check, which disturbs nothing.
///
/// Traffic on the PCIe bus delays events by some microseconds, and that looks like a faint overrun.
/// Two clear overruns are proof. Faint ones must outnumber clean readings two to one, and keep it
/// up.
class stray_policy {
 public:
  /// Whether samples bracket the whole context.
  [[nodiscard]] bool wide() const noexcept { return strikes_ >= 2 || convinced_; }
  [[nodiscard]] bool audit_due() const noexcept { return audits_due_ > 0 && !wide(); }

  /// The seconds to add to a sample's reading for other streams. It may make an audit due.
  double overrun(const reading& read, const references& known) noexcept {
    if (read.context > 0) return by_events(read, known);
    const double seen = trust_host_ ? by_host(read, known) : 0;
    // The host's check misses what ran while the gate was shut; beside a long call, that is
    // nothing.
    const bool routine = samples_++ % 32 == 0 && read.stream < 10e-3 + 200 * read.host;
    // Two in a row, where calls are cheap, catch a body that strays in every other one.
    if (routine || seen > 0) audits_due_ = read.stream < 1e-3 ? 2 : 1;
    return seen;
  }

  /// True if the samples so far have turned out to be wrong. With `hasty`, there will be only two
  /// audits, so a faint overrun counts in full.
  TARE_DETAIL_COLD bool audited(const reading& read, const references& known, bool hasty) noexcept {
    const bool seen = by_events(read, known) > 0;
    const bool clear = seen && (hasty || read.tail - known.tail > bus_noise);
    tally(seen && trust_faint_);
    convinced_ = score_ >= convincing;
    audits_due_ = clear ? 4 : std::max(audits_due_ - 1, score_ > 0 ? 1 : 0);
    if (clear) ++strikes_;
    if (audits_due_ == 0) strikes_ = 0;
    // The events see nothing, so something else makes this body's synchronizations slow.
    const bool refuted = trust_host_ && !seen && by_host(read, known) > 0;
    trust_host_ = trust_host_ && !refuted;
    return wide() || refuted;
  }

  /// For each reading once the bracket is wide. True if the faint overruns have not kept up, so
  /// that the samples so far were disturbed for nothing.
  TARE_DETAIL_COLD bool retracts(const reading& read, const references& known) noexcept {
    if (read.tail - known.tail > bus_noise && strikes_ < 2) ++strikes_;
    tally(by_events(read, known) > 0);
    if (strikes_ >= 2 || score_ > 0) return false;
    convinced_ = trust_faint_ = false;
    strikes_ = audits_due_ = 0;
    return true;
  }

  void skip_audit() noexcept { audits_due_ = 0; }

 private:
  static constexpr double host_noise = 20e-6;
  static constexpr double bus_noise = 12e-6;
  static constexpr int convincing = 8;

  void tally(bool seen) noexcept {
    score_ = std::clamp(score_ + (seen ? 1 : -2), 0, 2 * convincing);
  }

  static double by_events(const reading& read, const references& known) noexcept {
    const double noise = (read.gated ? 1e-6 : host_noise) + 2 * known.tick;
    return read.tail - known.tail > noise ? read.context - known.tail - read.stream : 0;
  }

  static double by_host(const reading& read, const references& known) noexcept {
    return read.host_tail > 2 * known.host_tail + host_noise ? read.host_tail : 0;
  }

  std::size_t samples_ = 0;
  int strikes_ = 0;
  int audits_due_ = 0;
  int score_ = 0;
  bool convinced_ = false;
  bool trust_faint_ = true;
  bool trust_host_ = true;
};

}  // namespace tare::detail
