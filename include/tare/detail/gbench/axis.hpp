#pragma once

// The values of a sweep's axes, as the code gives them.

#include <charconv>
#include <set>
#include <tare/detail/base/misuse.hpp>
#include <tare/detail/output/coordinates.hpp>

namespace tare::detail::gbench {

/// Of one sweep, and so of one axis. Each takes some kilobytes.
inline constexpr std::size_t most_rows = 100'000;

struct axis_value {
  std::string text;
  /// For a string or a type, its place among those that the code gave.
  std::int64_t integer = 0;
  double real = 0;
};

struct axis {
  enum class kind { integer, real, word };

  axis(std::string called, const std::vector<std::int64_t>& all) : name(std::move(called)) {
    for (const std::int64_t each : all) values.push_back({std::to_string(each), each});
    validate();
  }

  axis(std::string called, const std::vector<double>& all)
      : name(std::move(called)), holds(kind::real) {
    for (const double each : all) {
      if (!std::isfinite(each)) misuse("the axis %s has a value that isn't finite.", name.c_str());
      values.push_back({json_number(each), 0, each});
    }
    validate();
  }

  axis(std::string called, const std::vector<std::string>& all)
      : name(std::move(called)), holds(kind::word) {
    for (const std::string& each : all)
      values.push_back({each, static_cast<std::int64_t>(values.size())});
    validate();
  }

  [[nodiscard]] const axis_value* find(const std::string& text) const noexcept {
    for (const axis_value& each : values) {
      if (each.text == text) return &each;
    }
    return nullptr;
  }

  std::string name;
  kind holds = kind::integer;
  std::vector<axis_value> values;

 private:
  void validate() const {
    if (name.empty() || name.find_first_of("/:=") != std::string::npos)
      misuse(R"(an axis needs a name without "/", ":" or "=", not "%s".)", name.c_str());
    if (values.empty()) misuse("the axis %s has no values.", name.c_str());
  }
};

/// Axes that move together.
using axis_group = std::vector<axis>;

inline axis_group zipped(axis_group first, const axis_group& second) {
  if (first[0].values.size() != second[0].values.size()) {
    misuse("the axes %s and %s move together, but have %zu and %zu values.", first[0].name.c_str(),
           second[0].name.c_str(), first[0].values.size(), second[0].values.size());
  }
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class Number>
std::vector<Number> steps(const std::string& name, Number first, Number last, Number step) {
  if (!(step > 0 && first <= last))
    misuse("the axis %s needs a range that rises, in steps above 0.", name.c_str());
  // Reals may fall short of `last` by their rounding.
  const long double span = (static_cast<long double>(last) - static_cast<long double>(first)) /
                               static_cast<long double>(step) +
                           (std::is_integral_v<Number> ? 0 : 1e-9L);
  if (span >= most_rows) {
    misuse("the axis %s would have %.0Lf values. The limit for a sweep is %zu rows.", name.c_str(),
           std::floor(span) + 1, most_rows);
  }
  std::vector<Number> values(static_cast<std::size_t>(span) + 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Number>(static_cast<long double>(first) +
                                    static_cast<long double>(i) * static_cast<long double>(step));
  }
  return values;
}

inline std::vector<std::int64_t> powers_of_two(const std::string& name, std::int64_t least,
                                               std::int64_t most) {
  std::vector<std::int64_t> values;
  for (unsigned bit = 0; bit < 63; ++bit) {
    const std::int64_t power = std::int64_t{1} << bit;
    if (power >= least && power <= most) values.push_back(power);
  }
  // Bounds that are no powers themselves are more likely meant as exponents.
  if (values.empty() || values.front() != least || values.back() != most) {
    misuse(
        "the axis %s needs two powers of two, the smaller first, such as 256 and 65536, not %lld "
        "and %lld.",
        name.c_str(), static_cast<long long>(least), static_cast<long long>(most));
  }
  return values;
}

template <class T>
struct type_tag {
  using type = T;
};

template <class... Types>
struct type_list {};

template <class T>
std::string type_name() {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, char>) {
    return format("%sint%zu", std::is_signed_v<T> ? "" : "u", 8 * sizeof(T));
  } else {
    std::string name = __PRETTY_FUNCTION__;
    name.erase(0, name.find("T = ") + 4);
    name.erase(std::min(name.find(';'), name.rfind(']')));
    for (const auto& [known, plain] : {std::pair("float", "fp32"),
                                       {"double", "fp64"},
                                       {"__half", "fp16"},
                                       {"__nv_bfloat16", "bf16"},
                                       {"__nv_fp8_e4m3", "fp8_e4m3"},
                                       {"__nv_fp8_e5m2", "fp8_e5m2"}}) {
      if (name == known) return plain;
    }
    return name;
  }
}

}  // namespace tare::detail::gbench
