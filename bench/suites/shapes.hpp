#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "text.hpp"

// Users' own shapes. Errors are std::invalid_argument.

namespace suites {

/// The most elements in a problem, so that no count of bytes overflows.
inline constexpr std::int64_t most_elements = std::int64_t{1} << 56U;

/// The most shapes, or different calls, in a file. Each can become 48 rows, which are all in
/// memory.
inline constexpr std::size_t most_shapes = 50000;

enum class family { gemm, fft, linear };

struct shape {
  /// m, n and k; an FFT's one to three sides; or tokens, outputs and inputs.
  std::vector<std::int64_t> sizes;
  std::int64_t batch = 1;
  std::string name{};
  /// What its rows' names must have, such as "bf16" for "type". Its file chose these.
  std::map<std::string, std::string> keys{};
};

/// Is told of a `cell` that may not be read as its writer meant it.
using notifier = std::function<void(const char* what, const std::string& cell)>;

/// Without a `batch`, that may follow the sizes: as a GEMM's fourth, or as in an FFT's 512x512:16.
shape shape_of(family of, fields sizes, std::optional<std::string> batch, const notifier& note);

/// A flag's value: shapes such as 512x512, between commas. Errors begin with `source`.
std::vector<shape> shapes_of_flag(family of, const std::string& value, const std::string& source);

}  // namespace suites
