#pragma once

#include "shapes.hpp"
#include "text.hpp"

// Which line of a shape file is its header, and what that says of the columns.

namespace suites {

/// What a column holds. The first three are places in `shape::sizes`, and a choice is a type, a
/// layout, or an FFT's kind or placement.
enum class role {
  first,
  second,
  third,
  whole,
  batch,
  choice,
  transpose_a,
  transpose_b,
  name,
  note,
  unknown
};

struct header {
  fields names;
  std::vector<role> roles;
  std::string separator;

  /// How many columns have a role from `from` to `to`.
  [[nodiscard]] std::size_t count(role from, role to) const;
};

/// `word` comes from `word_of`.
role role_of(family of, const std::string& word);

/// `text` as a header, whether it is one or not.
header columns_of(family of, const std::string& text);

/// The header that `line` gives to the first `row`; an empty one if it is a title or a comment.
header header_in(family of, const std::string& line, const std::string& row);

std::string without_comment(const header& columns, const std::string& line);

/// A line without the # or // that begins it.
std::string without_mark(const std::string& line);

/// Such as "m, n and k", for a message.
std::string wanted_columns(family of);

/// Which columns are used, and which are not.
std::string describe(family of, const header& columns);

}  // namespace suites
