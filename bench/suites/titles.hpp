#pragma once

#include "columns.hpp"

// What titles and comments say of the columns. A check refuses a file that would be misread.

namespace suites {

/// The sizes' names where they stand together in `line`, as in "Each line is [M, K, N]" or
/// "BMNK = [". Empty if it has none, or only repeats the flag's order.
header other_order_in(family of, const std::string& line, const std::string& row);

/// For a comment or a Python name that comes after the first row.
void check_order(family of, const header& columns, const std::string& label);

/// These three are for a `row` without a header, and a line above it.
void check_title(family of, const std::string& title, const std::string& row);
void check_thousands(family of, const std::string& title, const std::string& row);
bool may_name_columns(family of, const std::string& line, const std::string& row);

}  // namespace suites
