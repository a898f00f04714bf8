#pragma once

#include <tare/result.hpp>

namespace tare {

/// Said of the candidate. `same` is a difference that is known to be too small to matter.
enum class verdict { same, faster, slower, unsure };

inline const char* to_string(verdict value) noexcept {
  switch (value) {
    case verdict::same:
      return "same";
    case verdict::faster:
      return "faster";
    case verdict::slower:
      return "slower";
    case verdict::unsure:
      return "unsure";
  }
  return "unknown";
}

namespace detail {

struct judgement {
  tare::verdict verdict = tare::verdict::unsure;
  double ratio = 0;
  bounds<double> interval;
  double smallest_effect = 0;
};

}  // namespace detail

}  // namespace tare
