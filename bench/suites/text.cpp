#include "text.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>

namespace suites {
namespace {

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

/// Only ASCII, × and the no-break space can be part of a shape, so Latin-1 holds all that matters.
std::string narrowed(std::string_view utf16, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < utf16.size(); i += 2) {
    text += utf16[big_endian ? i : i + 1] == 0 ? utf16[big_endian ? i + 1 : i] : '?';
  }
  return text;
}

std::string decoded(std::string_view bytes) {
  if (starts_with(bytes, "\xff\xfe")) return narrowed(bytes.substr(2), false);
  if (starts_with(bytes, "\xfe\xff")) return narrowed(bytes.substr(2), true);
  return std::string(bytes);
}

/// The spreadsheet's error that `text` begins with, if any. It must not make its row vanish.
std::string_view error_at(std::string_view text) {
  for (const char* error : {"#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"}) {
    if (starts_with(text, error)) return error;
  }
  return {};
}

std::string trimmed(std::string_view field) {
  constexpr std::string_view padding = " \t\"'";
  const std::size_t first = field.find_first_not_of(padding);
  if (first == std::string_view::npos) return {};
  return std::string(field.substr(first, field.find_last_not_of(padding) - first + 1));
}

}  // namespace

void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

std::string read_file(const std::string& path) {
  constexpr std::streamsize limit = 1 << 20;
  std::string bytes(limit + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  if (file) file.read(bytes.data(), limit + 1);
  if (!file.is_open() || file.bad()) {
    throw std::invalid_argument(path + ": can't be read (" + std::strerror(errno) + ").");
  }
  if (file.gcount() > limit) throw std::invalid_argument(path + ": is past the limit of 1 MiB.");
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

std::vector<std::string> lines_of(std::string_view bytes) {
  const std::string text = decoded(bytes);
  std::vector<std::string> lines(1);
  for (std::string_view rest = text; !rest.empty();) {
    const auto take = [&](std::string_view start) {
      const bool found = starts_with(rest, start);
      if (found) rest.remove_prefix(start.size());
      return found;
    };
    char next = rest.front();
    if (take("\r\r\n") || take("\r\n") || take("\n") || take("\r")) {
      lines.emplace_back();
      continue;
    }
    if (take("\xef\xbb\xbf") || take("\x1a")) continue;  // a byte-order mark; DOS's end of file
    if (const std::string_view error = error_at(rest); !error.empty() && take(error)) {
      lines.back() += error;
      continue;
    }
    if (take("\xc3\x97") || take("\xd7")) {
      next = 'x';
    } else if (take("\xc2\xa0") || take("\xa0")) {
      next = ' ';
    } else {
      rest.remove_prefix(1);
    }
    if (next >= 'A' && next <= 'Z') next = static_cast<char>(next - 'A' + 'a');
    lines.back() += next;
  }
  return lines;
}

std::size_t comment_mark(std::string_view line, std::size_t from) {
  for (std::size_t i = from; i < line.size(); ++i) {
    const std::string_view rest = line.substr(i);
    if (starts_with(rest, "//") || (line[i] == '#' && error_at(rest).empty())) return i;
  }
  return std::string_view::npos;
}

fields split(std::string_view line, std::string_view separators) {
  fields found;
  bool in_quotes = false;
  for (std::size_t i = 0, start = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') in_quotes = !in_quotes;
    if (i < line.size() && (in_quotes || separators.find(line[i]) == std::string_view::npos))
      continue;
    found.push_back(trimmed(line.substr(start, i - start)));
    if (found.back().empty() && separators == " ") found.pop_back();
    start = i + 1;
  }
  while (!found.empty() && found.back().empty()) found.pop_back();
  return found;
}

std::string separator_of(std::string_view line) {
  for (const char* separator : {"\t", ";", ",", "|"}) {
    if (split(line, separator).size() > 1) return separator;
  }
  return " ";
}

fields fields_of(std::string_view line) {
  const std::string separator = separator_of(line);
  if (separator != " ") return split(line, separator);
  const fields whole = split(line, "\t;,|");
  if (whole.empty()) return {};
  const std::string& only = whole.front();
  const bool crossed = looks_numeric(only) && only.find('x') != std::string::npos;
  return split(only, crossed ? "x" : " ");
}

bool looks_numeric(const std::string& field) {
  const std::size_t first = field.find_first_not_of("+-.(");
  return first != std::string::npos && field[first] >= '0' && field[first] <= '9';
}

bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t;,|\"-=:") == std::string_view::npos || fields_of(line).empty();
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace suites
