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
/// Two overruns are proof, but a faint one counts only if tare's own events come on time. If they
/// don't, it takes an unbroken run of them.
class stray_policy {
 public:
  /// Whether samples bracket the whole context.
  [[nodiscard]] bool wide() const noexcept { return strikes_ >= 2; }
  [[nodiscard]] bool audit_due() const noexcept { return audits_due_ > 0 && !wide(); }
  [[nodiscard]] bool trusts_host() const noexcept { return trust_host_; }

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

  /// An overrun that a busy bus would explain.
  [[nodiscard]] static bool is_faint(const reading& read, const references& known) noexcept {
    return by_events(read, known) > 0 && read.tail - known.tail <= bus_noise;
  }

  /// `doubtful` is for a faint overrun on a busy bus, which neither uses up an audit nor earns
  /// more.
  TARE_DETAIL_COLD void audited(const reading& read, const references& known,
                                bool doubtful) noexcept {
    constexpr int convincing_run = 8;
    const bool seen = by_events(read, known) > 0;
    run_ = seen ? run_ + 1 : 0;
    if (!doubtful) audits_due_ = seen ? 4 : audits_due_ - 1;
    if (audits_due_ <= 0) strikes_ = 0;
    if (seen && !doubtful) ++strikes_;
    if (run_ >= convincing_run) strikes_ = 2;
    certain_ = certain_ || (seen && !is_faint(read, known));
    // The events see nothing, so something else makes this body's synchronizations slow.
    if (!seen && by_host(read, known) > 0) trust_host_ = false;
  }

  /// For each reading once the bracket is wide. True if faint overruns have become too rare for a
  /// finding, so that the samples so far were disturbed for nothing. That happens only once.
  TARE_DETAIL_COLD bool retracts(const reading& read, const references& known) noexcept {
    constexpr std::size_t clean_run = 24;
    const bool seen = by_events(read, known) > 0;
    certain_ = certain_ || (seen && !is_faint(read, known));
    clean_ = seen ? 0 : clean_ + 1;
    if (certain_ || clean_ < clean_run) return false;
    strikes_ = audits_due_ = run_ = 0;
    certain_ = true;
    return true;
  }

  void skip_audit() noexcept { audits_due_ = 0; }

 private:
  static constexpr double host_noise = 20e-6;
  static constexpr double bus_noise = 12e-6;

  static double by_events(const reading& read, const references& known) noexcept {
    const bool late = read.gated ? known.is_late(read.tail)
                                 : read.tail - known.tail > host_noise + 2 * known.tick;
    return late ? read.context - known.tail - read.stream : 0;
  }

  static double by_host(const reading& read, const references& known) noexcept {
    // After a long wait the host is slow to wake, and an audit would cost a whole call.
    const double noise = std::max(host_noise, 1e-3 * read.stream);
    return read.host_tail > 2 * known.host_tail + noise ? read.host_tail : 0;
  }

  std::size_t samples_ = 0;
  int strikes_ = 0;
  int audits_due_ = 0;
  /// Audits in a row with an overrun, and wide readings in a row without one.
  int run_ = 0;
  std::size_t clean_ = 0;
  /// A wide bracket stays wide.
  bool certain_ = false;
  bool trust_host_ = true;
};

}  // namespace tare::detail
