#pragma once

#include <tare/detail/output/explanation_text.hpp>
#include <tare/trace.hpp>

namespace tare::cupti {

/// A trace, and why it takes that long.
class explanation : public trace {
 public:
  explanation() = default;
  explicit explanation(trace explained) : trace(std::move(explained)) {}

  [[nodiscard]] tare::limit limit() const noexcept { return why().limit; }
  /// Of the ceiling of the unit that the sentence names; 1 is all of it.
  [[nodiscard]] std::optional<double> share_of_limit() const noexcept { return why().share; }
  /// The limit and the remarks, in words.
  [[nodiscard]] std::string sentence() const { return why().sentence; }
  /// At most two, the one to mend first in front.
  [[nodiscard]] std::vector<remark> remarks() const { return why().remarks; }
  /// In the order first seen.
  [[nodiscard]] const std::vector<kernel_facts>& kernels() const& noexcept { return why().kernels; }
  [[nodiscard]] std::vector<kernel_facts> kernels() const&& { return kernels(); }

  /// For one call. Over several launches, a name that ends in .sum, .max or .min gives that, and
  /// any other their mean by time. Empty unless it was counted for every kernel.
  [[nodiscard]] std::optional<double> metric(const std::string& name) const {
    return why().metric(name);
  }

 private:
  [[nodiscard]] const detail::explanation_data& why() const noexcept {
    static const detail::explanation_data none;
    const auto& own = detail::result_access::data(*this).explanation;
    return own ? *own : none;
  }
};

/// The result, the kernels that take longest, and last the sentence.
inline std::string to_string(const explanation& e) {
  return tare::to_string(e) + detail::busy_text(e, e.busy()) + detail::explanation_text(e);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const explanation& e) {
  return out << to_string(e);
}

}  // namespace tare::cupti
