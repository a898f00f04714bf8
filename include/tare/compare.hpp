#pragma once

#include <cstddef>
#include <iterator>
#include <tare/comparison.hpp>
#include <tare/detail/body.hpp>
#include <tare/detail/duel.hpp>
#include <tare/detail/session.hpp>
#include <type_traits>
#include <vector>

namespace tare {
namespace detail {

/// With `apart`, a candidate's CUDA error or misuse ends that candidate alone.
TARE_DETAIL_COLD inline std::vector<comparison> compare_all(const body& baseline,
                                                            const std::vector<body>& candidates,
                                                            const options& given, bool per_thread,
                                                            bool apart) {
  validate(baseline, given);
  for (const body& candidate : candidates) validate(candidate, given);
  session shared(given, per_thread);
  std::vector<comparison> all(candidates.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    duel pair(shared, baseline, candidates[i], all.size());
    try {
      all[i] = pair.fight();
    } catch (const context_lost&) {
      throw;
    } catch (const error& failure) {
      if (!apart || !pair.candidate_at_fault()) throw;
      static_cast<void>(cudaGetLastError());  // what it left pending must not fail the next one
      all[i] = {{}, {}, {}, failure.what()};
    }
  }
  return all;
}

template <class T, class = void>
inline constexpr bool is_range = false;

template <class T>
inline constexpr bool is_range<T, std::void_t<decltype(std::begin(std::declval<T&>()))>> = true;

}  // namespace detail

/// Is `candidate` faster than `baseline`? Each is a body as for `measure`. Sampling stops at a
/// verdict against `options::min_effect`.
template <class Baseline, class Candidate, bool PerThread = detail::per_thread_here,
          std::enable_if_t<!detail::is_range<Candidate>, int> = 0>
comparison compare(Baseline&& baseline, Candidate&& candidate, const options& given = {}) {
  detail::borrowed<Baseline> before = baseline;
  detail::borrowed<Candidate> after = candidate;
  const std::vector<detail::body> only(1, detail::erase(after));
  return detail::compare_all(detail::erase(before), only, given, PerThread, false).front();
}

/// One comparison for each body in `candidates`, from one set-up. `max_time` is for each of them.
template <class Baseline, class Range, bool PerThread = detail::per_thread_here,
          std::enable_if_t<detail::is_range<Range>, int> = 0>
std::vector<comparison> compare(Baseline&& baseline, Range&& candidates,
                                const options& given = {}) {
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
  return detail::compare_all(detail::erase(before), after, given, PerThread, true);
}

}  // namespace tare
