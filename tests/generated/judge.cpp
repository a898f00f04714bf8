#include "generated/judge.hpp"

#include <algorithm>
#include <cmath>

namespace generated {
namespace {

using std::to_string;

std::string place(const std::string& phase) {
  return phase.empty() ? "the body" : "phase \"" + phase + '"';
}

class examination {
 public:
  examination(const report& said, truth known) : said_(said), known_(std::move(known)) {}

  judgement run() {
    for (const reported_finding& seen : said_.findings) check_finding(seen);
    for (const true_time& each : known_.times) check_time(each);
    return made_;
  }

 private:
  void note(outcome found, const std::string& reason = {}) {
    made_.outcome = std::max(made_.outcome, found);
    if (!reason.empty()) made_.reasons.push_back(reason);
  }

  /// The whole body has the findings of all its phases.
  [[nodiscard]] bool has_finding(const std::string& pitfall, const std::string& phase) const {
    return std::any_of(said_.findings.begin(), said_.findings.end(),
                       [&](const reported_finding& seen) {
                         return seen.pitfall == pitfall && (phase.empty() || seen.phase == phase);
                       });
  }

  [[nodiscard]] bool host_is_slower(const std::string& phase) const {
    const auto host = said_.host.find(phase);
    return host != said_.host.end() &&
           std::any_of(known_.times.begin(), known_.times.end(), [&](const true_time& each) {
             return each.phase == phase && host->second > each.least;
           });
  }

  void check_finding(const reported_finding& seen) {
    if (is_about_machine(seen.pitfall) || seen.pitfall == long_first_call) return;
    const auto is_named = [&](const fault& real) {
      return real.pitfall == seen.pitfall && real.phase == seen.phase;
    };
    if (std::any_of(known_.faults.begin(), known_.faults.end(), is_named) ||
        (seen.pitfall == "host_bound" && host_is_slower(seen.phase))) {
      return note(outcome::flagged);
    }
    note(outcome::false_alarm, seen.pitfall + " is no fault of " + place(seen.phase));
  }

  /// The error that the findings explain.
  [[nodiscard]] range explained(const std::string& phase) const {
    range sum;
    for (const fault& real : known_.faults) {
      if ((phase.empty() || real.phase == phase) && has_finding(real.pitfall, real.phase))
        sum = sum + range{-real.explains_short, real.explains_long};
    }
    return sum;
  }

  void check_time(const true_time& real) {
    const auto found = said_.times.find(real.phase);
    if (found == said_.times.end()) {
      if (!has_finding("no_work", real.phase))
        note(outcome::quiet_wrong_number, place(real.phase) + " has no time");
      return;
    }
    const reported_time& read = found->second;
    const range allowed = real.time + explained(real.phase);
    if (allowed.holds(read.median)) return check_rate(real, read.rate);
    const bool covers = read.interval.high >= allowed.low && read.interval.low <= allowed.high;
    const bool warned =
        has_finding("contended", "") || (covers && has_finding("imprecise", real.phase));
    note(warned ? outcome::disturbed : outcome::quiet_wrong_number,
         place(real.phase) + " reads too " + (read.median < allowed.low ? "short" : "long"));
  }

  void check_rate(const true_time& real, double rate) {
    if (real.sizes.empty()) return;
    range allowed{HUGE_VAL, 0};
    for (const declared_work& size : real.sizes) {
      const range time = size.time + explained(real.phase);
      allowed = {std::min(allowed.low, size.bytes / time.high),
                 std::max(allowed.high, time.low > 0 ? size.bytes / time.low : HUGE_VAL)};
    }
    if (allowed.holds(rate)) return;
    note(outcome::quiet_wrong_number, place(real.phase) + " has " + to_string(rate) +
                                          " MB/s, for " + to_string(allowed.low) + " to " +
                                          to_string(allowed.high));
  }

  const report& said_;
  truth known_;
  judgement made_;
};

}  // namespace

bool is_about_machine(const std::string& pitfall) {
  return pitfall == "imprecise" || pitfall == "contended" || pitfall == "throttled" ||
         pitfall == "drift" || pitfall == "degraded" || pitfall == unwatched;
}

judgement judge(const body& described, const report& said, const costs& machine) {
  if (said.refused)
    return {may_be_refused(described) ? outcome::refused : outcome::wrongly_refused};
  return examination(said, truth_of(described, said.calls_per_sample, machine)).run();
}

}  // namespace generated
