#include "cases.hpp"

#include <algorithm>

namespace suites {
namespace {

std::int64_t largest_prime_factor(std::int64_t n) {
  for (std::int64_t factor = 2; factor * factor <= n;) {
    if (n % factor == 0) {
      n /= factor;
    } else {
      ++factor;
    }
  }
  return n;
}

const char* shape_class(const gemm_case& gemm) {
  const auto [shortest, longest] = std::minmax({gemm.m, gemm.n, gemm.k});
  if (gemm.batch > 1) return "batched";
  if (shortest == longest) return "square";
  return longest / shortest >= 8 ? "skinny" : "general";
}

template <class Enum, std::size_t Count>
std::string name_of(Enum value, const std::array<const char*, Count>& names) {
  return names.at(static_cast<std::size_t>(value));
}

std::string op_of(const gemm_case& gemm) {
  return std::string("/op:") + (gemm.transpose_a ? 't' : 'n') + (gemm.transpose_b ? 't' : 'n');
}

std::string sizes_of(const gemm_case& gemm, const char* m, const char* n, const char* k) {
  return m + std::to_string(gemm.m) + n + std::to_string(gemm.n) + k + std::to_string(gemm.k) +
         "/batch:" + std::to_string(gemm.batch);
}

matrix dense(type of, int rows, int columns, bool transposed) {
  constexpr std::array elements{element::fp64, element::fp32, element::fp32,
                                element::fp16, element::bf16, element::e4m3};
  const auto height = static_cast<std::uint64_t>(transposed ? columns : rows);
  const auto width = static_cast<std::uint64_t>(transposed ? rows : columns);
  return {elements.at(static_cast<std::size_t>(of)), height, width, height, height * width};
}

/// The least number from `least` up that has no prime factor above `largest`, which is at most 7.
std::int64_t next_smooth(std::int64_t least, std::int64_t largest) {
  if (least <= 1) return 1;
  if (largest < 2) return INT64_MAX / 8;
  return std::min(next_smooth(least, largest - (largest > 3 ? 2 : 1)),
                  largest * next_smooth((least + largest - 1) / largest, largest));
}

}  // namespace

gemm_call::gemm_call(const gemm_case& plain)
    : gemm_case(plain),
      a(dense(type, m, k, transpose_a)),
      b(dense(type, k, n, transpose_b)),
      c(dense(type == type::fp8 ? type::bf16 : type, m, n, false)) {
  if (type == type::fp8) lt_workspace = std::uint64_t{32} << 20U;
}

std::vector<std::vector<std::int64_t>> padded_sizes(const std::vector<std::int64_t>& sizes) {
  std::vector<std::vector<std::int64_t>> all;
  for (const std::int64_t largest : {7, 5, 3, 2}) {
    for (const std::int64_t multiple : {1, 8}) {
      std::vector<std::int64_t> padded = sizes;
      for (std::int64_t& side : padded) {
        const std::int64_t step = side < 8 * multiple ? 1 : multiple;
        side = step * next_smooth((side + step - 1) / step, largest);
      }
      if (padded != sizes && std::count(all.begin(), all.end(), padded) == 0) all.push_back(padded);
    }
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return fft_case{a}.points() < fft_case{b}.points();
  });
  return all;
}

std::string size_text(const std::vector<std::int64_t>& sizes) {
  std::string text;
  for (const std::int64_t side : sizes) text += (text.empty() ? "" : "x") + std::to_string(side);
  return text;
}

std::string size_class(const std::vector<std::int64_t>& sizes) {
  std::int64_t largest = 1;
  for (const std::int64_t side : sizes) {
    const std::int64_t factor = largest_prime_factor(side);
    if (factor > 7 && factor != side) return "other";
    largest = std::max(largest, factor);
  }
  if (largest <= 2) return "pow2";
  return largest <= 7 ? "smooth" : "prime";
}

std::string keys_of(const gemm_case& gemm) {
  return std::string("type:") + to_string(gemm.type) + "/shape:" + shape_class(gemm) + op_of(gemm) +
         sizes_of(gemm, "/m:", "/n:", "/k:");
}

std::string linear_keys_of(const gemm_case& gemm) {
  return std::string("type:") + to_string(gemm.type) + op_of(gemm) +
         sizes_of({gemm.type, gemm.n, gemm.m, gemm.k, gemm.batch}, "/tokens:", "/out:", "/in:");
}

std::string replay_keys_of(const gemm_call& call) {
  const gemm_call plain(static_cast<const gemm_case&>(call));
  std::string with;
  const auto add = [&](bool holds, const std::string& what) {
    if (holds) with += (with.empty() ? "" : "+") + what;
  };
  add(call.bias, "bias");
  add(call.activation != activation::none,
      name_of(call.activation, std::array{"", "relu", "gelu"}));
  add(call.beta, "beta");
  add(call.scales, "scales");
  add(call.fast_accumulation, "fast");
  for (const auto& [name, member] :
       {std::pair{"a", &gemm_call::a}, {"b", &gemm_call::b}, {"c", &gemm_call::c}}) {
    const matrix& given = call.*member;
    add(given.element != (plain.*member).element,
        name + std::string("_") + to_string(given.element));
    add(given.pitch != given.rows, "ld" + (name + std::to_string(given.pitch)));
    add(call.batch > 1 && given.stride != given.pitch * given.columns,
        "stride_" + (name + std::to_string(given.stride)));
  }
  return std::string("type:") + to_string(call.type) + op_of(call) +
         sizes_of(call, "/m:", "/n:", "/k:") + "/with:" + (with.empty() ? "none" : with);
}

std::string keys_of(const fft_case& fft) {
  return "type:" + name_of(fft.precision, std::array{"fp16", "fp32", "fp64"}) +
         "/kind:" + name_of(fft.kind, std::array{"c2c", "r2c", "c2r"}) +
         "/place:" + name_of(fft.placement, std::array{"out", "in"}) +
         "/class:" + size_class(fft.sizes) + "/rank:" + std::to_string(fft.sizes.size()) +
         "/size:" + size_text(fft.sizes) + "/batch:" + std::to_string(fft.batch);
}

}  // namespace suites
