#include "text.hpp"

#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <regex>
#include <stdexcept>

namespace suites {

void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

std::string plain_text(std::string bytes) {
  if (among(bytes.substr(0, 2), "\xff\xfe \xfe\xff")) {
    std::string text(2 * bytes.size(), '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t left = bytes.size();
    std::size_t room = text.size();
    iconv_t convert = iconv_open("UTF-8", "UTF-16");
    iconv(convert, &from, &left, &to, &room);
    iconv_close(convert);
    bytes = text.substr(0, text.size() - room + (left > 1 ? 1 : 0));  // a NUL marks broken text
  }
  // Latin-1 has the last two as single bytes, in places where UTF-8 can't have those.
  for (const auto& [from, to] : {std::pair{"\r{0,2}\n|\r", "\n"},
                                 {"\xef\xbb\xbf|\x1a", ""},
                                 {"\xc2\xa0|(^|[\t-~])\xa0", "$1 "},
                                 {"\xc3\x97|\xd7(?=[ -~])", "x"}}) {
    bytes = std::regex_replace(bytes, std::regex(from), to);
  }
  return bytes;
}

fields split(std::string_view line, std::string_view separators) {
  constexpr std::string_view padding = " \t\"'";
  fields found;
  bool in_quotes = false;
  for (std::size_t i = 0, start = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') in_quotes = !in_quotes;
    if (i < line.size() && (in_quotes || separators.find(line[i]) == npos)) continue;
    std::string field(line.substr(start, i - start));
    field.erase(field.find_last_not_of(padding) + 1).erase(0, field.find_first_not_of(padding));
    if (!field.empty() || separators != " ") found.push_back(field);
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
  fields all = split(line, separator_of(line) == " " ? "\t;,|" : separator_of(line));
  if (all.size() != 1) return all;
  return split(all[0], looks_numeric(all[0]) && all[0].find_first_of("xX") != npos ? "xX" : " ");
}

bool looks_numeric(const std::string& field) {
  const std::size_t first = field.find_first_not_of("+-.(");
  return first != npos && field[first] >= '0' && field[first] <= '9';
}

std::string word_of(std::string_view field) {
  std::string word;
  for (const unsigned char c : field.substr(0, field.find_first_of("([", 1))) {
    if (std::string_view(" _#()*`").find(static_cast<char>(c)) == npos)
      word += static_cast<char>(std::tolower(c));
  }
  return word;
}

bool among(const std::string& word, const std::string& words) {
  return (' ' + words + ' ').find(' ' + word + ' ') != npos && word.find(' ') == npos;
}

std::string excerpt(std::string_view text, std::size_t longest) {
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace suites
