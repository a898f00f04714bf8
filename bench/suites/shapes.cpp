#include "shapes.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include "columns.hpp"
#include "text.hpp"

namespace suites {
namespace {

constexpr std::size_t most_shapes = 1000;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::int64_t size_of(family of, const std::string& field) {
  if (field.empty()) refuse("a size is missing");
  if (field.front() == '-' && looks_numeric(field)) refuse(excerpt(field) + " is negative");
  std::string digits = field.substr(field.front() == '+' ? 1 : 0);
  // Spreadsheets write 512.0 and 512.00, but 512.000 is half a million in much of the world.
  const std::size_t point = digits.find('.');
  if (point != std::string::npos && digits.size() - point != 4 &&
      digits.find_first_not_of('0', point + 1) == std::string::npos) {
    digits.erase(point);
  }
  if (digits.empty() || !std::all_of(digits.begin(), digits.end(), is_digit)) {
    refuse(excerpt(field) + " is not a whole number in plain digits");
  }
  if (digits.size() > 1 && digits.front() == '0') {
    refuse(excerpt(field) + " begins with 0; write sizes without thousands separators or padding");
  }
  if (digits == "0") refuse("a size is 0, and must be 1 or more");
  const std::int64_t limit = of == family::gemm ? INT32_MAX : std::int64_t{1} << 40U;
  if (digits.size() > 18 || std::stoll(digits) > limit) {
    refuse(excerpt(field) + " is past the limit of " + std::to_string(limit));
  }
  return std::stoll(digits);
}

/// Without a `batch`, an FFT's last side may carry one, as in 512x512:16.
shape shape_of(family of, fields sizes, std::optional<std::string> batch = {}) {
  if (!batch && of == family::gemm && sizes.size() == 4) {
    batch = sizes.back();
    sizes.pop_back();
  } else if (!batch && of == family::fft && !sizes.empty()) {
    const std::size_t colon = sizes.back().find(':');
    if (colon != std::string::npos) {
      const fields rest = split(sizes.back().substr(colon + 1), "");
      batch = rest.empty() ? "" : rest.front();
      sizes.back().erase(colon);
    }
  }
  shape read;
  for (const std::string& field : sizes) read.sizes.push_back(size_of(of, field));
  if (batch) read.batch = size_of(of, *batch);

  const std::string found = "there are " + std::to_string(sizes.size()) + " sizes, where ";
  if (of == family::gemm) {
    if (sizes.size() == 1) read.sizes.resize(3, std::int64_t{read.sizes.front()});
    if (read.sizes.size() != 3) refuse(found + "a GEMM takes n, or m, n, k and perhaps a batch");
  } else {
    if (sizes.empty() || sizes.size() > 3) refuse(found + "an FFT takes 1 to 3");
    read.sizes.erase(std::remove(read.sizes.begin(), read.sizes.end(), 1), read.sizes.end());
    if (read.sizes.empty()) refuse("an FFT needs a side of 2 or more");
  }
  std::int64_t room = (std::int64_t{1} << 56U) / read.batch;  // so that no count of bytes overflows
  for (const std::int64_t size : read.sizes) room /= size;
  if (room == 0) refuse("the product of the sizes overflows the limit of 2^56");
  return read;
}

/// What a header of one column names; unknown for any other line.
role lone_role(family of, const std::string& line) {
  const fields names = split(line, "\t;,|");
  return names.size() == 1 ? role_of(of, names.front()) : role::unknown;
}

/// Refuses 16,384 or 16 384 under the name of one side. 512,512 is taken for a square.
void check_thousands(family of, const std::string& heading, const std::string& line) {
  if (of != family::fft || lone_role(of, heading) > role::third) return;
  if (line.find_first_of("x\t;|") != std::string::npos) return;
  const fields groups = fields_of(line.substr(0, line.find(':')));
  if (groups.empty() || groups.front().size() > 3 || groups.front() == groups.back()) return;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!looks_numeric(groups[i]) || (i > 0 && groups[i].size() != 3)) return;
  }
  refuse(excerpt(line) + " may be one size or several; leave out thousands separators, and put " +
         "x between sides");
}

shape shape_under(const std::vector<role>& roles, family of, const std::string& line) {
  fields row = fields_of(line);
  if (roles.empty()) return shape_of(of, row);
  if (std::count(roles.begin(), roles.end(), role::whole) > 0 && split(line, "\t;,|").size() == 1) {
    row = split(split(line, "\t;,|").front(), " ");  // the x's are inside the size
  }
  if (row.size() > roles.size()) refuse("there are more fields than the header has columns");
  for (const std::string& field : row) {
    if (field == "total" || field == "totals" || field == "sum")
      refuse("a row of totals is no shape");
  }
  row.resize(roles.size());
  std::array<std::optional<std::string>, 7> cells;
  for (std::size_t i = 0; i < row.size(); ++i)
    cells.at(static_cast<std::size_t>(roles[i])) = row[i];
  fields sizes;
  for (std::size_t i = 0; i < 3; ++i) {
    if (cells.at(i)) sizes.push_back(*cells.at(i));
  }
  while (of == family::fft && sizes.size() > 1 && sizes.back().empty()) sizes.pop_back();
  if (const auto& whole = cells[static_cast<std::size_t>(role::whole)]) {
    if (!sizes.empty()) refuse("the header has both a whole size and single sides");
    sizes = split(*whole, "x");
  }
  std::optional<std::string> batch = cells[static_cast<std::size_t>(role::batch)];
  if (batch && batch->empty()) batch.reset();
  return shape_of(of, sizes, batch);
}

/// Errs towards data: a mistyped first shape must be refused, not passed over as a title.
bool is_data(const std::string& line) {
  const fields row = fields_of(line);
  const auto numbers = std::count_if(row.begin(), row.end(), looks_numeric);
  const bool table = split(line, "\t;,|").size() > 1;
  if (!table && !looks_numeric(row.front())) return numbers > 1 && row.size() <= 4;
  return 2 * static_cast<std::size_t>(numbers) >= row.size() || (table && numbers > 1);
}

/// Whether `line` is what a program writes for a missing value, below a lone n: no title there.
bool is_missing_size(family of, const std::string& heading, const std::string& line) {
  const fields words = split(line, "\t;,| ");
  if (lone_role(of, heading) > role::whole || words.size() != 1) return false;
  const std::string& word = words.front();
  return word == "nan" || word == "inf" || word == "null" || word == "n/a" || word.front() == '#';
}

template <class Read>
auto at(const std::string& place, const Read& read) {
  try {
    return read();
  } catch (const std::invalid_argument& cause) {
    refuse(place + ": " + cause.what() + ".");
  }
}

}  // namespace

std::vector<shape> shapes_of_flag(family of, std::string_view value, const std::string& source) {
  return at(source, [&] {
    const std::vector<std::string> lines = lines_of(value);
    if (lines.size() > 1) refuse("shapes go between commas, on one line");
    std::vector<shape> shapes;
    for (const std::string& item : split(lines[0].substr(0, comment_mark(lines[0])), ",")) {
      if (item.empty() || item.back() == 'x') refuse("a size is missing");
      shapes.push_back(shape_of(of, split(item, "x")));
    }
    if (shapes.empty()) refuse("there is no shape");
    if (shapes.size() > most_shapes) refuse("there are more than 1000 shapes");
    return shapes;
  });
}

std::vector<shape> shapes_of_file(family of, std::string_view bytes, const std::string& source) {
  const std::vector<std::string> lines = lines_of(bytes);
  const auto place = [&](std::size_t i) { return source + ", line " + std::to_string(i + 1); };
  std::vector<shape> shapes;
  header columns;
  std::vector<std::pair<std::size_t, std::string>> headings;  // the lines of words above the shapes
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool above = shapes.empty() && columns.roles.empty();
    if (!above && !headings.empty() && lines[i] == lines[headings.back().first]) continue;
    const bool numbered = above && numbers_its_rows(of, lines, i);
    const std::string line =
        numbered ? lines[i] : at(place(i), [&] { return without_comment(columns, lines[i]); });
    if (line.find('\0') != std::string::npos) {
      refuse(place(i) + ": this is not text; save it as CSV in UTF-8.");
    }
    if (is_blank(line)) continue;
    if (above && !is_data(line) &&
        (headings.empty() || !is_missing_size(of, headings.back().second, line))) {
      headings.emplace_back(i, line);
      // A title may hold a known word, so only the line above the first shape has to be sound.
      try {
        columns = header_of(of, line);
      } catch (const std::invalid_argument&) {
      }
      continue;
    }
    if (above && !headings.empty()) {
      at(place(headings.back().first), [&] { header_of(of, headings.back().second); });
      for (const auto& title : headings) {
        at(place(title.first), [&] { check_title(of, title.second, line); });
      }
    }
    if (!headings.empty() && line == headings.back().second) continue;  // files that were joined
    if (shapes.size() == most_shapes) refuse(place(i) + ": the limit is 1000 shapes.");
    shapes.push_back(at(place(i), [&] {
      if (!headings.empty()) check_thousands(of, headings.back().second, line);
      return shape_under(columns.roles, of, line);
    }));
  }
  if (shapes.empty() && !headings.empty()) {
    const auto& [i, line] = headings.back();
    refuse(place(i) + ": there is no shape in or after " + excerpt(line) + ".");
  }
  if (shapes.empty()) refuse(source + ": there is no shape in it.");
  return shapes;
}

}  // namespace suites
