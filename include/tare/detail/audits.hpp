#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tare/detail/growth.hpp>
#include <tare/detail/references.hpp>
#include <tare/detail/schedule.hpp>
#include <tare/detail/statistics.hpp>
#include <tare/detail/stopping.hpp>
#include <tare/detail/text.hpp>
#include <tare/detail/track.hpp>
#include <tare/finding.hpp>
#include <tare/result.hpp>
#include <utility>
#include <vector>

// Each audit is a pure function from evidence to a finding, or to none. Times are in seconds.

namespace tare::detail {

/// Null if there is nothing to say.
using audit = std::shared_ptr<const finding>;
using indices = std::vector<std::size_t>;

TARE_DETAIL_COLD inline audit found(pitfall which, const std::string& evidence, const char* remedy,
                                    const indices* samples = nullptr) {
  return audit(new finding{which, evidence, remedy, {}, samples != nullptr ? *samples : indices()});
}

/// The values above 0 that lie outside [low, high].
TARE_DETAIL_COLD inline indices outside(const std::vector<double>& values, double low,
                                        double high) {
  indices which;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] > 0 && (values[i] < low || values[i] > high)) which.push_back(i);
  }
  return which;
}

TARE_DETAIL_COLD inline double median_of(const std::vector<double>& values, const indices& which) {
  std::vector<double> chosen(which.size());
  for (std::size_t i = 0; i < which.size(); ++i) chosen[i] = values[which[i]];
  return distribution(chosen).median();
}

TARE_DETAIL_COLD inline audit audit_no_samples(std::size_t count) {
  if (count > 0) return nullptr;
  return found(pitfall::no_work, "nothing was timed once the warm-up calls were over.",
               "Call iteration::time in every iteration.");
}

inline constexpr const char* no_work_remedy =
    "Look for a size of zero, an early return, a cached result or an unchecked status, and launch "
    "on the stream that tare passes in.";

/// `gross` is for one bracket.
TARE_DETAIL_COLD inline audit audit_no_work(const distribution& gross, const references& known) {
  if (!known.is_nothing(std::min(gross.lower_median(), gross.midmean()))) return nullptr;
  return found(pitfall::no_work,
               format("the body enqueued nothing. The bracket read %s; an empty one reads %s, and "
                      "one with a kernel %s.",
                      time_text(gross.lower_median()).c_str(), time_text(known.empty).c_str(),
                      time_text(known.kernel).c_str()),
               no_work_remedy);
}

TARE_DETAIL_COLD inline audit audit_empty_trace(const distribution& spans) {
  if (spans.lower_median() > 0) return nullptr;
  return found(pitfall::no_work, "the trace has no kernel, copy or memset of the body's.",
               no_work_remedy);
}

TARE_DETAIL_COLD inline audit audit_stray_work(const std::vector<double>& overruns, bool gated,
                                               bool wide) {
  const indices which = outside(overruns, 0, 0);
  const std::size_t n = overruns.size();
  // Without the gate, a preempted host looks the same.
  const std::size_t enough = std::max(std::min<std::size_t>(3, n / 2 + 1), gated ? n / 25 : n / 3);
  // A wide bracket slows the body's launches, so it never goes unmentioned.
  if (which.size() < enough && !wide) return nullptr;
  const std::string seen = which.empty()
                               ? std::string("in extra calls, though in no sample, the GPU ran")
                               : format("in %zu of %zu samples the GPU ran about %s", which.size(),
                                        n, time_text(median_of(overruns, which)).c_str());
  return found(pitfall::stray_work,
               format("%s past the end of the stream that tare passed in. The time covers all "
                      "streams and is good to %s.",
                      seen.c_str(), wide ? "about 3 µs" : "some tens of µs"),
               "Launch on that stream, or join yours to it with an event.", &which);
}

/// About what an ungated call and a wait cost, with or without work between them.
inline constexpr double host_latency = 10e-6;

inline bool is_only_latency(const method& how, double median) noexcept {
  return !how.gated && how.timer == timer::events && median < host_latency;
}

TARE_DETAIL_COLD inline audit audit_synchronizes(const result_figures& r, bool launches_block) {
  if (r.how.gated) return nullptr;
  const char* effect = r.how.timer == timer::cupti
                           ? "Any gaps between its kernels and copies include the host's latency"
                           : "The time is an upper bound that includes the host's latency";
  if (is_only_latency(r.how, r.median)) {
    effect = "The time is no more than the host's latency, so the body may have enqueued nothing";
  }
  if (launches_block) {
    return found(pitfall::synchronizes,
                 format("every launch waits for its kernel, so nothing can be gated. %s.", effect),
                 "Unset CUDA_LAUNCH_BLOCKING. Under a profiler or sanitizer, set TARE_PROFILE=1.");
  }
  return found(pitfall::synchronizes,
               format("the body waits for the GPU, so it was timed ungated. %s; a call holds the "
                      "host for %s.",
                      effect, time_text(r.enqueue).c_str()),
               "Look for a synchronization, cudaFree, a copy of pageable memory, a result returned "
               "to the host, or more than about 1,000 launches in one sample.");
}

TARE_DETAIL_COLD inline audit audit_host_bound(const result_figures& r) {
  // Any launch costs the host more than a tiny kernel costs the GPU, which is no news in one call.
  const bool repeated = r.how.mode == mode::batch || r.how.mode == mode::graph;
  const double limit = repeated ? 1.1 * r.median : std::max(3 * r.median, r.median + 30e-6);
  if (!r.how.gated || r.enqueue <= limit) return nullptr;
  return found(
      pitfall::host_bound,
      format("a call costs the host %s and the GPU %s. The gate hides the host's part, but "
             "a loop of these calls would run at the host's pace.",
             time_text(r.enqueue).c_str(), time_text(r.median).c_str()),
      "Move set-up out of the call, give each call more work, or replay a CUDA graph.");
}

/// For sustained load, which kept the GPU at work for the share `busy` of the time.
TARE_DETAIL_COLD inline audit audit_light_load(double busy) {
  if (busy >= 0.5) return nullptr;
  return found(pitfall::host_bound,
               format("load::sustained kept the GPU busy only %.0f%% of the time, so its clock is "
                      "not that of a loaded card.",
                      100 * busy),
               "Use mode::batch or mode::graph for a call this short.");
}

TARE_DETAIL_COLD inline audit audit_unsettled(const clock_trend& clock) {
  if (clock.steady() || clock.before == 0 || clock.latest == 0) return nullptr;
  return found(pitfall::drift,
               format("load::sustained didn't settle: when sampling began, the SM clock had just "
                      "moved from %.0f to %.0f MHz.",
                      clock.before / 1e6, clock.latest / 1e6),
               "Measure again while the card is warm, or allow more time and read sm_clock().");
}

TARE_DETAIL_COLD inline audit audit_above_peak(const result_figures& r, bool cold) {
  const auto bytes = static_cast<double>(r.amount.bytes);
  if (!cold || r.peak_bandwidth <= 0 || bytes <= r.peak_bandwidth * r.interval.high) {
    return nullptr;
  }
  return found(
      pitfall::above_peak,
      format("%s on cold data is more than the card's memory delivers (%s).",
             rate_text(bytes / r.median, "B/s").c_str(),
             rate_text(r.peak_bandwidth, "B/s").c_str()),
      "Check the byte count, and that the kernel does all of its work. It can be innocent: "
      "writes may still be in L2 when the kernel ends, and data that is read twice comes "
      "from L2. A size well beyond L2 settles it.");
}

/// `rested` is the clock that the card holds when idle, or 0 where a lower one is expected.
TARE_DETAIL_COLD inline audit audit_throttled(const std::vector<double>& clocks, double rested) {
  const indices which = outside(clocks, 0.96 * rested, HUGE_VAL);
  if (which.empty() || 5 * which.size() < clocks.size()) return nullptr;
  const std::string evidence = format(
      "%zu of %zu samples ended with the SM clock near %.0f MHz, down from %.0f MHz, in "
      "spite of rests. They are all in the result.",
      which.size(), clocks.size(), median_of(clocks, which) / 1e6, rested / 1e6);
  return found(pitfall::throttled, evidence,
               "One call is enough to reach the power or heat limit. Time a shorter call, or ask "
               "for load::sustained.",
               &which);
}

/// `gross` is for `calls` calls.
TARE_DETAIL_COLD inline audit audit_drift(const std::vector<double>& gross, double calls,
                                          const precision_goal& goal) {
  const std::size_t third = gross.size() / 3;
  if (gross.size() < 3 * fewest_for_interval) return nullptr;
  const distribution early(gross.data(), third);
  const distribution late(&gross[gross.size() - third], third);
  const double from = early.median();
  const double gap = std::max(late.median_interval().first - early.median_interval().second,
                              early.median_interval().first - late.median_interval().second);
  const double tolerance = goal.tolerance(from);
  if (gap <= tolerance || std::abs(late.median() - from) <= 2 * tolerance) return nullptr;
  const indices which = outside(gross, from - tolerance, from + tolerance);
  return found(pitfall::drift,
               format("the gross time moved from %s in the first third of the samples to %s in the "
                      "last. They are all in the result.",
                      time_text(from / calls).c_str(), time_text(late.median() / calls).c_str()),
               "Restore whatever the body changes, such as data that is updated in place. If the "
               "card is warming up, ask for load::sustained.",
               &which);
}

TARE_DETAIL_COLD inline audit audit_imprecise(const std::vector<double>& gross, double calls,
                                              const precision_goal& goal) {
  constexpr const char* more =
      "Allow more time or more samples, or find what varies between calls.";
  if (gross.size() < fewest_for_interval) {
    return found(
        pitfall::imprecise,
        format("a 95%% interval needs %zu samples, and there are %zu. It shows their range.",
               fewest_for_interval, gross.size()),
        more);
  }
  const distribution all(gross);
  const double tolerance = goal.tolerance(all.median());
  if (all.half_width() <= tolerance) return nullptr;
  const indices which = outside(gross, all.median() - tolerance, all.median() + tolerance);
  return found(
      pitfall::imprecise,
      format("after %zu samples the median is known to ±%s, where ±%s was the goal.", gross.size(),
             time_text(all.half_width() / calls).c_str(), time_text(tolerance / calls).c_str()),
      more, &which);
}

/// For growth that has been shown to follow the body's calls.
TARE_DETAIL_COLD inline audit audit_leak(bool shown, const growth& seen, std::int64_t batch_size,
                                         std::uint64_t free) {
  if (!shown) return nullptr;
  const std::int64_t calls = seen.calls() * batch_size;
  const double each = static_cast<double>(seen.bytes()) / static_cast<double>(calls);
  return found(
      pitfall::leak,
      format("device memory grows by %s (%.0f bytes) an iteration: %s over %lld iterations, "
             "and not while the body rested. %s are free.",
             size_text(each).c_str(), each, size_text(static_cast<double>(seen.bytes())).c_str(),
             static_cast<long long>(calls), size_text(static_cast<double>(free)).c_str()),
      "Free what the body allocates, plans included. In a tare::iteration body, owners and "
      "scope guards do that off the clock.");
}

/// A kernel that watched the timer for `length` was off the GPU for `lost` of it.
TARE_DETAIL_COLD inline audit audit_contended(double lost, double length) {
  if (lost <= 0.01 * length) return nullptr;
  return found(pitfall::contended,
               format("another process takes turns on this GPU: a test kernel was off it for %s of "
                      "%s. Samples may include such turns, and find the cache disturbed.",
                      time_text(lost).c_str(), time_text(length).c_str()),
               "Measure on an idle GPU; nvidia-smi lists the processes.");
}

TARE_DETAIL_COLD inline audit audit_degraded(bool sees_context) {
  if (sees_context) return nullptr;
  return found(pitfall::degraded,
               "this driver has no cuCtxRecordEvent or cuCtxWaitEvent, so work on other streams is "
               "noticed only if it outlasts the body's stream by some tens of µs.",
               "The time is right for a body that keeps to its stream. A driver for CUDA 12.5 or "
               "later can check that.");
}

TARE_DETAIL_COLD inline audit report_profiling(bool has_nvtx) {
  return found(pitfall::degraded,
               format("TARE_PROFILE is set, so the body ran once, ungated and with no audits, and "
                      "the time includes its first call's set-up.%s",
                      has_nvtx ? ""
                               : " There are no NVTX ranges, as neither libnvtx3interop.so.1 nor "
                                 "libnvToolsExt.so.1 is on the library path."),
               "Unset it to measure.");
}

TARE_DETAIL_COLD inline audit report_wrong_result(const std::string& what, std::int64_t iteration) {
  return found(
      pitfall::wrong_result,
      format("the check \"%s\" failed in iteration %lld.", what.c_str(),
             static_cast<long long>(iteration)),
      "The time of a wrong answer means nothing. If the first iterations pass, restore the "
      "inputs that the body overwrites.");
}

}  // namespace tare::detail
