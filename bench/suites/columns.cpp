#include "columns.hpp"

#include <algorithm>
#include <cctype>
#include <set>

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

/// The cells after the one that holds the character `at`.
fields cells_after(const std::string& line, std::size_t at, std::string_view separators) {
  fields cells = split(line, separators);
  const std::size_t passed = split(line.substr(0, at + 1), separators).size();
  cells.erase(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(passed));
  return cells;
}

/// Whether an unquoted `mark` is part of a label that has a size after it.
bool is_in_label(const header& columns, const std::string& line, std::size_t mark) {
  std::string separator = separator_of(line.substr(0, mark));
  if (separator == " " && !columns.roles.empty()) separator = columns.separator;
  const bool spaced = separator == " ";
  const std::vector<role>& roles = columns.roles;
  std::size_t column = split(line.substr(0, mark + 1), separator).size() - 1;
  if (column >= roles.size()) return false;
  if (spaced && column > 0 && roles[column] != role::label && line[mark - 1] == ' ') --column;
  const fields later = cells_after(line, mark, separator);
  if (roles[column] != role::label || later.empty() ||
      std::none_of(roles.begin() + static_cast<std::ptrdiff_t>(column), roles.end(), is_size)) {
    return false;
  }
  const bool apart = line[mark - 1] == ' ' && line[line.find_first_not_of("#/", mark)] == ' ';
  if (spaced) return !apart && any_numeric(later);
  if (apart && any_numeric(later)) {
    refuse(excerpt(line.substr(mark)) + " may be a comment or hold a size; quote the label");
  }
  return !apart;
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

/// As in "m=64, n=64, k=32", "n: 4096" and "up 64x64x32".
bool spells_shape(family of, const fields& words) {
  std::set<role> given;
  std::size_t crosses = 0;
  std::size_t others = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (looks_numeric(words[i])) continue;
    const bool valued = i + 1 < words.size() && looks_numeric(words[i + 1]);
    if (valued && words[i] == "x" && i > 0 && looks_numeric(words[i - 1])) {
      ++crosses;
    } else if (valued && is_size(role_of(of, words[i]))) {
      given.insert(role_of(of, words[i]));
    } else {
      ++others;
    }
  }
  const auto has = [&](role r) { return given.count(r) > 0; };
  if (has(role::first) && has(role::second) && (of == family::fft || has(role::third))) return true;
  if (others <= 1 && crosses >= (of == family::gemm ? 2 : 1)) return true;
  if (others > 0) return false;
  return has(role::whole) ||
         (of == family::fft ? has(role::first) : given == std::set{role::second});
}

/// Whether names in a row, as in "k n m dtype", ask for another reading than the plain one.
bool lists_other_columns(family of, const fields& words, std::size_t sizes) {
  const bool gemm = of == family::gemm;
  std::vector<role> plain{role::first, role::second, role::third};
  if (gemm) plain.push_back(role::batch);
  std::vector<role> run;
  for (std::size_t i = 0; i <= words.size(); ++i) {
    const std::string word = i < words.size() ? words[i] : "";
    const std::string next = i + 1 < words.size() ? words[i + 1] : "";
    if (word == "x" && (gemm || among(next, {"n", "ny", "nz"}))) continue;  // m x n x k
    if (word == "size" && i > 0 && words[i - 1] == "batch") continue;
    const role named = role_of(of, word);
    if (gemm && named == role::whole) continue;  // "shape: m n k"
    if (is_size(named) && !looks_numeric(next)) {
      if (!run.empty() && run.back() == role::whole && named == role::first) run.pop_back();
      run.push_back(named);
      continue;
    }
    const bool list = std::set(run.begin(), run.end()).size() >= (gemm ? 3 : 2);
    const bool in_order =
        run.size() <= plain.size() && std::equal(run.begin(), run.end(), plain.begin());
    if (list && (!in_order || sizes > run.size())) return true;
    run.clear();
  }
  return false;
}

/// Whether the `name` above a field, such as num_batches or dim_k, denies that it is in its
/// `place`.
bool denies_place(family of, const std::string& name, std::size_t place) {
  if (name == "#") return true;
  const bool batch_is_due = of == family::gemm && place == 3;
  for (const std::string& word : words_of(name)) {
    if (among(word, {"id", "idx", "index", "no", "nr", "reps", "repeats", "iters", "iterations",
                     "runs"})) {
      return true;
    }
    const bool batch = word.find("batch") != npos || among(word, {"howmany", "transforms"}) ||
                       among(name, {"count", "cnt", "bs"});
    if (batch && !batch_is_due) return true;
    const role named = role_of(of, word);
    if (of == family::gemm && named <= role::third && named != static_cast<role>(place))
      return true;
  }
  return false;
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
  if (among(name, {"size", "shape"}) || (!gemm && name == "fftsize")) return role::whole;
  if (among(name, {"batch", "batches", "batchsize", "batchcount", "b"}) ||
      (!gemm && name == "howmany")) {
    return role::batch;
  }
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

bool numbers_its_rows(family of, const std::string& line, const std::string& row) {
  const std::size_t mark = comment_mark(line);
  const std::string separator = separator_of(line);
  if (mark == npos || line[mark] != '#' || separator == " ") return false;
  if (line.find_first_not_of(" \"", mark + 1) != line.find(separator, mark)) return false;
  const fields later = cells_after(line, mark, separator);
  if (later.empty() || any_numeric(later)) return false;
  const bool named = std::any_of(later.begin(), later.end(),
                                 [of](const std::string& n) { return is_size(role_of(of, n)); });
  const bool fits = fields_of(row).size() >= fields_of(line).size();
  // A tab may merely indent a comment that names the columns.
  return separator == "\t" && mark == 0 ? named && fits : named || fits;
}

std::string without_comment(const header& columns, const std::string& line) {
  std::size_t mark = comment_mark(line);
  for (int seen = 0; mark != npos; mark = comment_mark(line, mark + (line[mark] == '/' ? 2 : 1))) {
    if (++seen > 100) refuse("there are more than 100 of # and // in the labels");
    const std::string before = line.substr(0, mark);
    const bool leading = before.find_first_not_of(" \t\"'") == npos;
    if (std::count(before.begin(), before.end(), '"') % 2 == 0) {
      if (leading || !is_in_label(columns, line, mark)) break;
      continue;
    }
    // A spreadsheet puts quotes around a comment too, if it holds a comma.
    const fields later = cells_after(line, mark, "\t;,| ");
    const bool labelled = !columns.roles.empty() && columns.roles.front() == role::label;
    if (leading ? !labelled || !any_numeric(later) : later.empty()) break;
  }
  return line.substr(0, mark);
}

void check_title(family of, const std::string& title, const std::string& row) {
  const fields words = words_of(title);
  if (spells_shape(of, words)) {
    refuse(excerpt(title) + " looks like a shape; write only its sizes, or put # before a title");
  }
  const std::size_t sizes = fields_of(row).size();
  if (sizes < 2 || row.find(':') != npos) return;  // then nothing can be taken for another column
  bool misread = lists_other_columns(of, words, sizes);
  // One name a field. Prose has spaces after its commas, and seldom just two words.
  const fields names = fields_of(title);
  const bool prose = separator_of(title) == " "
                         ? names.size() > 2
                         : title.find(", ") != npos && row.find(", ") == npos;
  if (names.size() == sizes && !prose && !any_numeric(names)) {
    for (std::size_t i = 0; i < sizes; ++i) misread = misread || denies_place(of, names[i], i);
  }
  if (misread) {
    refuse(excerpt(title) + " looks like a header, but has names other than " + known_columns(of) +
           "; use those, or put # before a title");
  }
}

}  // namespace suites
