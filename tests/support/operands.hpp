#pragma once

// Bodies that write known data. They are copies, which move data on the runtime double too.

#include <memory>

#include "support/testing.hpp"

namespace testing {

template <class T>
void copy(cudaStream_t stream, T* to, const T* from, std::size_t count) {
  TARE_CHECK(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
}

/// A body that writes `values` to the start of `to`.
template <class T>
auto writing(T* to, const std::vector<T>& values) {
  const auto from = std::make_shared<const tare::device_buffer<T>>(values);
  return [=](cudaStream_t stream) { copy(stream, to, from->data(), from->size()); };
}

/// `first`, `first + 1`, and so on.
template <class T>
std::vector<T> ramp(std::size_t count, std::size_t first = 1) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(first + i);
  return values;
}

template <class T>
std::vector<T> with_value(std::vector<T> values, std::size_t index, T value) {
  values.at(index) = value;
  return values;
}

/// The evidence for `which`; empty if there is no such finding.
inline std::string said(const tare::result& r, tare::pitfall which) {
  return r.has(which) ? finding_of(r, which).evidence : "";
}

inline std::string wrong(const tare::result& r) { return said(r, tare::pitfall::wrong_result); }
inline std::string bad(const tare::result& r) { return said(r, tare::pitfall::bad_input); }

}  // namespace testing
