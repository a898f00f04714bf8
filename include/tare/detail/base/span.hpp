#pragma once

#include <cstddef>

namespace tare::detail {

/// Borrowed elements. Each type of `std::vector` adds to every user's compile time, and this
/// doesn't.
template <class T>
struct span {
  T* data = nullptr;
  std::size_t size = 0;

  [[nodiscard]] T* begin() const noexcept { return data; }
  [[nodiscard]] T* end() const noexcept { return data + size; }
};

}  // namespace tare::detail
