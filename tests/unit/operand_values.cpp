// The passes over operands, run on the host on literal numbers.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <tare/detail/operands/error_rule.hpp>

#include "support/catch.hpp"

using namespace tare::detail;

namespace {

template <class T>
scalar_array whole(std::vector<T>& values) {
  return {values.data(), encoding_of<T>()};
}

pass_figures run(const pass& job) {
  pass_figures found;
  job.run(0, 1, found);
  return found;
}

/// Calls `visit` with each bit pattern of a narrow type, and the value that CUDA takes it for.
template <class T, class Visit>
int count_of_all(const Visit& visit) {
  int count = 0;
  for (std::uint64_t bits = 0; bits >> 8 * sizeof(T) == 0; ++bits) {
    T element;
    std::memcpy(static_cast<void*>(&element), &bits, sizeof element);
    count += visit(encoding_of<T>(), bits, double{static_cast<float>(element)}) ? 1 : 0;
  }
  return count;
}

template <class Visit>
int count_in_narrow_types(const Visit& visit) {
  return count_of_all<__half>(visit) + count_of_all<__nv_bfloat16>(visit) +
         count_of_all<__nv_fp8_e4m3>(visit) + count_of_all<__nv_fp8_e5m2>(visit);
}

template <class T>
tally differing(std::vector<T> got, std::vector<T> expected, tolerance allowed = {}) {
  pass job{pass::step::compare, whole(got), got.size(), whole(expected)};
  job.relative = allowed.relative;
  job.absolute = allowed.absolute;
  job.bound = 1;
  return run(job).faults;
}

}  // namespace

TEST_CASE("every value of the narrow types is read as CUDA reads it") {
  CHECK(count_in_narrow_types([](const encoding& type, std::uint64_t bits, double value) {
          return std::isnan(value) ? !is_nan(type, bits) : value_of(type, bits) != value;
        }) == 0);
}

TEST_CASE("opposite nudges move every value equally far, and leave it finite and of its sign") {
  const std::uint64_t most = GENERATE(1U, 3U, 8U);
  CHECK(count_in_narrow_types([&](const encoding& type, std::uint64_t bits, double value) {
          const std::uint64_t steps = type.bytes == 1 ? 1 : most;
          const std::uint64_t out = nudged(type, bits, steps, true);
          const std::uint64_t in = nudged(type, bits, steps, false);
          if (!std::isfinite(value) || value == 0) return out != bits || in != bits;
          return value_of(type, out) - value != value - value_of(type, in) ||
                 !is_finite(type, out) || value_of(type, in) / value <= 0;
        }) == 0);
  constexpr encoding fp32 = encoding_of<float>();
  CHECK(value_of(fp32, nudged(fp32, same_bits<std::uint32_t>(1.0F), most, false)) ==
        1 - 0x1p-23 * static_cast<double>(most));
}

TEST_CASE("integers are compared in all 64 bits, and with their sign") {
  constexpr std::uint64_t top = UINT64_MAX;
  CHECK(differing<std::uint64_t>({top}, {top - 1}).count == 1);
  CHECK(differing<std::int8_t>({-1}, {0}, {0, 1}).count == 0);
  CHECK(differing<std::uint8_t>({255}, {0}, {0, 1}).count == 1);
  CHECK(differing<std::int8_t>({-128}, {127}, {0, 1}).count == 1);
  CHECK(differing<int>({-105, -106}, {-100, -100}, {0.05}).first == 1);
}

TEST_CASE("a complex element counts once, and its wrong component is known") {
  const tally found = differing<float2>({{1, 2}, {3, 0}, {0, 0}}, {{1, 2}, {3, 4}, {5, 6}});
  CHECK(found.count == 2);
  CHECK(found.first == 3);
}

TEST_CASE("the two zeros are equal") { CHECK(differing<float>({-0.0F}, {0.0F}).count == 0); }

TEST_CASE("a huge value hardly raises its neighbours' units, and zeros don't lower them") {
  std::vector<float> values(unit_group, 1);
  std::vector<std::uint16_t> units(unit_group + 1);
  const auto floor_over_unit = [&] {
    pass job{pass::step::start_units, whole(values), values.size()};
    job.units = units.data();
    job.floors = &units.back();
    job.relative = 0x1p-23;
    run(job);
    job.what = pass::step::find_floors;
    run(job);
    return std::exp2((units.back() - units.front()) / 32.0);
  };
  std::fill_n(values.begin() + 1, 20, 0.0F);
  CHECK(floor_over_unit() == 1);
  std::fill(values.begin(), values.end(), 1.0F);
  values[5] = 1e9F;
  CHECK(floor_over_unit() < 2);
}

TEST_CASE("a varied fill has rows and parts of rows of unlike scales") {
  constexpr std::size_t rows = 64;
  constexpr std::size_t columns = 2048;
  std::vector<float> values(rows * columns);
  pass job{pass::step::fill, whole(values), values.size()};
  job.columns = columns;
  run(job);
  const auto squares = [&](std::size_t begin, std::size_t count) {
    return std::inner_product(&values[begin], &values[begin] + count, &values[begin], 0.0);
  };
  const auto are_unlike = [](double a, double b) { return a > 1.2 * b || b > 1.2 * a; };
  std::size_t halves = 0;
  std::size_t neighbours = 0;
  for (std::size_t at = columns; at < values.size(); at += columns) {
    halves +=
        are_unlike(squares(at, columns / 2), squares(at + columns / 2, columns / 2)) ? 1U : 0U;
    neighbours += are_unlike(squares(at, columns), squares(at - columns, columns)) ? 1U : 0U;
  }
  CHECK(halves > rows / 2);
  CHECK(neighbours > rows / 2);
  CHECK(std::all_of(values.begin(), values.end(), [](float v) { return v != 0 && v * v < 1; }));
}
