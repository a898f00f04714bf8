#include "lines.hpp"

#include <algorithm>
#include <regex>

namespace suites {
namespace {

bool has_digit(const std::string& text) { return text.find_first_of("0123456789") != npos; }

/// The length of the "shapes =" that begins a line of Python; 0 for any other line.
std::size_t assignment_in(const std::string& line) {
  const std::size_t sign = line.find('=');
  const std::size_t bracket = line.find_first_of("([");
  if (bracket == npos || bracket < sign) return 0;
  const fields names = fields_of(line.substr(0, sign));
  return std::any_of(names.begin(), names.end(), looks_numeric) ? 0 : sign + 1;
}

}  // namespace

std::optional<numbered_line> line_reader::next() {
  for (; !rest_.empty() && rest_.front() == '\n'; ++number_) rest_.remove_prefix(1);
  if (rest_.empty()) return {};
  const bool is_comment = rest_.front() == '#' || rest_.substr(0, 2) == "//";
  std::size_t end = 0;
  for (bool begins_cell = true; end < rest_.size() && rest_[end] != '\n'; ++end) {
    if (begins_cell && !is_comment) end = end_of_quote(rest_, end);
    if (rest_[end] != ' ') begins_cell = std::string_view("\t;,|").find(rest_[end]) != npos;
  }
  numbered_line line{std::string(rest_.substr(0, end)), number_};
  rest_.remove_prefix(end);
  number_ += static_cast<std::size_t>(std::count(line.text.begin(), line.text.end(), '\n'));
  line.is_joined = number_ > line.number;
  std::replace(line.text.begin(), line.text.end(), '\n', ' ');
  return line;
}

fields rows_in(const std::string& line) {
  // Lists are rows too, where they are in another list.
  static const std::regex inner(R"(\[([\d, ]{1,80})\](?= ?[,\]]))");
  std::string values = line.substr(assignment_in(line));
  // The last of several may lack its comma, and then only its indentation shows that.
  if (values.size() == line.size() && (line[0] == ' ' || line[0] == '\t')) values += ',';
  if (values.find('[') != npos) values = std::regex_replace(values, inner, "($1)");
  fields rows(1);
  bool inside = false;
  for (const char c : values) {
    if (c == '(' || c == ')')
      rows.resize(rows.size() + ((inside = c == '(') ? 0 : 1));
    else if (inside)
      rows.back() += c;
    else if (std::string_view("[] \t;,|\"'`-=:").find(c) == npos)
      return {line};
  }
  if (inside && !fields_of(rows.back()).empty()) return {line};
  rows.erase(
      std::remove_if(rows.begin(), rows.end(), [](auto& row) { return fields_of(row).empty(); }),
      rows.end());
  return rows;
}

int brackets_opened(const std::string& line) {
  int opened = 0;
  for (const char c : line) opened += (c == '(' || c == '[') - (c == ')' || c == ']');
  return opened;
}

std::string label_of(const std::string& line, const std::string& content) {
  return content.substr(0, assignment_in(content)) + line.substr(content.size());
}

bool is_data(const std::string& row) {
  const fields cells = fields_of(row);
  if (cells.empty()) return false;
  const auto numbers = std::count_if(cells.begin(), cells.end(), looks_numeric);
  if (cells.size() == 1 && (cells[0][0] == '#' || among(word_of(cells[0]), "nan inf null n/a")))
    return true;
  if (separator_of(row) == " " && !looks_numeric(cells[0]))
    return cells.size() <= 4 ? numbers > 1
                             : std::all_of(cells.end() - 3, cells.end(), looks_numeric);
  return 2 * static_cast<std::size_t>(numbers) >= cells.size() ||
         (separator_of(row) != " " && numbers > 1);
}

bool is_row_under(family of, const header& columns, const std::string& line) {
  if (columns.roles.empty()) return false;
  if (has_digit(line)) return true;
  return columns.separator != " " &&
         split(line, columns.separator).size() == columns.roles.size() &&
         columns_of(of, line).count(role::first, role::whole) <
             columns.count(role::first, role::whole);
}

bool is_commented_row(const header& columns, const std::string& line) {
  const std::string text = without_mark(line);
  return is_data(text) || (has_digit(text) && columns.separator != " " &&
                           split(text, columns.separator).size() == columns.roles.size());
}

}  // namespace suites
