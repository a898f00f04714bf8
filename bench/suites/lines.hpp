#pragma once

#include <optional>

#include "columns.hpp"

// The lines of a shape file, and the rows that each holds.

namespace suites {

struct numbered_line {
  std::string text;
  std::size_t number;
  /// With the next, because a quoted cell has a line break. That becomes a space.
  bool is_joined = false;
};

class line_reader {
 public:
  explicit line_reader(std::string_view text) : rest_(text) {}

  /// The next line that isn't empty.
  std::optional<numbered_line> next();

 private:
  std::string_view rest_;
  std::size_t number_ = 1;
};

/// The insides of a line of Python tuples, or else the line; nothing for a blank line or a rule.
fields rows_in(const std::string& line);

/// Less those that it closes.
int brackets_opened(const std::string& line);

/// The name that a line's rows are assigned to, and its comment. `content` is the line without
/// that.
std::string label_of(const std::string& line, const std::string& content);

/// Errs towards data: a mistyped first shape must be refused, not passed over as a title.
bool is_data(const std::string& row);

/// Whether a line of words stands where a row would, just below `columns`.
bool is_row_under(family of, const header& columns, const std::string& line);

/// Whether a comment would be a row without its mark.
bool is_commented_row(const header& columns, const std::string& line);

}  // namespace suites
