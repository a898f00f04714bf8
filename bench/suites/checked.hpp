#pragma once

#include <cstdint>
#include <stdexcept>
#include <tare/fill.hpp>
#include <tare/gbench.hpp>
#include <tare/tare.hpp>
#include <type_traits>

#include "reference.hpp"
#include "rows.hpp"

// What the rows share: no row gets a time before its output has been checked.

namespace suites {

inline tare::options options_for(const tare::work& amount) {
  tare::options options;
  options.bytes = amount.bytes;
  options.flops = amount.flops;
  options.items = amount.items;
  // Most rows are precise long before this. It bounds the noisy ones: copies, and the host's clock.
  options.max_time = tare::duration(0.2);
  return options;
}

/// What `tare::fill_random` writes, computed again on the host.
template <class T>
scalars seeded(std::uint64_t seed) {
  return [seed](std::uint64_t index) { return tare::random_value<T>(seed, index); };
}

/// Reads single values from the device or the host, as a check asks for them.
template <class T>
scalars stored(const T* data) {
  return [data](std::uint64_t index) -> double {
    T value{};
    TARE_CHECK(cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDefault));
    return static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(value);
  };
}

/// Fails the row for a wrong output. Otherwise the row shows how much of its tolerance it used.
inline void require(benchmark::State& state, const verdict& seen) {
  if (!seen.passed()) throw std::runtime_error("wrong_result: " + seen.text() + ".");
  state.counters["error_share"] = seen.share();
  state.counters["relative_error"] = seen.relative_error();
}

/// Makes one call, has `check` judge what is in `output` then, and times the call. It takes a
/// stream, so the row runs in every `tare::mode`.
template <class T, class Call, class Check>
tare::result check_and_measure(benchmark::State& state, const tare::work& amount,
                               const tare::device_buffer<T>& output, const Call& call,
                               const Check& check) {
  const tare::stream stream;
  call(stream.get());
  const std::uint64_t not_finite = tare::count_not_finite(output.data(), output.size());
  require(state, check(stored(output.data())).with_not_finite(not_finite));
  return tare::gbench::measure(state, call, options_for(amount));
}

/// The candidate of that name, if it ran and has a time.
inline std::optional<tare::ranking::entry> finisher(const tare::ranking& ranked,
                                                    const std::string& name) {
  for (const tare::ranking::entry& each : ranked.entries()) {
    if (each.name() == name && each.reason().empty()) return each;
  }
  return std::nullopt;
}

template <class T>
tare::device_buffer<T> poisoned_buffer(std::size_t count) {
  tare::device_buffer<T> buffer(count);
  tare::fill_nan(buffer.data(), count);
  return buffer;
}

}  // namespace suites
