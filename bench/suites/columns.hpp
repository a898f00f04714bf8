#pragma once

#include <string>
#include <vector>

#include "shapes.hpp"

// What the words of a shape file mean: its header, its titles and its comments. Lines come from
// `lines_of`, and errors are std::invalid_argument.

namespace suites {

/// What a column holds. The first three are places in `shape::sizes`.
enum class role { first, second, third, whole, batch, label, unknown };

struct header {
  /// None for a title, and for a header whose names say nothing.
  std::vector<role> roles;
  std::string separator;
};

role role_of(family of, std::string name);

header header_of(family of, const std::string& line);

/// Whether the # in line `at` names a column, as in "#,m,n,k": the first row has as many fields,
/// and that column counts up from 0 or 1.
bool numbers_its_rows(family of, const std::vector<std::string>& lines, std::size_t at);

/// `line` up to its comment. A # or // that is plainly in a label, before a size, begins none.
std::string without_comment(const header& columns, const std::string& line);

/// Refuses a would-be title that is a shape, or a header that `row` would be misread without.
void check_title(family of, const std::string& title, const std::string& row);

}  // namespace suites
