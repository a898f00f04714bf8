#pragma once

#include <string>
#include <string_view>
#include <vector>

// From a file's bytes to the fields of its lines. Errors are std::invalid_argument.

namespace suites {

using fields = std::vector<std::string>;

[[noreturn]] void refuse(const std::string& cause);

/// Refuses a file of more than 1 MiB.
std::string read_file(const std::string& path);

/// The lines, in any ending, of UTF-8 or of UTF-16 with a byte-order mark. They come in lower case
/// but for a spreadsheet's errors, such as #N/A, with × as x and a no-break space as a space.
std::vector<std::string> lines_of(std::string_view bytes);

/// The next # or // that may begin a comment, or npos.
std::size_t comment_mark(std::string_view line, std::size_t from = 0);

/// Cuts at each of `separators` outside double quotes, trims spaces and quotes from the fields, and
/// drops empty fields from the end. A run of spaces is one separator.
fields split(std::string_view line, std::string_view separators);

/// One kind a line, so that 16,384;512 is an error and not three sizes. A space if it has no other.
std::string separator_of(std::string_view line);

/// Cuts at the line's separator, or at the x's of a lone 8x8.
fields fields_of(std::string_view line);

bool looks_numeric(const std::string& field);

/// Empty, or only a rule or separators.
bool is_blank(std::string_view line);

/// Short and printable, for a message.
std::string excerpt(std::string_view text);

}  // namespace suites
