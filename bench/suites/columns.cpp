#include "columns.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "text.hpp"

namespace suites {
namespace {

constexpr std::size_t npos = std::string::npos;

bool among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool is_size(role r) { return r <= role::batch; }

bool any_numeric(const fields& cells) {
  return std::any_of(cells.begin(), cells.end(), looks_numeric);
}

/// The place of the cell that holds the character `at`.
std::size_t column_at(const std::string& line, std::size_t at, const std::string& separator) {
  return split(line.substr(0, at + 1), separator).size() - 1;
}

/// Whether `mark` is plainly part of a label that has a size after it.
bool is_in_label(const header& columns, const std::string& line, std::size_t mark) {
  const std::string before = line.substr(0, mark);
  if (columns.roles.empty() || is_blank(before)) return false;
  std::string separator = separator_of(before);
  if (separator == " ") separator = columns.separator;
  const std::vector<role>& roles = columns.roles;
  const fields cells = split(line, separator);
  const std::size_t column = column_at(line, mark, separator);
  std::size_t next = column;
  while (next < roles.size() && roles[next] == role::label) ++next;
  if (next == column || next >= std::min(roles.size(), cells.size())) return false;
  const bool quoted = std::count(before.begin(), before.end(), '"') % 2 == 1;
  const auto first_size = std::find_if(roles.begin(), roles.end(), is_size) - roles.begin();
  if (quoted || next == static_cast<std::size_t>(first_size)) return true;
  // The line is a shape without the rest, so "attn #1,32" must be told from "up #was 3,4".
  if (separator == " " && before.back() == ' ') return false;
  const fields tail = split(split(line.substr(mark), separator).front(), " ");
  const fields size = split(cells[next].substr(0, comment_mark(cells[next])), " ");
  const bool tag = line[mark] == '#' ? looks_numeric(tail.front().substr(1)) : before.back() == ':';
  return tag && !any_numeric(tail) && size.size() == 1 && looks_numeric(size.front());
}

/// The runs of letters and the runs of digits.
fields words_of(const std::string& line) {
  const auto kind = [](unsigned char c) { return std::isdigit(c) ? 1 : std::isalpha(c) ? 2 : 0; };
  fields words;
  int last = 0;
  for (const char c : line) {
    const int next = kind(static_cast<unsigned char>(c));
    if (next != 0 && next != last) words.emplace_back();
    if (next != 0) words.back() += c;
    last = next;
  }
  return words;
}

/// Whether `title` is nothing but sizes with their names, as in "m=64, n=64, k=32".
bool spells_shape(family of, const std::string& title) {
  const fields words = words_of(title);
  if (title.find('=') == npos || words.size() < (of == family::gemm ? 6 : 4)) return false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i % 2 == 0 ? !is_size(role_of(of, words[i])) : !looks_numeric(words[i])) return false;
  }
  return true;
}

/// Whether `words` begin by naming all the row's `sizes` out of their order, as in "k n m dtype".
bool reorders(family of, const fields& words, std::size_t sizes) {
  const bool gemm = of == family::gemm;
  std::vector<role> named;
  for (std::size_t i = 0; i < words.size() && named.size() < sizes; ++i) {
    if (words[i] == "x" && gemm) continue;  // m x n x k
    if (words[i] == "size" && i > 0 && words[i - 1] == "batch") continue;
    if (i + 1 < words.size() && looks_numeric(words[i + 1])) return false;  // batch 8
    const role r = role_of(of, words[i]);
    named.push_back(r == role::whole && !gemm ? role::first : r);
  }
  std::vector<role> plain{role::first, role::second, role::third, role::batch};
  plain.resize(sizes);
  // An FFT's sides may be listed from the slowest, as in "z y x", so only a batch is out of place.
  if (!gemm) plain.back() = role::batch;
  return (!gemm || named != plain) &&
         std::is_permutation(named.begin(), named.end(), plain.begin(), plain.end());
}

/// Whether the `name` above a field, such as idx or num_batches, denies that it is a size.
bool denies_size(const std::string& name, bool batch_is_misread) {
  const bool batch = (name.find("batch") != npos && name.find("batched") == npos) ||
                     among(name, {"howmany", "transforms", "count", "cnt", "bs"});
  if (batch) return batch_is_misread;
  return (!name.empty() && name.back() == '#') ||
         among(name,
               {"id", "idx", "index", "no.", "reps", "repeats", "iters", "iterations", "runs"});
}

/// Whether `title` names columns that `row` would be misread without.
bool names_other_columns(family of, const std::string& title, const std::string& row) {
  const std::size_t sizes = fields_of(row).size();
  if (sizes < 2 || sizes > 4 || row.find_first_of(of == family::fft ? ":x" : ":") != npos)
    return false;
  for (const std::string& part : split(title, ":(")) {
    if (reorders(of, words_of(part), sizes)) return true;
  }
  const fields names = fields_of(title);
  if (names.size() != sizes || any_numeric(names)) return false;
  fields sides = words_of(title);
  const auto no_side = [of](const std::string& word) { return role_of(of, word) > role::third; };
  sides.erase(std::remove_if(sides.begin(), sides.end(), no_side), sides.end());
  // Words between spaces, or after ", " where the row has none, are prose unless they name sides.
  const bool prose =
      separator_of(title) == " " || (title.find(", ") != npos && row.find(", ") == npos);
  if (prose && sides.size() + 1 != sizes) return false;
  for (std::size_t i = 0; i < sizes; ++i) {
    // Among three sizes of a GEMM, a batch is what a layer calls its m or n.
    if (denies_size(names[i], of == family::fft || (sizes == 4 && i != 3))) return true;
  }
  return reorders(of, sides, sizes);  // dim_k,dim_n,dim_m
}

std::string known_columns(family of) {
  return std::string(of == family::gemm ? "m, n, k" : "nx, ny, nz") +
         ", size, batch, name and notes";
}

}  // namespace

role role_of(family of, std::string name) {
  const auto padding = [](char c) { return c == ' ' || c == '_' || c == '#'; };
  name.erase(std::remove_if(name.begin(), name.end(), padding), name.end());
  const bool gemm = of == family::gemm;
  if (gemm ? name == "m" : among(name, {"n", "nx", "x", "length"})) return role::first;
  if (gemm ? name == "n" : among(name, {"ny", "y"})) return role::second;
  if (gemm ? name == "k" : among(name, {"nz", "z"})) return role::third;
  if (among(name, {"size", "shape"})) return role::whole;
  if (among(name, {"batch", "batches", "batchsize", "batchcount", "b"})) return role::batch;
  const bool label = among(name, {"", "id", "index", "name", "label", "layer", "model", "note",
                                  "notes", "comment", "comments", "remarks", "description"});
  return label ? role::label : role::unknown;
}

header header_of(family of, const std::string& line) {
  const auto roles_of = [of](const fields& names) {
    std::vector<role> roles;
    for (const std::string& name : names) roles.push_back(role_of(of, name));
    return roles;
  };
  const auto all_known = [](const std::vector<role>& roles) {
    return std::find(roles.begin(), roles.end(), role::unknown) == roles.end();
  };
  const fields names = fields_of(line);
  std::vector<role> roles = roles_of(names);
  const std::string separator = separator_of(line);
  if (separator == " " && (!all_known(roles) || of == family::gemm)) {
    const std::vector<role> crossed = roles_of(split(line, "x"));  // m x n x k
    if (crossed.size() > 1 && all_known(crossed)) roles = crossed;
    if (!all_known(roles)) return {};
  }
  if (std::none_of(roles.begin(), roles.end(), is_size)) return {};
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == role::unknown) {
      refuse("the column " + excerpt(names[i]) + " is not one of " + known_columns(of));
    }
    if (roles[i] != role::label && std::count(roles.begin(), roles.end(), roles[i]) > 1) {
      refuse("the header names a column twice");
    }
  }
  // A lone name, such as n or size, says nothing about the order.
  return roles.size() > 1 ? header{roles, separator} : header{};
}

bool numbers_its_rows(family of, const std::vector<std::string>& lines, std::size_t at) {
  const std::string& line = lines[at];
  const std::size_t mark = comment_mark(line);
  const std::string separator = separator_of(line);
  if (mark == npos || separator == " ") return false;
  const fields names = split(line, separator);
  const std::size_t column = column_at(line, mark, separator);
  if (names[column].find('#') != names[column].size() - 1 || any_numeric(names)) return false;
  const auto width = [&](const std::string& text) { return split(text + '.', separator).size(); };
  const bool may_end_empty = role_of(of, names.back()) >= role::batch;
  bool begun = false;
  long least = 0;
  long most = 1;
  // A few lines are enough to find the first row, and keep a file of comments quick to read.
  for (std::size_t i = at + 1; i < lines.size() && (begun || i < at + 20); ++i) {
    const std::string row = without_comment({}, lines[i]);
    if (lines[i] == line) {  // files that were joined
      least = 0;
      continue;
    }
    if (is_blank(row)) {
      if (begun && row != lines[i]) ++most;  // perhaps a row that was commented out
      continue;
    }
    const fields cells = split(row, separator);
    const bool cut_in_label = row != lines[i] && width(row) > column + 1 &&
                              width(row) <= names.size() &&
                              role_of(of, names[width(row) - 1]) == role::label;
    const bool fits = cells.size() == names.size() || cut_in_label ||
                      (may_end_empty && row == lines[i] && width(row) == width(line));
    if ((!begun && !fits) || column >= cells.size() || !looks_numeric(cells[column])) return false;
    const long number = std::strtol(cells[column].c_str(), nullptr, 10);
    if (number < least || number > most) return false;
    least = most = number + 1;
    begun = true;
  }
  return begun;
}

std::string without_comment(const header& columns, const std::string& line) {
  std::size_t mark = comment_mark(line);
  for (int seen = 1; mark != npos && is_in_label(columns, line, mark); ++seen) {
    if (seen > 100) refuse("there are more than 100 of # and // in the labels");
    mark = comment_mark(line, mark + (line[mark] == '/' ? 2 : 1));
  }
  return line.substr(0, mark);
}

void check_title(family of, const std::string& title, const std::string& row) {
  if (spells_shape(of, title)) {
    refuse(excerpt(title) + " looks like a shape; write only its sizes, or put # before a title");
  }
  if (names_other_columns(of, title, row)) {
    refuse(excerpt(title) + " looks like a header, but has names other than " + known_columns(of) +
           "; use those, or put # before a title");
  }
}

}  // namespace suites
