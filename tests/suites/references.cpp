// The references, against naive implementations that share no code with them.

#include <algorithm>
#include <cmath>
#include <complex>
#include <tare/fill.hpp>
#include <vector>

#include "suites/reference.hpp"
#include "support/testing.hpp"

using namespace suites;
using namespace tare::cufft;

namespace {

using array = std::vector<double>;
using complex = std::complex<double>;

array random_array(std::size_t count, std::uint64_t seed) {
  array values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = tare::random_value<float>(seed, i);
  return values;
}

scalars in(const array& values) {
  return [&values](std::uint64_t i) { return values.at(i); };
}

/// Whether `output` has each of the reference's values, but for rounding in FP64.
bool agrees(const reference& right, const array& output) {
  const auto same = [&](std::uint64_t place, double value) {
    return std::abs(output.at(place) - value) < 1e-10;
  };
  return !right.places.empty() && std::equal(right.places.begin(), right.places.end(),
                                             right.values.begin(), right.values.end(), same);
}

/// Column-major A B.
array product(const array& a, const array& b, std::size_t m, std::size_t n) {
  const std::size_t k = a.size() / m;
  array c(m * n);
  for (std::size_t at = 0; at < m * n; ++at) {
    for (std::size_t i = 0; i < k; ++i) c[at] += a[i * m + at % m] * b[at / m * k + i];
  }
  return c;
}

array transposed(const array& matrix, std::size_t rows) {
  array turned(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    turned[i % rows * (matrix.size() / rows) + i / rows] = matrix[i];
  }
  return turned;
}

/// One side at a time, in place.
void dft(std::vector<complex>& data, const std::vector<std::int64_t>& sizes, double sign) {
  std::size_t stride = 1;
  for (auto side = sizes.rbegin(); side != sizes.rend(); ++side) {
    const auto n = static_cast<std::size_t>(*side);
    const std::vector<complex> before = data;
    for (std::size_t at = 0; at < data.size(); ++at) {
      const std::size_t k = at / stride % n;
      data[at] = 0;
      for (std::size_t j = 0; j < n; ++j) {
        const double turns = static_cast<double>(j * k % n) / static_cast<double>(n);
        data[at] += before[at - k * stride + j * stride] * std::polar(1.0, sign * 2 * M_PI * turns);
      }
    }
    stride *= n;
  }
}

/// Keeps `columns` of each row of `n`, in rows of `pitch` scalars. The padding is poison.
array packed(const std::vector<complex>& data, std::size_t n, std::size_t columns, bool real,
             std::size_t pitch) {
  array values(data.size() / n * pitch, NAN);
  for (std::size_t at = 0; at < data.size(); ++at) {
    if (at % n >= columns) continue;
    const std::size_t to = at / n * pitch + at % n * (real ? 1 : 2);
    values[to] = data[at].real();
    if (!real) values[to + 1] = data[at].imag();
  }
  return values;
}

std::vector<complex> signal(std::size_t count, std::uint64_t seed, bool real) {
  const array parts = random_array(2 * count, seed);
  std::vector<complex> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = {parts[2 * i], real ? 0 : parts[2 * i + 1]};
  return values;
}

array scaled(array values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

}  // namespace

TEST_CASE("a GEMM's reference agrees in its own layout, and in no other") {
  const array a = random_array(5 * 9, 1);
  const array b = random_array(9 * 7, 2);
  const array c = product(a, b, 5, 7);
  for (unsigned stored = 0; stored < 4; ++stored) {
    const array as_a = stored / 2 == 1 ? transposed(a, 5) : a;
    const array as_b = stored % 2 == 1 ? transposed(b, 9) : b;
    for (unsigned told = 0; told < 4; ++told) {
      const gemm_case gemm{type::fp64, 5, 7, 9, 1, told / 2 == 1, told % 2 == 1};
      CHECK(agrees(gemm_reference(gemm_call(gemm), in(as_a), in(as_b)), c) == (told == stored));
    }
  }
}

TEST_CASE("each matrix of a batch has its own inputs") {
  const gemm_call call({type::fp32, 1, 1, 2, 2});
  CHECK(gemm_reference(call, in({1, 2, 3, 4}), in({5, 6, 7, 8})).values == array{17, 53});
}

TEST_CASE("a long sum keeps the terms that FP64 would round away") {
  const scalars terms = [](std::uint64_t i) { return i == 0 ? 1 : 0x1p-30; };
  CHECK(gemm_reference(gemm_call({type::fp64, 1, 1, 1025}), terms, terms).values ==
        array{1 + 0x1p-50});
}

TEST_CASE("an update happens once, and only in its triangle") {
  const array x{2, 3};
  const array ones{1, 1, 1, 1};
  CHECK(axpy_reference(2, 0.5, in(x), in(ones)).values == array{2, 2.5});
  CHECK(syr_reference(2, 0.5, in(x), in(ones)).values == array{3, 4, 1, 5.5});
}

TEST_CASE("the reference of a transform of any kind is its definition") {
  using sides = std::vector<std::int64_t>;
  const sides sizes = GENERATE(sides{2}, sides{15}, sides{515}, sides{5, 8}, sides{4, 3, 7});
  const kind which = GENERATE(kind::c2c, kind::r2c, kind::c2r);
  const placement place = GENERATE(placement::out_of_place, placement::in_place);
  const fft_case fft{sizes, which, precision::fp64, place, 2};
  CAPTURE(keys_of(fft));
  const auto n = static_cast<std::size_t>(sizes.back());
  const bool real = which != kind::c2c;
  const std::size_t columns = real ? n / 2 + 1 : n;
  const std::size_t pitch = real && place == placement::out_of_place ? n : 2 * columns;
  std::vector<complex> data = signal(2 * fft.points(), 1, real);
  const array space = packed(data, n, n, real, pitch);
  dft(data, sizes, -1);
  const array spectrum = packed(data, n, columns, false, 2 * columns);

  const array& input = which == kind::c2r ? spectrum : space;
  const array output =
      which == kind::c2r ? scaled(space, static_cast<double>(fft.points())) : spectrum;
  CHECK(input.size() * sizeof(double) == fft.input_bytes());
  CHECK(output.size() * sizeof(double) == fft.output_bytes());
  CHECK(agrees(fft_reference(fft, in(input)), output));
}

TEST_CASE("the first and the last value of a batch of transforms are sampled") {
  const std::int64_t batch = GENERATE(1, 3, 5, 100);
  const std::int64_t n = GENERATE(3, 12, 4096, (1 << 20) + 2);
  if (n > 4096 && batch > 3) return;  // slow, and no different
  const fft_case fft{{n}, kind::c2c, precision::fp32, placement::out_of_place, batch};
  CAPTURE(n, batch);
  const auto places = fft_reference(fft, [](std::uint64_t) { return 1.0; }).places;
  CHECK(*std::min_element(places.begin(), places.end()) == 0);
  CHECK(*std::max_element(places.begin(), places.end()) == fft.output_bytes() / sizeof(float) - 1);
}

TEST_CASE("the input made for complex-to-real is the spectrum of a real signal") {
  const std::size_t n = GENERATE(6U, 7U);
  const fft_case fft{{4, 3, static_cast<std::int64_t>(n)}, kind::c2r, precision::fp64, {}, 2};
  const array raw = random_array(fft.input_bytes() / sizeof(double), 1);
  const scalars values = hermitian(fft, in(raw));
  const std::size_t pitch = 2 * (n / 2 + 1);
  for (const std::uint64_t j : mirrored_columns(fft)) {
    std::vector<complex> plane(2 * 4 * 3);
    for (std::size_t row = 0; row < plane.size(); ++row) {
      plane[row] = {values(row * pitch + 2 * j), values(row * pitch + 2 * j + 1)};
    }
    dft(plane, {4, 3}, 1);
    for (const complex value : plane) CHECK(std::abs(value.imag()) < 1e-12 * std::abs(value));
  }
  CHECK(mirrored_columns(fft).size() == 2 - n % 2);
  CHECK(values(pitch + 3) == raw[pitch + 3]);
}

TEST_CASE("a convolution's reference agrees with one by transforms") {
  std::vector<complex> a = signal(216, 1, false);
  std::vector<complex> b = signal(216, 2, false);
  const array left = packed(a, 6, 6, false, 12);
  const array right = packed(b, 6, 6, false, 12);
  dft(a, {6, 6, 6}, -1);
  dft(b, {6, 6, 6}, -1);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= b[i];
  dft(a, {6, 6, 6}, 1);
  const array out = packed(a, 6, 6, false, 12);
  CHECK(agrees(convolution_reference(6, in(left), in(right)), scaled(out, 1.0 / 216)));
}

TEST_CASE("sizes are classed by their prime factors") {
  CHECK(size_class({2, 1024}) == "pow2");
  CHECK(size_class({44100}) == "smooth");
  CHECK(size_class({7}) == "smooth");
  CHECK(size_class({64, 65537}) == "prime");
  CHECK(size_class({127, 22}) == "other");
}

TEST_CASE("a call's reference knows its pitches, its bias, its beta and its activation") {
  gemm_call call({type::fp32, 2, 1, 2});
  call.a.pitch = 3;
  call.beta = call.bias = true;
  call.activation = activation::relu;
  CHECK(agrees(gemm_reference(call, in({1, -2, NAN, 3, -4}), in({5, 6}), in({8, 8}), in({100, 1})),
               {127, 0}));
}
