#pragma once

#include "columns.hpp"

// What one cell of a shape file says. Errors are std::invalid_argument.

namespace suites {

/// 11008, or as a spreadsheet saves that: 11008.00 or 1.1008E+04.
std::int64_t size_of(family of, const std::string& cell, const notifier& note);

/// Adds to `read.keys` what a cell of a type, a layout or a transposition asks for.
void add_choice(shape& read, family of, role column, const std::string& cell, const notifier& note);

}  // namespace suites
