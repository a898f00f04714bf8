#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <tare/detail/text.hpp>
#include <tare/finding.hpp>
#include <tare/result.hpp>

namespace tare {

TARE_DETAIL_COLD inline std::string to_string(const finding& seen) {
  const bool in_phase = !seen.phase.empty();
  return detail::format("%s%s%s%s: %s %s", to_string(seen.pitfall), in_phase ? " in \"" : "",
                        seen.phase.c_str(), in_phase ? "\"" : "", seen.evidence.c_str(),
                        seen.remedy.c_str());
}

namespace detail {

TARE_DETAIL_COLD inline std::string headline(const result& r) {
  if (!r.valid()) return "no valid time";
  return format("%s (95%%: %s to %s; spread %s)", time_text(r.median().count()).c_str(),
                time_text(r.interval().low.count()).c_str(),
                time_text(r.interval().high.count()).c_str(),
                time_text(r.spread().count()).c_str());
}

inline const char* label_of(const result& phase) noexcept {
  return phase.name().empty() ? "(unnamed)" : phase.name().c_str();
}

/// For the only kind of phase that is invalid in a valid result.
TARE_DETAIL_COLD inline std::string warm_up_line(const result& phase) {
  return format("%s: only in the warm-up; first call %s", label_of(phase),
                time_text(phase.first_call().count()).c_str());
}

TARE_DETAIL_COLD inline std::string rates(const result& r, const char* before) {
  std::string text;
  if (!r.valid()) return text;
  const auto add = [&](std::optional<double> rate, const char* unit) {
    if (rate) text += format("%s%s", text.empty() ? before : ", ", rate_text(*rate, unit).c_str());
  };
  add(r.bytes_per_second(), "B/s");
  if (const auto share = r.share_of_peak_bandwidth())
    text += format(" (%.1f%% of peak)", *share * 100);
  add(r.flops_per_second(), "FLOP/s");
  add(r.items_per_second(), "items/s");
  return text;
}

TARE_DETAIL_COLD inline std::string sampling(const result& r) {
  const method& how = r.method();
  std::string text = to_string(how.mode);
  if (how.calls_per_sample > 1)
    text += format(" of %lld", static_cast<long long>(how.calls_per_sample));
  text += format(", %s, %s; %zu sample%s", to_string(how.load),
                 how.timer == timer::host_clock ? "host clock" : (how.gated ? "gated" : "ungated"),
                 r.samples().size(), r.samples().size() == 1 ? "" : "s");
  if (how.timer == timer::cupti) text += " by CUPTI";
  if (r.dropped_samples() > 0)
    text += format(" (%lld dropped)", static_cast<long long>(r.dropped_samples()));
  text += format(", stopped on %s", to_string(r.stop_reason()));
  if (r.sm_clock() > 0) text += format("; SM clock %.0f MHz", r.sm_clock() / 1e6);
  return text;
}

/// Breaks `text` at spaces into indented lines that fit a terminal.
TARE_DETAIL_COLD inline std::string wrapped(std::string text) {
  constexpr std::size_t width = 96;
  for (std::size_t line = 0; text.size() - line > width;) {
    const std::size_t space = text.rfind(' ', line + width);
    if (space == std::string::npos || space <= line) break;
    text.replace(space, 1, "\n    ");
    line = space + 5;
  }
  return text;
}

}  // namespace detail

/// A few lines, without a final newline: time, method, rates, phases, then any findings.
TARE_DETAIL_COLD inline std::string to_string(const result& r) {
  using detail::format;
  using detail::time_text;
  std::string text = detail::headline(r);
  if (r.valid()) {
    text += format("\n  %s\n  gross %s less tare %s; enqueue %s; first call %s%s",
                   detail::sampling(r).c_str(), time_text(r.gross().count()).c_str(),
                   time_text(r.tare().count()).c_str(), time_text(r.enqueue_time().count()).c_str(),
                   time_text(r.first_call().count()).c_str(), detail::rates(r, "\n  ").c_str());
  }
  for (const result& phase : r.phases()) {
    if (r.valid() && !phase.valid()) {
      text += format("\n  %s", detail::warm_up_line(phase).c_str());
      continue;
    }
    text += format("\n  %s: %s%s%s", detail::label_of(phase), detail::headline(phase).c_str(),
                   phase.method().timer == timer::host_clock ? ", on the host" : "",
                   detail::rates(phase, ", ").c_str());
  }
  for (const finding& seen : r.findings()) {
    text += format("\n  %s", detail::wrapped(to_string(seen)).c_str());
  }
  return text;
}

// Templates, so that only those who print pay for <ostream>.

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const result& r) {
  return out << to_string(r);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const finding& seen) {
  return out << to_string(seen);
}

}  // namespace tare
