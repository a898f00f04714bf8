#pragma once

#include <tare/detail/output/result_text.hpp>

namespace tare {

inline std::string to_string(const finding& seen) { return detail::finding_text(seen); }

/// A few lines, without a final newline: time, method, rates, phases, then any findings.
inline std::string to_string(const result& r) { return detail::result_text(r); }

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
