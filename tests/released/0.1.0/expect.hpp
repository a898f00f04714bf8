#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define HAS_TYPE(expression, ...) \
  static_assert(std::is_same_v<std::decay_t<decltype(expression)>, __VA_ARGS__>)

inline void expect(bool ok, const char* what, const char* file, int line) {
  if (ok) return;
  std::fprintf(stderr, "%s:%d: expected %s\n", file, line, what);
  std::_Exit(1);
}

template <class Error, class F>
Error thrown(F code) {
  try {
    code();
  } catch (const Error& caught) {
    return caught;
  }
  std::fprintf(stderr, "nothing was thrown in %s\n", __PRETTY_FUNCTION__);
  std::_Exit(1);
}

inline bool close_to(double value, double wanted) {
  return std::abs(value - wanted) <= 1e-9 * std::abs(wanted);
}

template <class Enum>
bool is(Enum value, int number, std::string_view name) {
  return static_cast<int>(value) == number && to_string(value) == name;
}

template <class T>
bool prints(const T& value) {
  std::ostringstream out;
  out << value;
  return !out.str().empty() && out.str() == to_string(value);
}

template <class T>
constexpr bool copyable = (std::is_copy_constructible_v<T> && std::is_copy_assignable_v<T>);

template <class T>
constexpr bool movable = (std::is_nothrow_move_constructible_v<T> &&
                          std::is_nothrow_move_assignable_v<T>);

template <class T>
constexpr bool move_only =
    movable<T> && !std::is_copy_constructible_v<T> && !std::is_copy_assignable_v<T>;

/// Runs the parts in turn, and returns the exit status.
template <class... Parts>
int run_all(Parts... parts) {
  try {
    (parts(), ...);
    return 0;
  } catch (const std::exception& caught) {
    std::fprintf(stderr, "%s\n", caught.what());
    return 1;
  }
}
