#pragma once

#include <tare/measure.hpp>

namespace tare {

/// A name, and a body as for `measure`, which it owns. Copies share the body.
class candidate {
 public:
  template <class Body>
  candidate(std::string name, Body&& body) : name_(std::move(name)) {
    const auto owned = std::make_shared<std::decay_t<Body>>(std::forward<Body>(body));
    erased_ = detail::erase(*owned);
    owned_ = owned;
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  /// For tare's own use.
  operator detail::body() const noexcept {
    detail::body named = erased_;
    named.name = &name_;
    return named;
  }

 private:
  std::string name_;
  std::shared_ptr<void> owned_;
  detail::body erased_;
};

/// Which candidate is fastest? They race in rounds, and those that have clearly lost drop out. One
/// that is illegal, empty or wrong is listed with its reason, and never wins. An output in `data`
/// that has no reference is held against the first candidate's.
template <unsigned File = detail::this_file>
ranking rank(const std::vector<candidate>& all, const options& given = {},
             const operands& data = {}) {
  std::vector<detail::body> bodies(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) bodies[i] = all[i];
  const detail::probe_set probes(data, given, true);
  return ranking(detail::run_race(bodies, given, File, false, probes.get()));
}

}  // namespace tare
