#pragma once

#include <tare/detail/base/text.hpp>

namespace tare {

/// `graph` is a graph's launch, whatever the graph holds. `other` is the likes of a host function.
enum class operation_kind { kernel, copy, memset, graph, other };

/// One piece of work that a call enqueued.
struct operation {
  /// A kernel's demangled name, or the likes of "copy, host to device" and "memset".
  std::string name{};
  operation_kind kind = operation_kind::kernel;
  /// Of a copy or memset; otherwise 0.
  std::uint64_t bytes = 0;
};

inline const char* to_string(operation_kind value) noexcept {
  return detail::name_of(value, {"kernel", "copy", "memset", "graph", "other"});
}

}  // namespace tare
