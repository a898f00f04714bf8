#pragma once

// Users' text, made safe for each kind of output.

#include <tare/detail/base/text.hpp>

namespace tare::detail {

inline bool starts_with(std::string_view text, std::string_view start) noexcept {
  return text.substr(0, start.size()) == start;
}

inline bool continues_character(char byte) noexcept {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// The length of the well-formed UTF-8 character that `text` starts with; 0 if there is none.
inline std::size_t character_length(std::string_view text) noexcept {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return 1;
  const std::size_t length = first < 0xE0 ? 2 : (first < 0xF0 ? 3 : 4);
  if (first < 0xC2 || first > 0xF4 || text.size() < length) return 0;
  for (std::size_t i = 1; i < length; ++i) {
    if (!continues_character(text[i])) return 0;
  }
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
  const bool no_character = (first == 0xED && second > 0x9F) || (first == 0xF4 && second > 0x8F);
  return overlong || no_character ? 0 : length;
}

inline std::string well_formed(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    clean += length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return clean;
}

inline std::string json_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : well_formed(text)) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    if (static_cast<unsigned char>(byte) < 0x20) {
      append(quoted, "\\u%04x", static_cast<unsigned>(byte));
    } else {
      quoted += byte;
    }
  }
  return quoted + '"';
}

inline std::string json_number(double value) {
  if (!std::isfinite(value)) return "null";
  std::string text = format("%.15g", value);
  std::replace(text.begin(), text.end(), ',', '.');  // the program may have set a locale
  return text;
}

/// A spreadsheet runs a cell that looks like a formula, even if it is quoted.
inline std::string csv_text(std::string_view text) {
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char byte : well_formed(text)) {
    if (byte == '"') quoted += '"';
    quoted += byte == '\0' ? ' ' : byte;
  }
  return quoted + '"';
}

/// One line, with nothing in it that a terminal would act on.
inline std::string console_text(std::string_view text) {
  const std::string clean = well_formed(text);
  std::string shown;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const auto byte = static_cast<unsigned char>(clean[i]);
    if (byte == '\n' || byte == '\t') {
      shown += ' ';
    } else if (byte < 0x20 || byte == 0x7F) {
      append(shown, "\\x%02x", byte);
    } else if (byte == 0xC2 && static_cast<unsigned char>(clean[i + 1]) < 0xA0) {
      append(shown, "\\u%04x", static_cast<unsigned char>(clean[++i]));
    } else {
      shown += clean[i];
    }
  }
  return shown;
}

}  // namespace tare::detail
