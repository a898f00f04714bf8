#pragma once

// What the tables are made of.

#include <tare/detail/output/escape.hpp>
#include <tare/result.hpp>

namespace tare::detail {

inline constexpr std::size_t console_width = 120;

inline std::size_t columns(std::string_view text) noexcept {
  std::size_t count = 0;
  for (const char byte : text) count += continues_character(byte) ? 0U : 1U;
  return count;
}

/// The bytes of the first `count` characters.
inline std::size_t bytes_of(std::string_view text, std::size_t count) noexcept {
  std::size_t end = 0;
  for (; end < text.size() && count > 0; --count) end += character_length(text.substr(end));
  return end;
}

/// Well-formed `text` in exactly `width` columns. One that is longer loses its middle.
inline std::string left(std::string text, std::size_t width) {
  const std::size_t length = columns(text);
  if (length <= width) return text.append(width - length, ' ');
  const std::size_t from = bytes_of(text, width / 2);
  return text.replace(from, bytes_of(text, length - (width - 1) / 2) - from, "…");
}

inline std::string right(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, columns(text)), ' ') + text;
}

inline std::string trimmed(const std::string& text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// `text` in lines that fit, broken at spaces where there are any.
inline std::string lines_of(std::size_t indent, std::string_view text) {
  const std::string clean = console_text(text);
  std::string_view rest = clean;
  std::string lines;
  for (std::size_t margin = indent; !rest.empty(); margin = indent + 2) {
    std::size_t cut = bytes_of(rest, console_width - margin);
    const std::size_t space = rest.rfind(' ', cut);
    if (cut < rest.size() && space != std::string_view::npos && space > 0) cut = space;
    lines.append(margin, ' ').append(rest.substr(0, cut)) += '\n';
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', cut), rest.size()));
  }
  return lines;
}

/// The farther end of the interval, as a share of the median.
inline std::string interval_cell(const result& r) {
  const duration reach = std::max(r.median() - r.interval().low, r.interval().high - r.median());
  const double percent = 100 * reach.count() / std::max(r.median().count(), 1e-12);
  return percent > 999 ? ">999%" : format(percent < 9.9 ? "%.2f%%" : "%.0f%%", percent);
}

inline std::string ratio_cell(double ratio) {
  if (ratio < 0.01 || ratio >= 1e5) return format("%.0e", ratio);
  return format("%.*f", ratio < 10 ? 3 : (ratio < 1000 ? 1 : 0), ratio);
}

}  // namespace tare::detail
