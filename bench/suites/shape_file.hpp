#pragma once

#include "shapes.hpp"

namespace suites {

struct shape_file {
  /// Each once, in the file's order.
  std::vector<shape> shapes;
  /// How the file was read, for its user: the columns, and the lines that gave no shape.
  std::string reading;
};

/// `text` comes from `plain_text`. Errors are std::invalid_argument, and begin with `source` and
/// the line.
shape_file shapes_of_file(family of, const std::string& text, const std::string& source);

}  // namespace suites
