#include "shape_file.hpp"

#include <algorithm>
#include <regex>
#include <stdexcept>
#include <tuple>

#include "cells.hpp"
#include "lines.hpp"
#include "titles.hpp"

namespace suites {
namespace {

/// Past this many, a file is of some other kind.
constexpr std::size_t most_titles = 1000;

/// Lines that the reading must mention, by their cause. The first few of each are quoted.
class line_notes {
 public:
  void add(const char* what, std::size_t number, const std::string& text) {
    auto& [count, quotes] = by_cause_[what];
    if (++count > most_quoted) return;
    quotes += (count > 1 ? ", line " : " line ") + std::to_string(number) + ' ' + excerpt(text);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [what, seen] : by_cause_) {
      const auto& [count, quotes] = seen;
      all.append("\n  ").append(what).append(":").append(quotes);
      all += count > most_quoted ? ", and " + std::to_string(count - most_quoted) + " more." : ".";
    }
    return all;
  }

 private:
  static constexpr std::size_t most_quoted = 5;
  std::map<std::string, std::pair<std::size_t, std::string>> by_cause_;
};

shape shape_under(const header& columns, family of, const std::string& line, const notifier& note) {
  fields row = fields_of(line);
  if (std::none_of(row.begin(), row.end(), looks_numeric) &&
      columns_of(of, line).count(role::first, role::whole) > 1)
    refuse("this is another header, and a file can have only one");
  if (columns.roles.empty() && row.size() > 3 && !row[0].empty() && !looks_numeric(row[0]))
    refuse(excerpt(row[0]) + " is not a whole number; names need a header that has a name column");
  if (columns.roles.empty()) return shape_of(of, row, {}, note);
  if (columns.separator != " " && split(line, columns.separator).size() > 2)
    row = split(line, columns.separator);  // a name may hold any other separator
  if (columns.count(role::whole, role::whole) > 0 && separator_of(line) == " ")
    row = split(split(line, "\t;,|").front(), " ");  // the x's are inside the size
  if (row.size() > columns.roles.size())
    refuse("there are more fields than the header has columns");
  row.resize(columns.roles.size());
  if (among(word_of(row[0]), "total totals sum")) refuse("a row of totals is no shape");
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
    refuse("the header must name " + wanted_columns(of) + ", and lacks one of them");
  while (of == family::fft && sizes.size() > 1 && sizes.back().empty()) sizes.pop_back();
  const std::string& batch = cells[role::batch];
  shape read = shape_of(of, sizes, batch.empty() ? std::nullopt : std::optional(batch), note);
  read.name = cells[role::name];
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (columns.roles[i] > role::batch && columns.roles[i] < role::name)
      add_choice(read, of, columns.roles[i], row[i], note);
  }
  return read;
}

class table_reader {
 public:
  explicit table_reader(family of) : of_(of) {}

  void take(const numbered_line& line) {
    if (line.text.find('\0') != npos) refuse("this is not text; save it as CSV in UTF-8");
    if (line.is_joined) notes_.add("Lines that a quoted cell joins", line.number, line.text);
    if (depth_ > 1 && is_data(line.text) && line.text.find_first_of("([") == npos &&
        fields_of(line.text).size() == 1)
      refuse("this is one size of a shape; put each shape on one line");
    depth_ += brackets_opened(without_comment({}, line.text));
    if (rows_ == 0 && !begins_table(line)) return;
    if (line.text == title_ || (!above_.empty() && line.text == above_.back().text))
      return;  // files that were joined
    const std::string content = without_comment(columns_, line.text);
    const fields found = rows_in(content);
    check_order(of_, columns_, found.empty() ? line.text : label_of(line.text, content));
    if (found.empty()) pass_over(line);
    for (const std::string& row : found) {
      if (columns_.roles.empty()) check_thousands(of_, title_, row);
      add(shape_under(columns_, of_, row, [&](const char* what, const std::string& cell) {
        notes_.add(what, line.number, cell);
      }));
    }
  }

  shape_file finish(const std::string& source) {
    if (rows_ == 0) {
      for (const numbered_line& line : above_) pass_over(line);
      refuse(source + ": there is no shape in it." + notes_.text());
    }
    const std::size_t repeats = rows_ - shapes_.size();
    std::string reading = source + ": " + counted(shapes_.size(), "shape") +
                          (repeats > 0 ? ", and " + counted(repeats, "repeat") : "") + ". " +
                          describe(of_, columns_);
    if (repeats > 0 && columns_.count(role::unknown, role::unknown) > 0)
      reading += " Rows that differ only there count as repeats.";
    return {std::move(shapes_), reading + notes_.text()};
  }

 private:
  /// Whether the line has the first row. If so, the columns are known from then on.
  bool begins_table(const numbered_line& line) {
    const std::string content = without_comment({}, line.text);
    const fields found = rows_in(content);
    if (!found.empty() && find_header(line, found[0], label_of(line.text, content))) return true;
    if (!found.empty()) title_ = line.text;
    if ((!found.empty() && ++titles_ > most_titles) || above_.size() > most_shapes)
      refuse("there is no shape up to here. A header must name " + wanted_columns(of_));
    if (!found.empty() || content != line.text || !label_of(line.text, content).empty())
      above_.push_back(line);
    return false;
  }

  /// False if `row` is no row, but a title or the header itself.
  bool find_header(const numbered_line& line, const std::string& row, const std::string& label) {
    const bool data = is_data(row);
    header named;
    auto source = above_.rbegin();
    for (; source != above_.rend(); ++source) {
      named = header_in(of_, source->text, row);
      if (named.roles.empty() && !looks_numeric(fields_of(row).back()))
        named = header_in(of_, source->text, line.text);  // its # may be in a name
      // A row that is mostly words is known by the header just above it.
      if (!named.roles.empty() || !data) break;
    }
    if (!data && !is_row_under(of_, named, line.text)) return false;
    if (data && (named.roles.empty() ||
                 (of_ != family::fft && named.count(role::first, role::whole) == 2))) {
      auto next = above_.rbegin();
      auto spelled_by = above_.rend();
      header spelled = other_order_in(of_, label, row);
      while (spelled.roles.empty() && next != above_.rend())
        spelled = other_order_in(of_, (spelled_by = next++)->text, row);
      if (!spelled.roles.empty()) std::tie(named, source) = std::pair(spelled, spelled_by);
    }
    columns_ = named;
    if (named.roles.empty()) check_title(of_, title_, row);
    for (const numbered_line& each : above_) {
      if (source != above_.rend() && &each == &*source) continue;
      if (named.roles.empty() && may_name_columns(of_, each.text, row))
        notes_.add("Warning: check that order, since tare doesn't know these names", each.number,
                   each.text);
      else
        pass_over(each);
    }
    return true;
  }

  /// Only a comment that can't be a row goes unmentioned.
  void pass_over(const numbered_line& line) {
    if (!rows_in(without_comment({}, line.text)).empty())
      notes_.add("Taken as titles", line.number, line.text);
    else if (is_commented_row(columns_, line.text))
      notes_.add("Taken as comments", line.number, line.text);
  }

  void add(const shape& read) {
    ++rows_;
    const auto [place, is_new] =
        places_.try_emplace({read.sizes, read.batch, read.keys}, shapes_.size());
    if (is_new && shapes_.size() == most_shapes)
      refuse("the limit is " + counted(most_shapes, "shape"));
    if (is_new) shapes_.push_back(read);
    std::string& names = shapes_[place->second].name;
    if (!read.name.empty() && names.size() < 80 &&
        (", " + names + ',').find(", " + read.name + ',') == npos)
      names += (names.empty() ? "" : ", ") + read.name;
  }

  family of_;
  header columns_;
  /// The lines before the first row, and the last of them that is no comment.
  std::vector<numbered_line> above_;
  std::string title_;
  std::size_t titles_ = 0;
  /// Of the Python brackets that are open.
  int depth_ = 0;
  std::size_t rows_ = 0;
  std::vector<shape> shapes_;
  std::map<std::tuple<decltype(shape::sizes), std::int64_t, decltype(shape::keys)>, std::size_t>
      places_;
  line_notes notes_;
};

}  // namespace

shape_file shapes_of_file(family of, const std::string& text, const std::string& source) {
  static const std::regex json(R"(\s*(\[\s*)?\{\s*["'])");
  if (std::regex_search(text.substr(0, 200), json, std::regex_constants::match_continuous))
    refuse(source + ": this is JSON. Save its shapes as CSV, with the columns " +
           wanted_columns(of) + '.');
  table_reader reader(of);
  line_reader lines(text);
  while (const std::optional<numbered_line> line = lines.next()) try {
      reader.take(*line);
    } catch (const std::invalid_argument& cause) {
      refuse(source + ", line " + std::to_string(line->number) + ": " + cause.what() + ".");
    }
  return reader.finish(source);
}

}  // namespace suites
