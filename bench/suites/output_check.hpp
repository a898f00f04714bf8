#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <tare/fill.hpp>
#include <tare/tare.hpp>
#include <type_traits>

#include "kernels.hpp"
#include "reference.hpp"

namespace suites {

/// All that a call writes, in device or pinned memory. Unless the call reads it, it holds NaNs.
template <class T>
struct whole_output {
  const T* data;
  std::size_t count;
  /// Elements among them that the call must leave as NaNs.
  std::uint64_t gaps = 0;
  /// Absolute. Without one, tare measures the error to allow.
  std::optional<double> tolerance{};
};

/// Has tare hold the sampled elements of `out` against `right`, and scans all of `out` for values
/// that aren't finite. Throws if the output is wrong. `call` is a body of either form, and `read`
/// declares what it reads.
template <class T, class Call>
std::optional<tare::output_error> check_output(const Call& call, tare::operands read,
                                               const whole_output<T>& out, const reference& right) {
  const tare::device_buffer<std::uint64_t> places(right.places);
  tare::device_buffer<T> gathered(places.size());
  const auto sampled = tare::output(gathered).expect(right.values);
  read.add(out.tolerance ? sampled.tolerance(0, *out.tolerance) : sampled);

  std::uint64_t not_finite = 0;
  const auto body = [&](tare::iteration& it) {
    if constexpr (std::is_invocable_v<Call, cudaStream_t>) {
      it.time(call);
    } else {
      call(it);
    }
    gather(it.stream(), gathered.data(), out.data, sizeof(T), places.data(), places.size());
    TARE_CHECK(cudaStreamSynchronize(it.stream()));
    // After the measurement, tare will have restored an output that is `in_out`.
    if (it.index() == 0) not_finite = tare::count_not_finite(out.data, out.count);
  };
  tare::options options;
  options.mode = tare::mode::hot;
  options.samples = 1;
  options.gate = false;  // the time isn't used, and a pageable copy would wait at the gate
  const tare::result r = tare::measure(body, options, read);

  for (const tare::finding& seen : r.findings()) {
    if (seen.pitfall == tare::pitfall::wrong_result)
      throw std::runtime_error("wrong_result: among the sampled outputs, " + seen.evidence);
  }
  if (not_finite != out.gaps) {
    throw std::runtime_error("wrong_result: " + std::to_string(not_finite) +
                             " outputs are unwritten or not finite, and " +
                             std::to_string(out.gaps) + " should be.");
  }
  return r.output_error();
}

}  // namespace suites
