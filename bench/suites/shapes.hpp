#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Users' own shapes. Errors are std::invalid_argument, and begin with `source` and the line.

namespace suites {

/// The most elements in a problem, so that no count of bytes overflows.
inline constexpr std::int64_t most_elements = std::int64_t{1} << 56U;

enum class family { gemm, fft, linear };

struct shape {
  /// m, n and k; an FFT's one to three sides; or tokens, outputs and inputs.
  std::vector<std::int64_t> sizes;
  std::int64_t batch = 1;
  std::string name{};
};

/// A flag's value: shapes such as 512x512, between commas.
std::vector<shape> shapes_of_flag(family of, const std::string& value, const std::string& source);

struct shape_file {
  /// Each once.
  std::vector<shape> shapes;
  /// How the file was read, for its user.
  std::string reading;
};

/// `text` comes from `plain_text`.
shape_file shapes_of_file(family of, const std::string& text, const std::string& source);

}  // namespace suites
