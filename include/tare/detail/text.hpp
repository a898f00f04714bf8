#pragma once

#include <array>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <string>

// Every user's translation unit compiles the library's loops and messages. None of them runs
// between two timestamps, so asking for little optimization only shortens that compile.
#if defined(__clang__)
#define TARE_DETAIL_COLD __attribute__((cold, noinline))
#define TARE_DETAIL_PRINTF TARE_DETAIL_COLD __attribute__((format(printf, 1, 2)))
#elif defined(__GNUC__)
#define TARE_DETAIL_COLD                                                                 \
  __attribute__((                                                                        \
      cold, noipa,                                                                       \
      optimize("O1", "no-tree-pta", "no-move-loop-invariants", "no-tree-dominator-opts", \
               "no-tree-loop-optimize", "no-dse", "no-tree-fre", "no-forward-propagate", \
               "no-if-conversion", "no-tree-sra", "no-tree-dse")))
#define TARE_DETAIL_PRINTF TARE_DETAIL_COLD __attribute__((format(printf, 1, 2)))
#else
#define TARE_DETAIL_COLD
#define TARE_DETAIL_PRINTF
#endif

namespace tare::detail {

/// printf into a string; <sstream> would cost each user a second of compile time.
TARE_DETAIL_PRINTF inline std::string format(const char* pattern, ...) {
  std::va_list arguments;
  va_start(arguments, pattern);
  const int length = std::vsnprintf(nullptr, 0, pattern, arguments);
  va_end(arguments);
  std::string text(static_cast<std::size_t>(length > 0 ? length : 0), '\0');
  va_start(arguments, pattern);
  std::vsnprintf(text.data(), text.size() + 1, pattern, arguments);
  va_end(arguments);
  return text;
}

/// A figure with its unit, as a temporary for `format`'s "%s".
class figure {
 public:
  /// Four significant digits of `value`, in the first of `units` that keeps it under `step`.
  template <std::size_t N>
  TARE_DETAIL_COLD figure(double value, double step, const std::array<const char*, N>& units,
                          const char* suffix = "") {
    std::size_t unit = 0;
    for (; unit + 1 < N && std::abs(value) >= step - 0.05; ++unit) value /= step;
    const char* pattern = std::abs(value) < 9999.5 ? "%.4g %s%s" : "%.0f %s%s";
    std::snprintf(text_.data(), text_.size(), pattern, value, units[unit], suffix);
  }

  [[nodiscard]] const char* c_str() const noexcept { return text_.data(); }

 private:
  std::array<char, 48> text_{};
};

TARE_DETAIL_COLD inline figure time_text(double seconds) {
  return {std::round(seconds * 1e9), 1000, std::array{"ns", "µs", "ms", "s"}};
}

TARE_DETAIL_COLD inline figure size_text(double bytes) {
  return {bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}};
}

TARE_DETAIL_COLD inline figure rate_text(double per_second, const char* unit) {
  return {per_second, 1000, std::array{"", "k", "M", "G", "T", "P", "E"}, unit};
}

}  // namespace tare::detail
