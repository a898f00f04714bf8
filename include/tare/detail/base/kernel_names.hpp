#pragma once

#include <tare/detail/base/standard.hpp>

namespace tare::detail {

inline std::string demangled(const std::string& name) {
  // Only real symbols: an extern "C" kernel called "f" would come back as "float".
  if (name.rfind("_Z", 0) != 0) return name;
  char* readable = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
  std::string text = readable != nullptr ? readable : name;
  std::free(readable);
  return text;
}

/// A kernel's name without its type, outer namespaces, template arguments and parameters.
inline std::string short_name(std::string full) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = full.find(unnamed)) != std::string::npos;)
    full.erase(at, unnamed.size());
  std::string name;
  int depth = 0;
  for (const char letter : full) {
    if (depth == 0 && letter == '(') break;
    if (depth == 0 && letter != '<') name += letter;
    depth = std::max(0, depth + (letter == '<' ? 1 : 0) - (letter == '>' ? 1 : 0));
  }
  name.erase(0, name.rfind(' ') + 1);
  while (name.find("::") != name.rfind("::")) name.erase(0, name.find("::") + 2);
  constexpr std::size_t each_end = 24;  // libraries' names differ at both
  return name.size() <= 2 * each_end + 3
             ? name
             : name.replace(each_end, name.size() - 2 * each_end, "...");
}

}  // namespace tare::detail
