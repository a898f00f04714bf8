#pragma once

// What --tare_axis does to the axes that the code gave.

#include <map>
#include <tare/detail/gbench/axis.hpp>

namespace tare::detail::gbench {

/// From an axis to the values that the flag lists.
using axis_lists = std::map<std::string, std::vector<std::string>>;

inline std::string listed(const std::set<std::string>& names) {
  std::string text;
  for (const std::string& each : names) (text += text.empty() ? "" : ", ") += each;
  return text.empty() ? "none" : text;
}

/// A number, or 2^N.
template <class Number>
Number read_number(const std::string& axis_name, const std::string& text) {
  const bool power = starts_with(text, "2^");
  std::int64_t whole = 0;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + (power ? 2 : 0), end, whole);
  const bool is_whole = read.ec == std::errc{} && read.ptr == end;
  if (is_whole && power && whole >= 0 && whole < 63)
    return static_cast<Number>(std::int64_t{1} << whole);
  if (is_whole && !power) return static_cast<Number>(whole);
  const double real = number_in(text);
  const bool exact = std::abs(real) < 9e15 && real == std::floor(real);  // as 1e6 is
  if (std::is_integral_v<Number> ? exact : !std::isnan(real)) return static_cast<Number>(real);
  misuse(
      "--tare_axis: \"%s\" is no %s, which %s needs. Write a list such as 100,200, a range such "
      "as 100:500:100, or powers of two such as 2^8:2^12.",
      text.c_str(), std::is_integral_v<Number> ? "whole number" : "number", axis_name.c_str());
}

/// Each item is a number, FIRST:LAST, FIRST:LAST:STEP or 2^A:2^B.
template <class Number>
axis read_numbers(const std::string& name, const std::vector<std::string>& items) {
  std::vector<Number> all;
  for (const std::string& item : items) {
    const std::vector<std::string> parts = split(item, ':');
    const auto part = [&](std::size_t i) {
      return read_number<Number>(name, parts.size() > 3 ? item : parts[i]);
    };
    std::vector<Number> values{part(0)};
    if (parts.size() == 2 && (starts_with(parts[0], "2^") || starts_with(parts[1], "2^"))) {
      values.clear();
      for (const std::int64_t power : powers_of_two(name, read_number<std::int64_t>(name, parts[0]),
                                                    read_number<std::int64_t>(name, parts[1])))
        values.push_back(static_cast<Number>(power));
    } else if (parts.size() > 1) {
      values = steps<Number>(name, part(0), part(1), parts.size() == 3 ? part(2) : 1);
    }
    all.insert(all.end(), values.begin(), values.end());
    if (all.size() > most_rows) break;  // the sweep is refused
  }
  return {name, all};
}

/// Numbers may be new. Strings and types are chosen from the code's, and there may be none.
inline axis replaced(axis coded, const std::vector<std::string>& items) {
  if (coded.holds == axis::kind::integer) return read_numbers<std::int64_t>(coded.name, items);
  if (coded.holds == axis::kind::real) return read_numbers<double>(coded.name, items);
  std::vector<axis_value> chosen;
  for (const std::string& item : items) {
    if (const axis_value* known = coded.find(item)) chosen.push_back(*known);
  }
  coded.values = chosen;
  return coded;
}

/// Where only some of the axes that move together are given, their values choose among the rows.
inline axis_group replaced(const axis_group& coded, const axis_lists& lists) {
  axis_group given;
  for (const axis& each : coded) {
    if (lists.count(each.name) != 0) given.push_back(replaced(each, lists.at(each.name)));
  }
  if (given.size() == coded.size()) {
    axis_group all{given[0]};
    for (std::size_t i = 1; i < given.size(); ++i) all = zipped(all, {given[i]});
    return all;
  }
  std::vector<bool> kept(coded[0].values.size(), true);
  for (const axis& wanted : given) {
    const auto is_it = [&](const axis& each) { return each.name == wanted.name; };
    const axis& own = *std::find_if(coded.begin(), coded.end(), is_it);
    std::set<std::string> known;
    std::set<std::string> chosen;
    for (const axis_value& each : own.values) known.insert(each.text);
    for (const axis_value& each : wanted.values) {
      if (known.count(*chosen.insert(each.text).first) != 0) continue;
      misuse(
          "--tare_axis: %s moves together with %s, so give all such axes, or choose from %s; not "
          "%s.",
          own.name.c_str(), coded[&own == coded.data() ? 1 : 0].name.c_str(), listed(known).c_str(),
          each.text.c_str());
    }
    for (std::size_t i = 0; i < kept.size(); ++i)
      kept[i] = kept[i] && chosen.count(own.values[i].text) != 0;
  }
  axis_group all = coded;
  for (std::size_t a = 0; a < all.size(); ++a) {
    all[a].values.clear();
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (kept[i]) all[a].values.push_back(coded[a].values[i]);
    }
  }
  return all;
}

}  // namespace tare::detail::gbench
