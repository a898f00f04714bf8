#include "titles.hpp"

#include <algorithm>
#include <regex>
#include <set>

namespace suites {
namespace {

/// The most of a title that a regular expression is given, since its matching recurses.
constexpr std::size_t longest_title = 200;

/// The sizes' names in a name such as batch_n, SHAPES_MKN or BxMxNxK; or else that name.
std::string unpacked(family of, const std::string& name) {
  if (role_of(of, word_of(name)) != role::unknown) return name;
  std::string sizes;
  for (const std::string& part : split(name, "_")) {
    std::string letters = word_of(part);
    letters.erase(std::remove(letters.begin(), letters.end(), 'x'), letters.end());
    std::string sorted = letters;
    std::sort(sorted.begin(), sorted.end());
    if (among(sorted, "kmn bkmn gkmn klmn")) {  // a batch is also called G or L
      for (const char c : letters) sizes += {c == 'g' || c == 'l' ? 'b' : c, ' '};
    } else if (const role is = role_of(of, word_of(part)); is <= role::batch && is != role::whole) {
      sizes += part + ' ';
    }
  }
  return split(sizes, " ").size() > 1 ? sizes : name;
}

header spelled_in(family of, const std::string& line, const std::string& row) {
  std::string spaced = line.substr(0, longest_title);
  std::replace_if(
      spaced.begin(), spaced.end(),
      [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::string names;
  for (const std::string& name : split(spaced, " ")) {
    if (name == "by") return {};  // as in "sorted by k, m, n"
    if (of == family::fft || !among(name, "x X")) names += unpacked(of, name) + ' ';
  }
  header words = columns_of(of, names);
  words.separator = separator_of(row);
  const auto is_size = [](role each) { return each <= role::batch && each != role::whole; };
  const auto first = std::find_if(words.roles.begin(), words.roles.end(), is_size);
  const auto last = std::find_if_not(first, words.roles.end(), is_size);
  const std::set<role> sizes(first, last);
  const std::size_t width = fields_of(row).size();
  const bool is_all = words.roles.size() == width;
  if (sizes.size() != static_cast<std::size_t>(last - first) ||
      std::any_of(last, words.roles.end(), is_size))
    return {};
  if (of == family::fft)
    return is_all && sizes.size() == width && sizes.count(role::batch) > 0 ? words : header{};
  if (words.count(role::first, role::third) != 3) return {};
  if (is_all && sizes.size() < width) return words;
  const auto from = words.names.begin() + (first - words.roles.begin());
  return {{from, from + (last - first)}, {first, last}, words.separator};
}

/// The sides in the order of their columns, and the batch if that is asked for.
std::vector<role> order_of(const header& columns, bool with_batch) {
  std::vector<role> order;
  if (columns.count(role::first, role::third) == 0)
    order = {role::first, role::second, role::third};
  for (const role each : columns.roles) {
    if (each <= role::third || (with_batch && each == role::batch)) order.push_back(each);
  }
  if (with_batch && columns.count(role::batch, role::batch) == 0) order.push_back(role::batch);
  return order;
}

/// Whether the columns can only be sides, whatever their names. Any others may hold a time or a
/// count, which would pass for a side or a batch.
bool are_sides(family of, const header& columns) {
  static const std::regex side("(n|num)?(height|width|depth|row|col|dim|side).*|n.?|[hwdxyz]");
  if (of != family::fft && columns.names.size() == 3)
    return columns.separator == " " || columns.count(role::batch, role::note) == 0;
  if (of != family::fft) return false;
  return std::all_of(columns.names.begin(), columns.names.end(), [](const std::string& name) {
    return std::regex_match(word_of(name.substr(0, longest_title)), side);
  });
}

}  // namespace

header other_order_in(family of, const std::string& line, const std::string& row) {
  header named = spelled_in(of, line, row);
  const bool is_usual = of != family::fft && named.count(role::choice, role::unknown) == 0 &&
                        std::is_sorted(named.roles.begin(), named.roles.end());
  return is_usual ? header{} : named;
}

void check_order(family of, const header& columns, const std::string& label) {
  if (of == family::fft || label.empty()) return;
  const header again = spelled_in(of, label, "");
  const bool with_batch = again.count(role::batch, role::batch) > 0;
  if (!again.roles.empty() && order_of(again, with_batch) != order_of(columns, with_batch))
    refuse("this gives the sizes another order, and a file can have only one");
}

void check_title(family of, const std::string& title, const std::string& row) {
  static const std::regex spelled(R"(\W*([mnk]\w? ?= ?\d+\W*){2,4})", std::regex::icase);
  if (title.size() <= longest_title && std::regex_match(title, spelled))
    refuse(excerpt(title) + " looks like a shape; write only its sizes, or put # before a title");
  const header named = columns_of(of, title);
  const fields cells = fields_of(row);
  const bool has_words = !std::all_of(cells.begin(), cells.end(), looks_numeric);
  const bool is_prose = title.find(", ") != npos && row.find(", ") == npos && cells.size() < 4 &&
                        split(title, " ").size() > named.names.size();
  const bool is_parted_alike =  // the x's of 8x8 part no columns
      named.separator == separator_of(row) && split(row, named.separator).size() > 1 && !is_prose;
  const bool is_table =
      is_parted_alike && std::none_of(named.names.begin(), named.names.end(), looks_numeric) &&
      (named.names.size() == cells.size() || (has_words && named.separator != " "));
  const bool is_for_layers = of == family::gemm && named.count(role::first, role::third) < 3 &&
                             columns_of(family::linear, title).count(role::first, role::third) == 3;
  if ((is_table && (has_words || is_for_layers || !are_sides(of, named))) ||
      (named.count(role::first, role::third) > 2 && named.roles[0] != role::first &&
       named.roles[0] != role::whole && named.roles[0] <= role::batch))
    refuse(excerpt(title) + " looks like a header, but doesn't name the sizes of this row; " +
           (is_for_layers
                ? "for layers, use --linear_file"
                : "call their columns " + wanted_columns(of) + ", or put # before a title"));
}

void check_thousands(family of, const std::string& title, const std::string& row) {
  static const std::regex thousands(R"(\W*(\d{1,3})(?![, ]\1\b)([, ]\d{3})+(:\d+)?\W*)");
  if (of == family::fft && !title.empty() && std::max(title.size(), row.size()) <= longest_title &&
      std::regex_match(row, thousands) && columns_of(of, title).roles == std::vector{role::first})
    refuse(excerpt(row) +
           " may be one size or several; leave out thousands separators, and put x between sides");
}

bool may_name_columns(family of, const std::string& line, const std::string& row) {
  if (of == family::fft && line.find("batch") != npos && row.find(':') == npos) return true;
  const header named = columns_of(of, without_mark(line));
  return named.names.size() > 1 && named.names.size() == fields_of(row).size() &&
         named.count(role::choice, role::unknown) > 0 &&
         std::none_of(named.names.begin(), named.names.end(), looks_numeric);
}

}  // namespace suites
