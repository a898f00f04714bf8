#pragma once

#include <cstddef>
#include <initializer_list>

namespace tare::detail {

/// `names` are those of the enumerators, which count from 0.
template <class Enum>
const char* name_of(Enum value, std::initializer_list<const char*> names) noexcept {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names.begin()[index] : "unknown";
}

}  // namespace tare::detail
