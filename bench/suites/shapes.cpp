#include "shapes.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "columns.hpp"

namespace suites {
namespace {

constexpr std::size_t most_shapes = 1000;

std::int64_t size_of(family of, const std::string& field) {
  if (field.empty()) refuse("a size is missing");
  if (field.front() == '-' && looks_numeric(field)) refuse(excerpt(field) + " is negative");
  std::string digits = field.substr(field.front() == '+' ? 1 : 0);
  // Spreadsheets write 512.0 and 512.00, but 512.000 is half a million in much of the world.
  const std::size_t point = digits.find('.');
  if (point != npos && digits.size() - point != 4 &&
      digits.find_first_not_of('0', point + 1) == npos) {
    digits.erase(point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != npos) {
    refuse(excerpt(field) + " is not a whole number in plain digits");
  }
  if (digits.size() > 1 && digits.front() == '0') {
    refuse(excerpt(field) + " begins with 0; write sizes without thousands separators or padding");
  }
  if (digits == "0") refuse("a size is 0, and must be 1 or more");
  const std::int64_t limit = of != family::fft ? INT32_MAX : std::int64_t{1} << 40U;
  if (digits.size() > 18 || std::stoll(digits) > limit) {
    refuse(excerpt(field) + " is past the limit of " + std::to_string(limit));
  }
  return std::stoll(digits);
}

/// Without a `batch`, an FFT's last side may carry one, as in 512x512:16.
shape shape_of(family of, fields sizes, std::optional<std::string> batch = {}) {
  if (!batch && of != family::fft && sizes.size() == 4) {
    batch = sizes.back();
    sizes.pop_back();
  } else if (!batch && of == family::fft && !sizes.empty()) {
    const std::size_t colon = sizes.back().find(':');
    if (colon != npos) {
      const fields rest = split(sizes.back().substr(colon + 1), "");
      batch = rest.empty() ? "" : rest.front();
      sizes.back().erase(colon);
    }
  }
  shape read;
  for (const std::string& field : sizes) read.sizes.push_back(size_of(of, field));
  if (batch) read.batch = size_of(of, *batch);

  const std::string found = "it has " + counted(sizes.size(), "size") + ", where ";
  if (of == family::gemm) {
    if (sizes.size() == 1) read.sizes.resize(3, std::int64_t{read.sizes.front()});
    if (read.sizes.size() != 3) refuse(found + "a GEMM takes n, or m, n, k and perhaps a batch");
  } else if (of == family::linear) {
    if (sizes.size() != 3) refuse(found + "a linear layer takes tokens, out and in");
  } else {
    if (sizes.empty() || sizes.size() > 3) refuse(found + "an FFT takes 1 to 3");
    read.sizes.erase(std::remove(read.sizes.begin(), read.sizes.end(), 1), read.sizes.end());
    if (read.sizes.empty()) refuse("an FFT needs a side of 2 or more");
  }
  std::int64_t room = most_elements / read.batch;
  for (const std::int64_t size : read.sizes) room /= size;
  if (room == 0) refuse("the product of the sizes overflows the limit of 2^56");
  return read;
}

shape shape_under(const header& columns, family of, const std::string& line) {
  fields row = fields_of(line);
  if (columns.roles.empty() && row.size() > 3 && word_of(row[0]).find_first_of("0123456789") != 0 &&
      !row[0].empty() && !looks_numeric(row[0]))
    refuse(excerpt(row[0]) + " is not a whole number; names need a header that has a name column");
  if (columns.roles.empty()) return shape_of(of, row);
  if (columns.separator != " " && split(line, columns.separator).size() > 2)
    row = split(line, columns.separator);  // a name may hold any other separator
  if (columns.count(role::whole, role::whole) > 0 && separator_of(line) == " ")
    row = split(split(line, "\t;,|").front(), " ");  // the x's are inside the size
  if (row.size() > columns.roles.size())
    refuse("there are more fields than the header has columns");
  if (among(word_of(row[0]), "total totals sum")) refuse("a row of totals is no shape");
  row.resize(columns.roles.size());
  std::map<role, std::string> cells;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!cells.emplace(columns.roles[i], row[i]).second && columns.roles[i] <= role::batch)
      refuse("the header names a column twice");
  }
  fields sizes;
  for (const auto& [is, cell] : cells) {
    if (is < role::whole) sizes.push_back(cell);
    if (is == role::whole && sizes.size() < 2) sizes = split(cell, "xX");
  }
  if (sizes.empty()) refuse("no column of the header holds a size");
  if (of != family::fft && sizes.size() == 2 && cells.count(role::whole) == 0)
    refuse(std::string("the header must name ") +
           (of == family::gemm ? "m, n and k" : "tokens, out and in") + ", and lacks one of them");
  while (of == family::fft && sizes.size() > 1 && sizes.back().empty()) sizes.pop_back();
  const std::string& batch = cells[role::batch];
  shape read = shape_of(of, sizes, batch.empty() ? std::nullopt : std::optional(batch));
  read.name = cells[role::name];
  return read;
}

/// Errs towards data: a mistyped first shape must be refused, not passed over as a title.
bool is_data(const std::string& line) {
  const fields row = fields_of(line);
  const auto numbers = std::count_if(row.begin(), row.end(), looks_numeric);
  if (row.size() == 1 && (row[0][0] == '#' || among(word_of(row[0]), "nan inf null n/a")))
    return true;
  if (separator_of(line) == " " && !looks_numeric(row[0]))
    return row.size() <= 4 ? numbers > 1 : std::all_of(row.end() - 3, row.end(), looks_numeric);
  return 2 * static_cast<std::size_t>(numbers) >= row.size() ||
         (separator_of(line) != " " && numbers > 1);
}

/// The insides of a line of Python tuples, or else the line; nothing for a blank line or a rule.
fields rows_in(const std::string& line) {
  // Lists are rows too, where they are in another list.
  static const std::regex inner(R"(\[([\d, ]{1,80})\](?= ?[,\]]))");
  const std::size_t assigned = line.find('=');
  fields rows(1);
  bool inside = false;
  for (const char c : (line.find('[') == npos ? line : std::regex_replace(line, inner, "($1)"))
                          .substr(assigned < line.find_first_of("([") ? assigned + 1 : 0)) {
    if (c == '(' || c == ')')
      rows.resize(rows.size() + ((inside = c == '(') ? 0 : 1));
    else if (inside)
      rows.back() += c;
    else if (std::string_view("[] \t;,|\"'`-=:").find(c) == npos)
      return {line};
  }
  if (inside && !rows.back().empty()) return {line};
  rows.erase(
      std::remove_if(rows.begin(), rows.end(), [](auto& row) { return fields_of(row).empty(); }),
      rows.end());
  return rows;
}

/// Refuses a `row` without a header that would be misread, by what the `title` above it says.
void check_title(family of, const std::string& title, const std::string& row) {
  static const std::regex spelled(R"(\W*([mnk]\w? ?= ?\d+\W*){2,4})", std::regex::icase);
  static const std::regex thousands(R"(\W*(\d{1,3})(?![, ]\1\b)([, ]\d{3})+(:\d+)?\W*)");
  if (title.size() > 200 || row.size() > 200) return;
  const header named = columns_of(of, title);
  if (std::regex_match(title, spelled))
    refuse(excerpt(title) + " looks like a shape; write only its sizes, or put # before a title");
  if (of == family::fft && named.roles == std::vector{role::first} &&
      std::regex_match(row, thousands))
    refuse(excerpt(row) +
           " may be one size or several; leave out thousands separators, and put x between sides");
  const bool is_table = named.separator != " " && named.names.size() == fields_of(row).size() &&
                        title.find(", ") == npos;
  if ((is_table && named.count(role::batch, role::note) > 0) ||
      (named.count(role::first, role::third) > 2 && named.roles[0] != role::first &&
       named.roles[0] != role::whole && named.roles[0] <= role::batch))
    refuse(excerpt(title) + " looks like a header, but doesn't name the sizes of this row" +
           (of == family::gemm &&
                    columns_of(family::linear, title).count(role::first, role::third) == 3
                ? "; for layers, use --linear_file"
                : ""));
}

/// The header of a file whose first row is `row`, if a line `above` it gives another order than the
/// flag's.
header spelled_above(family of, const fields& above, const std::string& row) {
  for (auto line = above.rbegin(); line != above.rend(); ++line) {
    header named = spelled_in(of, *line, row);
    if (!std::is_sorted(named.roles.begin(), named.roles.end()) ||
        named.count(role::name, role::unknown) > 0 || (of == family::fft && !named.roles.empty()))
      return named;
  }
  return {};
}

/// The sides in the order of their columns.
std::vector<role> order_of(std::vector<role> roles) {
  roles.erase(
      std::remove_if(roles.begin(), roles.end(), [](role each) { return each > role::third; }),
      roles.end());
  return roles.empty() ? std::vector{role::first, role::second, role::third} : roles;
}

/// A line that isn't read, though it has the header's number of columns.
bool is_commented_row(const header& columns, const std::string& line) {
  return !columns.roles.empty() && columns.separator != " " &&
         split(line, columns.separator).size() == columns.roles.size() && is_data(line);
}

void add_once(std::vector<shape>& shapes, const shape& read) {
  for (shape& each : shapes) {
    if (each.sizes != read.sizes || each.batch != read.batch) continue;
    const bool is_new = (", " + each.name + ',').find(", " + read.name + ',') == npos;
    if (is_new && !read.name.empty() && each.name.size() < 80)
      each.name += (each.name.empty() ? "" : ", ") + read.name;
    return;
  }
  if (shapes.size() == most_shapes) refuse("the limit is 1000 shapes");
  shapes.push_back(read);
}

}  // namespace

std::vector<shape> shapes_of_flag(family of, const std::string& value,
                                  const std::string& source) try {
  const std::string text = plain_text(value);
  if (text.find('\n') != npos) refuse("shapes go between commas, on one line");
  const fields items = split(without_comment({}, text), ",");
  if (of == family::linear && text.find_first_of("xX") == npos) return {shape_of(of, items)};
  if (items.empty()) refuse("there is no shape");
  if (items.size() > most_shapes) refuse("there are more than 1000 shapes");
  std::vector<shape> shapes;
  for (const std::string& item : items) {
    if (item.empty() || item.back() == 'x' || item.back() == 'X') refuse("a size is missing");
    shapes.push_back(shape_of(of, split(item, "xX")));
  }
  return shapes;
} catch (const std::invalid_argument& cause) {
  refuse(source + ": " + cause.what() + ".");
}

shape_file shapes_of_file(family of, const std::string& text, const std::string& source) {
  std::vector<shape> shapes;
  header columns;
  fields above;  // the lines before the first shape, the nearest last
  std::string title;
  std::size_t rows = 0;
  std::size_t commented = 0;
  std::size_t number = 1;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); ++number) try {
      if (line.find('\0') != npos) refuse("this is not text; save it as CSV in UTF-8");
      if (rows == 0) {
        const fields first = rows_in(without_comment({}, line));
        const bool data = !first.empty() && is_data(first[0]);
        // A row that is mostly words is known by the header just above it.
        for (std::size_t i = above.size(); !first.empty() && columns.roles.empty() && i > 0; --i) {
          columns = header_in(of, above[i - 1], first[0]);
          if (columns.roles.empty() && !looks_numeric(fields_of(first[0]).back()))
            columns = header_in(of, above[i - 1], line);  // its # may be in a name
          if (!data) break;
        }
        if (data && (columns.roles.empty() ||
                     (of != family::fft && columns.count(role::first, role::whole) == 2))) {
          if (header spelled = spelled_above(of, above, first[0]); !spelled.roles.empty())
            columns = spelled;
        }
        if (!data && (columns.roles.empty() || line.find_first_of("0123456789") == npos)) {
          if (!first.empty()) title = line;
          if (!rows_in(line).empty()) above.push_back(line);
          columns = {};
          continue;
        }
      }
      if (line == title || (!above.empty() && line == above.back()))
        continue;  // files that were joined
      const fields found = rows_in(without_comment(columns, line));
      if (found.empty() && of != family::fft) {
        const header again = spelled_in(of, line, "");
        if (!again.roles.empty() && order_of(again.roles) != order_of(columns.roles))
          refuse("this gives the sizes another order, and a file can have only one");
      }
      if (found.empty() && is_commented_row(columns, line)) ++commented;
      for (const std::string& row : found) {
        if (columns.roles.empty()) check_title(of, title, row);
        add_once(shapes, shape_under(columns, of, row));
        ++rows;
      }
    } catch (const std::invalid_argument& cause) {
      refuse(source + ", line " + std::to_string(number) + ": " + cause.what() + ".");
    }
  if (rows == 0) refuse(source + ": there is no shape in it.");
  std::string reading =
      source + ": " + counted(shapes.size(), "shape") +
      (rows > shapes.size() ? ", and " + counted(rows - shapes.size(), "repeat") : "") + ". " +
      describe(of, columns);
  if (commented > 0) reading += " Taken as comments: " + counted(commented, "row") + '.';
  for (const std::string& line : above) {
    if (is_commented_row(columns, line)) reading += " Taken as a comment: " + excerpt(line) + '.';
  }
  const auto on_batches = std::find_if(above.rbegin(), above.rend(),
                                       [](auto& line) { return line.find("batch") != npos; });
  if (of == family::fft && on_batches != above.rend() &&
      text.find(':', text.find(*on_batches) + on_batches->size()) == npos)
    title = *on_batches;
  if (columns.roles.empty() && !title.empty() &&
      columns_of(of, title).count(role::name, role::unknown) > 0)
    reading += " Warning: " + excerpt(title) + " doesn't name the sizes, so check that order.";
  return {shapes, reading};
}

}  // namespace suites
