#include "columns.hpp"

#include <algorithm>
#include <array>
#include <regex>

namespace suites {
namespace {

/// The names of each family's sides. The first of each is the one that messages use.
const fields& side_names(family of) {
  static const std::array<fields, 3> names{
      {{"m dimm", "n dimn", "k dimk"},
       {"nx x n length len nfft fftlen fftlength points npoints numpoints", "ny y", "nz z"},
       {"tokens m", "out n outfeatures", "in k infeatures"}}};
  return names.at(static_cast<std::size_t>(of));
}

/// The next # or // that may begin a comment. A spreadsheet's error must not make its row vanish.
std::size_t comment_mark(const std::string& line, std::size_t from = 0) {
  for (std::size_t i = from; (i = line.find_first_of("#/", i)) != npos; ++i) {
    const bool is_error = among(line.substr(i, 4), "#N/A #REF #DIV #VAL #NAM #NUM #NUL");
    if (line[i] == '/' ? line[i + 1] == '/' : !is_error) return i;
  }
  return npos;
}

/// Whether `row` has a field for each name, and a number for each side.
bool matches(const header& columns, const std::string& row) {
  const fields cells = split(row + '.', columns.separator);  // keeps an empty last field
  if (cells.size() != columns.roles.size() && fields_of(row).size() != columns.roles.size())
    return false;
  for (std::size_t i = 0; i < columns.roles.size(); ++i) {
    if (columns.roles[i] <= role::whole && !looks_numeric(cells.at(std::min(i, cells.size() - 1))))
      return false;
  }
  return columns.separator == separator_of(row);
}

bool is_header(family of, const std::string& text, bool commented, const std::string& row) {
  const header columns = columns_of(of, text);
  const std::vector<role>& roles = columns.roles;
  const std::size_t sides = columns.count(role::first, role::whole);
  if (sides == 0 || roles.size() < 2) return false;
  if (columns.count(role::choice, role::unknown) == 0 && commented) {
    // One that only repeats the flag's order must not forbid the flag's other forms.
    return of == family::fft ? sides < roles.size()
                             : sides < 3 || !std::is_sorted(roles.begin(), roles.end());
  }
  if (!commented && columns.count(role::unknown, role::unknown) == 0) return true;
  if (!commented && sides > 1 && columns.separator != " ") return true;
  // What is left may be prose, such as "Large n sweep" or "FFT size, single precision".
  if (sides < 3 && (columns.separator == " " ? of != family::fft || roles[0] == role::unknown
                                             : text.find(", ") != npos && row.find(", ") == npos))
    return false;
  const bool may_be_square =
      roles[0] != role::unknown || columns.count(role::whole, role::whole) > 0;
  return matches(columns, row) && (sides > 1 || of == family::fft || may_be_square);
}

}  // namespace

role role_of(family of, const std::string& word) {
  for (std::size_t i = 0; i < 3; ++i) {
    if (among(word, side_names(of)[i])) return static_cast<role>(i);
  }
  if (among(word, "size shape fftsize")) return role::whole;
  if (among(word, "batch batches batchsize batchcount numbatches howmany b")) return role::batch;
  if (among(word, "type dtype datatype precision prec intype indtype inputtype inputdtype"))
    return role::choice;
  if (of == family::fft) {
    if (among(word, "kind transform place placement")) return role::choice;
  } else {
    if (among(word,
              "layout op trans transpose atype adtype typea dtypea btype bdtype typeb dtypeb"))
      return role::choice;
    if (among(word, "transa transposea atrans atranspose opa ta at layouta alayout"))
      return role::transpose_a;
    if (among(word, "transb transposeb btrans btranspose opb tb bt layoutb blayout"))
      return role::transpose_b;
  }
  if (among(word, "name label layer layername")) return role::name;
  const char* notes = "id idx index model note notes comment comments remarks description";
  return word.empty() || among(word, notes) ? role::note : role::unknown;
}

std::size_t header::count(role from, role to) const {
  const auto within = [=](role each) { return each >= from && each <= to; };
  return static_cast<std::size_t>(std::count_if(roles.begin(), roles.end(), within));
}

header columns_of(family of, const std::string& text) {
  static const std::regex two_words("(batch|fft|layer|data) (?=size|name|type)", std::regex::icase);
  header made{fields_of(text), {}, separator_of(text)};
  if (made.separator == " ")
    made.names = fields_of(std::regex_replace(text.substr(0, 1000), two_words, "$1_"));
  const fields crossed = split(text, "xX");  // m x n x k
  if (of != family::fft && crossed.size() > 2 && crossed[0].size() == 1) made.names = crossed;
  std::string words;
  for (const std::string& name : made.names) words += word_of(name) + ' ';
  if (of == family::fft && among("m", words)) of = family::gemm;
  // As in CUTLASS's profiler, whose columns A and B hold a type and a layout: f16:row.
  const bool has_operands = made.separator == " " ? (' ' + words).find(" a b ") != npos
                                                  : among("a", words) && among("b", words);
  for (const std::string& name : made.names) {
    const std::string word = word_of(name);
    made.roles.push_back(role_of(of, has_operands && among(word, "a b") ? "trans" + word : word));
  }
  return made;
}

header header_in(family of, const std::string& line, const std::string& row) {
  const std::size_t mark = comment_mark(line);
  header numbered = columns_of(of, line);  // as in "#,m,n,k", with rows that count from 0 or 1
  if (mark != npos && numbered.separator != " " && !looks_numeric(numbered.names.back()) &&
      matches(numbered, row)) {
    const std::size_t at = split(line.substr(0, mark + 1), numbered.separator).size() - 1;
    if (numbered.names[at].back() == '#' &&
        among(split(row + '.', numbered.separator).at(at), "0 1"))
      return numbered;
  }
  const bool commented = mark != npos && line.find_first_not_of(" \t\"") == mark;
  const std::string text = commented ? without_mark(line) : line.substr(0, mark);
  if (is_header(of, text, commented, row)) return columns_of(of, text);
  for (const std::string& part : split(text, ":()")) {  // as in "Shapes (batch m n k)"
    if (is_header(of, part, true, row)) return columns_of(of, part);
  }
  return {};
}

std::string without_comment(const header& columns, const std::string& line) {
  static const std::regex tagged(R"(\S*[^\s\d]#.*|.*#\d+\D*|.*://.*)");  // c#, attn #1, a URL
  const std::size_t mark = comment_mark(line);
  std::string before = line.substr(0, mark);
  if (mark == npos || columns.roles.empty() || line.find_first_not_of(" \t\"|-") == mark)
    return before;
  // The mark is text in a name that has a size after it. A batch or a type may be left out, so
  // before those the name has to show it.
  const fields cells = split(line, columns.separator);
  const std::size_t at = split(before + '#', columns.separator).size() - 1;
  const std::size_t width = std::min(columns.roles.size(), cells.size());
  std::size_t next = at;
  while (next < width && columns.roles[next] >= role::name) ++next;
  if (next == at || next >= width) return before;
  const bool shows_it = std::count(before.begin(), before.end(), '"') % 2 == 1 ||
                        ((columns.separator != " " || before.back() != ' ') &&
                         std::regex_match(cells[at].substr(0, 200), tagged));
  if (columns.roles[next] >= role::batch && next + 1 == width && !shows_it) return before;
  return line.substr(0, comment_mark(line, line.find(columns.separator + cells[next], mark)));
}

std::string without_mark(const std::string& line) {
  return line.substr(std::min(line.find_first_not_of("#/ \t,;|\""), line.size()));
}

std::string wanted_columns(family of) {
  constexpr std::array wanted{"m, n and k", "n, or nx, ny and nz", "tokens, out and in"};
  return wanted.at(static_cast<std::size_t>(of));
}

std::string describe(family of, const header& columns) {
  fields meanings;
  for (const std::string& names : side_names(of)) meanings.push_back(split(names, " ")[0]);
  std::string used = columns.roles.empty()
                         ? " in the flag's order: " + meanings[0] + ", " + meanings[1] + ", " +
                               meanings[2] + (of == family::fft ? "," : ", batch,")
                         : "";
  std::string ignored;
  meanings.insert(meanings.end(),
                  {"the whole size", "the batch", "a type or layout",
                   of == family::linear ? "x's transposition" : "A's transposition",
                   of == family::linear ? "W's transposition" : "B's transposition", "the name"});
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    const auto is = static_cast<std::size_t>(columns.roles[i]);
    if (is < meanings.size())
      used += ' ' + excerpt(columns.names[i]) + " as " + meanings[is] + ',';
    else if (!columns.names[i].empty())
      ignored += ' ' + excerpt(columns.names[i]) + ',';
  }
  used.back() = '.';
  return "Read" + used +
         (ignored.empty() ? "" : " Ignored:" + ignored.substr(0, ignored.size() - 1) + '.');
}

}  // namespace suites
