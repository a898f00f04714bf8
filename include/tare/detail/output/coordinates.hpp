#pragma once

// Where a row lies among its family's: `softmax/type:fp32/cols:256`.

#include <locale>
#include <sstream>
#include <tare/detail/output/escape.hpp>

namespace tare::detail {

/// NaN, which passes no test of its range, unless the whole text is a finite number.
inline double number_in(const std::string& text) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  double number = 0;
  return in >> std::noskipws >> number && in.eof() ? number : std::nan("");
}

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream in(text + separator);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

/// A row's value on one axis.
struct coordinate {
  /// Empty for a bare argument, as in `saxpy/1024`.
  std::string axis;
  std::string value;
  bool is_number = false;
  /// Of the axis's longest value, where that is known.
  std::size_t width = 0;
};

/// The axis of a ranking's candidates, and of a comparison's two sides.
inline constexpr const char* variant_axis = "variant";

struct coordinates {
  std::string family;
  std::vector<coordinate> all;

  coordinates() = default;
  explicit coordinates(const std::string& name) : family(name.substr(0, name.find('/'))) {
    if (family.size() < name.size()) add_parts(name.substr(family.size() + 1));
  }

  void add_parts(const std::string& parts) {
    for (const std::string& part : split(parts, '/')) {
      const std::size_t colon = part.find(':');
      const bool named = colon != std::string::npos && colon > 0 && part[colon + 1] != ':';
      const std::string value = named ? part.substr(colon + 1) : part;
      const bool is_number = !std::isnan(number_in(value));
      if (!named && !is_number && all.empty()) {
        (family += '/') += part;
      } else {
        all.push_back({named ? part.substr(0, colon) : "", value, is_number});
      }
    }
  }

  [[nodiscard]] const coordinate* find(std::string_view axis) const noexcept {
    for (const coordinate& each : all) {
      if (each.axis == axis) return &each;
    }
    return nullptr;
  }

  /// The row's name; with `other`, that of the row which differs from it only there.
  [[nodiscard]] std::string name(const coordinate& other = {}) const {
    std::string text = family;
    for (const coordinate& each : all) {
      text += each.axis.empty() ? "/" : '/' + each.axis + ':';
      text += !each.axis.empty() && each.axis == other.axis ? other.value : each.value;
    }
    return text;
  }
};

}  // namespace tare::detail
