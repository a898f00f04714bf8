#pragma once

#include <tare/measure.hpp>

namespace tare {

/// Is `candidate` faster than `baseline`? Each is a body as for `measure`. Sampling stops at a
/// verdict against `options::min_effect`. An output in `data` that has no reference is held against
/// the baseline's.
template <class Baseline, class Candidate, unsigned File = detail::this_file,
          std::enable_if_t<!detail::is_range<Candidate>, int> = 0>
comparison compare(Baseline&& baseline, Candidate&& candidate, const options& given = {},
                   const operands& data = {}) {
  detail::borrowed<Baseline> before = baseline;
  detail::borrowed<Candidate> after = candidate;
  const std::vector<detail::body> only(1, detail::erase(after));
  const detail::probe_set probes(data, given, true);
  return detail::run(detail::erase(before), only, given, File, false, probes.get()).front();
}

/// One comparison for each body in `candidates`, from one set-up. `max_time` is for each of them.
template <class Baseline, class Range, unsigned File = detail::this_file,
          std::enable_if_t<detail::is_range<Range>, int> = 0>
std::vector<comparison> compare(Baseline&& baseline, Range&& candidates, const options& given = {},
                                const operands& data = {}) {
  detail::borrowed<Baseline> before = baseline;
  detail::kept_values made;  // by a range that yields its bodies by value
  std::vector<detail::body> after;
  for (auto&& candidate : candidates) {
    if constexpr (std::is_lvalue_reference_v<decltype(candidate)>) {
      after.push_back(detail::erase(candidate));
    } else {
      after.push_back(detail::erase(made.add([&] { return std::move(candidate); })));
    }
  }
  const detail::probe_set probes(data, given, true);
  return detail::run(detail::erase(before), after, given, File, true, probes.get());
}

}  // namespace tare
