#pragma once

#include <tare/activity.hpp>
#include <tare/print.hpp>

namespace tare::cupti {

/// A result, and where its time went.
class trace : public result {
 public:
  trace() = default;
  trace(result measured, std::vector<activity> table, duration busy = {})
      : result(std::move(measured)), activities_(std::move(table)), busy_(busy) {}

  /// In the order first seen, without tare's own kernels.
  [[nodiscard]] const std::vector<activity>& activities() const& noexcept { return activities_; }
  [[nodiscard]] std::vector<activity> activities() const&& { return activities_; }

  /// The part of a call in which at least one of them ran: the median without its gaps.
  [[nodiscard]] duration busy() const noexcept { return busy_; }

 private:
  std::vector<activity> activities_;
  duration busy_{};
};

inline std::string to_string(const trace& traced) {
  using detail::format;
  // The widths count bytes, and "µ" has two.
  const auto cell = [](duration time) {
    const std::string text = detail::time_text(time.count()).c_str();
    return format("%*s", text.find("µ") == std::string::npos ? 11 : 12, text.c_str());
  };
  std::string text = tare::to_string(traced) + detail::busy_text(traced, traced.busy());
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

}  // namespace tare::cupti
