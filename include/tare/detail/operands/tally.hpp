#pragma once

#include <tare/detail/operands/scalars.hpp>

namespace tare::detail {

/// The elements of an operand that have some fault: how many, and which is the first.
struct tally {
  std::uint64_t count = 0;
  /// These two count scalars, of which a complex element has two.
  std::uint64_t first = 0;
  std::uint64_t latest = 0;
  /// What is to be said of the first, such as "is 3 where 4 was expected"; it may be empty.
  std::string detail{};

  /// Scalars must come in order. Returns whether it was the first.
  bool add(std::uint64_t scalar, const encoding& type) noexcept {
    const bool is_first = count == 0;
    if (is_first) first = scalar;
    if (is_first || type.parts == 1 || scalar / type.parts != latest / type.parts) ++count;
    latest = scalar;
    return is_first;
  }

  /// "3 of 1000 elements. The first, at index 7, is 3 where 4 was expected."
  [[nodiscard]] std::string text(std::uint64_t elements, const encoding& type) const {
    using wide = unsigned long long;
    std::string place = format("at index %llu", wide{first / type.parts});
    if (type.parts > 1) append(place, " (component %llu)", wide{first % type.parts});
    const std::string share = format("%llu of %llu elements", wide{count}, wide{elements});
    if (detail.empty()) return format("%s. The first is %s.", share.c_str(), place.c_str());
    return format("%s. The first, %s, %s.", share.c_str(), place.c_str(), detail.c_str());
  }
};

/// Adds a sentence that is given in lower case, and begins with an operand's name.
inline void add_sentence(std::string& text, const std::string& sentence) {
  if (!text.empty() && !sentence.empty()) text += " Also, ";
  text += sentence;
}

}  // namespace tare::detail
