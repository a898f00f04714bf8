#pragma once

// Timing by CUPTI's activity trace. Link tare::cupti.

#include <tare/detail/cupti/trace_probe.hpp>
#include <tare/measure.hpp>

namespace tare::cupti {

/// A result, and where its time went.
class trace : public result {
 public:
  trace() = default;
  trace(result measured, std::vector<activity> table)
      : result(std::move(measured)), activities_(std::move(table)) {}

  /// In the order first seen, without tare's own kernels.
  [[nodiscard]] const std::vector<activity>& activities() const& noexcept { return activities_; }
  [[nodiscard]] std::vector<activity> activities() const&& { return activities_; }

 private:
  std::vector<activity> activities_;
};

inline std::string to_string(const trace& traced) {
  using detail::format;
  // The widths count bytes, and "µ" has two.
  const auto cell = [](duration time) {
    const std::string text = detail::time_text(time.count()).c_str();
    return format("%*s", text.find("µ") == std::string::npos ? 11 : 12, text.c_str());
  };
  std::string text = tare::to_string(traced);
  if (!traced.activities().empty()) text += "\n    count       time gap before";
  for (const activity& row : traced.activities()) {
    text +=
        format("\n  %7.4g%s%s  %s%s%s", row.count, cell(row.time).c_str(), cell(row.gap).c_str(),
               row.phase.c_str(), row.phase.empty() ? "" : ": ", row.name.c_str());
  }
  return text;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const trace& traced) {
  return out << to_string(traced);
}

/// As `tare::measure`, but a sample is the time from the first start to the last end of the body's
/// kernels, copies and memsets, on any stream. That suits copies and bodies that
/// synchronize. It throws if CUPTI can't attach or drops records, and never falls back on events.
template <class Body, unsigned File = detail::this_file>
trace measure(Body&& body, const options& given = {}, const operands& data = {}) {
  detail::borrowed<Body> callable = body;
  detail::trace_probe probe;
  const detail::probe_set probes(data, given, false, &probe);
  const result measured = detail::run(detail::erase(callable), given, File, probes.get());
  return {measured, probe.activities};
}

}  // namespace tare::cupti
