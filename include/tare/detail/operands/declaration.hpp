#pragma once

// What the user has said of one operand.

#include <tare/detail/operands/encoding.hpp>

namespace tare::detail {

enum class role { input, output, in_out };

/// Borrowed elements, on the device or the host.
struct elements {
  const void* data = nullptr;
  std::uint64_t count = 0;
  encoding type{};

  [[nodiscard]] std::uint64_t scalars() const noexcept { return count * type.parts; }
  [[nodiscard]] std::uint64_t bytes() const noexcept { return scalars() * type.bytes; }
};

/// A value may be `absolute + relative * |expected|` from the one expected.
struct tolerance {
  double relative = 0;
  double absolute = 0;
};

struct declaration {
  detail::role role = detail::role::input;
  elements data;
  std::optional<elements> reference{};
  /// Owns a reference that was given as a temporary.
  std::shared_ptr<const void> kept_reference{};
  std::optional<detail::tolerance> tolerance{};
};

}  // namespace tare::detail
