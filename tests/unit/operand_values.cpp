// Reading and comparing the values of operands, on literal numbers.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <tare/detail/operands/differences.hpp>
#include <tare/detail/operands/tolerance.hpp>

#include "support/catch.hpp"

using namespace tare::detail;

namespace {

template <class T>
chunk whole(const std::vector<T>& values) {
  constexpr encoding type = encoding_of<T>();
  return {reinterpret_cast<const unsigned char*>(values.data()), values.size() * type.parts, 0,
          type};
}

/// How many of all bit patterns are read otherwise than CUDA's own conversion reads them.
template <class T, class Bits>
int misread() {
  std::vector<Bits> all(std::size_t{1} << 8 * sizeof(Bits));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Bits>(i);
  chunk part = whole(all);
  part.type = encoding_of<T>();
  int count = 0;
  for_each_value(part, [&](std::size_t i, double value) {
    T element;
    std::memcpy(static_cast<void*>(&element), &all[i], sizeof element);
    const double expected = static_cast<float>(element);
    count += (std::isnan(expected) ? is_nan(value) : value == expected) ? 0 : 1;
  });
  return count;
}

template <class T>
tally differing(const std::vector<T>& got, const std::vector<T>& expected, tolerance allowed = {}) {
  differences seen{allowed};
  seen.add(whole(got), whole(expected));
  return seen.found;
}

template <class T>
double typical_size_of(const std::vector<T>& values) {
  contents held;
  held.add(whole(values));
  return held.typical_size();
}

}  // namespace

TEST_CASE("every value of the narrow types is read as CUDA reads it") {
  CHECK(misread<__half, std::uint16_t>() == 0);
  CHECK(misread<__nv_bfloat16, std::uint16_t>() == 0);
  CHECK(misread<__nv_fp8_e4m3, std::uint8_t>() == 0);
  CHECK(misread<__nv_fp8_e5m2, std::uint8_t>() == 0);
}

TEST_CASE("integers are compared in all 64 bits, and with their sign") {
  constexpr std::uint64_t top = UINT64_MAX;
  CHECK(differing<std::uint64_t>({top}, {top - 1}).detail ==
        "is 18446744073709551615 where 18446744073709551614 was expected");
  CHECK(differing<std::int8_t>({-1}, {0}, {0, 1}).count == 0);
  CHECK(differing<std::uint8_t>({255}, {0}, {0, 1}).count == 1);
  CHECK(differing<std::int8_t>({-128}, {127}, {0, 1}).count == 1);
  CHECK(differing<int>({-105, -106}, {-100, -100}, {0.05}).first == 1);
}

TEST_CASE("a complex element counts once, and its wrong component is named") {
  const tally found = differing<float2>({{1, 2}, {3, 0}, {0, 0}}, {{1, 2}, {3, 4}, {5, 6}});
  CHECK(found.text(3, encoding_of<float2>()) ==
        "2 of 3 elements. The first, at index 1 (component 1), is 0 where 4 was expected.");
}

TEST_CASE("the two zeros are equal") { CHECK(differing<float>({-0.0F}, {0.0F}).count == 0); }

TEST_CASE("a mask's huge values don't widen the tolerance, and a lone peak does") {
  CHECK(typical_size_of<float>({3, -4, 0, 0}) == 2.5);
  CHECK(typical_size_of<float>({3, -4, -1e9F, -1e9F}) == 2.5);
  CHECK(typical_size_of<float>({3, -4, HUGE_VALF, std::nanf("")}) == 2.5);
  std::vector<float> spectrum(100);
  spectrum[7] = 1e5F;
  CHECK(typical_size_of(spectrum) == 1e4);
  spectrum[7] = std::numeric_limits<float>::max();
  CHECK(typical_size_of(spectrum) == 0);
  CHECK(std::isfinite(typical_size_of<double>({1e300, 2e300})));
}

TEST_CASE("the default tolerance is that of the coarser type, and allows for underflow") {
  constexpr encoding narrow = encoding_of<__half>();
  constexpr encoding wide = encoding_of<double>();
  CHECK(default_tolerance(wide, wide, 2, 0).absolute == 2e-8);
  CHECK(default_tolerance(wide, narrow, 2, 0).relative == 0.02);
  CHECK(default_tolerance(narrow, wide, 1e-9, 0).absolute == 0x1p-24);
}

TEST_CASE("only an output that could be a sum gets room from the inputs") {
  contents input;
  input.add(whole(std::vector<float>(16, 1)));
  CHECK(reordering_error(input, {nullptr, 16, encoding_of<float>()}) == 0);
  CHECK(reordering_error(input, {nullptr, 1, encoding_of<__half>()}) == 64 * 0x1p-23 * 4);
}
