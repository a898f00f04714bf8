// The checks, against naive implementations that share no code with them.

#include <complex>
#include <tare/fill.hpp>
#include <vector>

#include "suites/reference.hpp"
#include "support/testing.hpp"

using namespace suites;
using namespace tare::cufft;
using testing::containing;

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

/// Column-major A B, with every input passed through `narrow` and the sums kept in `Sum`.
template <class Sum, class Narrow>
array product(const array& a, const array& b, std::size_t m, std::size_t n, const Narrow& narrow) {
  const std::size_t k = a.size() / m;
  array c;
  for (std::size_t at = 0; at < m * n; ++at) {
    Sum sum = 0;
    for (std::size_t i = 0; i < k; ++i) {
      sum += static_cast<Sum>(narrow(a[i * m + at % m]) * narrow(b[at / m * k + i]));
    }
    c.push_back(sum);
  }
  return c;
}

double exact(double value) { return value; }
double to_half(double value) { return static_cast<float>(__half(value)); }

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

TEST_CASE("a GEMM passes in its own layout, and in no other") {
  const array a = random_array(5 * 9, 1);
  const array b = random_array(9 * 7, 2);
  const array c = product<double>(a, b, 5, 7, exact);
  for (unsigned stored = 0; stored < 4; ++stored) {
    const array as_a = stored / 2 == 1 ? transposed(a, 5) : a;
    const array as_b = stored % 2 == 1 ? transposed(b, 9) : b;
    for (unsigned told = 0; told < 4; ++told) {
      const gemm_case gemm{type::fp64, 5, 7, 9, 1, told / 2 == 1, told % 2 == 1};
      CHECK(check_gemm(gemm, in(as_a), in(as_b), in(c)).passed() == (told == stored));
    }
  }
}

TEST_CASE("each matrix of a batch is checked against its own inputs") {
  const array a{1, 2, 3, 4};
  const array b{5, 6, 7, 8};
  CHECK(check_gemm({type::fp32, 1, 1, 2, 2}, in(a), in(b), in({17, 53})).passed());
  CHECK_FALSE(check_gemm({type::fp32, 1, 1, 2, 2}, in(a), in(b), in({17, 17})).passed());
}

TEST_CASE("each type's tolerance admits its own rounding, and not the next type's") {
  const int k = GENERATE(1, 64, 32768);
  const array a = random_array(8 * static_cast<std::size_t>(k), 1);
  const array b = random_array(a.size(), 2);
  const auto share = [&](type as, const array& c) {
    return check_gemm({as, 8, 8, k}, in(a), in(b), in(c)).share();
  };
  const array single = product<float>(a, b, 8, 8, exact);
  const array tf32 = product<float>(a, b, 8, 8, to_half);
  array brain = single;
  for (double& value : brain) value = static_cast<float>(__nv_bfloat16(value));
  CHECK(share(type::fp32, single) < 0.3);
  CHECK(share(type::fp64, single) > 1);
  CHECK(share(type::tf32, tf32) < 0.3);
  CHECK(share(type::fp32, tf32) > 1);
  CHECK(share(type::bf16, brain) < 0.3);
  CHECK(share(type::bf16, scaled(brain, 1.1)) > 1);
}

TEST_CASE("no sum is so long that a grossly wrong one passes") {
  const gemm_case gemm{type::fp16, 1, 1, 1 << 25};
  const scalars one = [](std::uint64_t) { return 1.0; };
  const auto passes = [&](double c) { return check_gemm(gemm, one, one, in({c})).passed(); };
  CHECK(passes(0.9 * gemm.k));
  CHECK_FALSE(passes(0.8 * gemm.k));
  CHECK_FALSE(passes(0));
}

TEST_CASE("a failed check gives the error and the tolerance, and no NaN passes") {
  const auto seen = [](double c) {
    return check_gemm({type::fp32, 1, 1, 1}, in({2}), in({3}), in({c}));
  };
  CHECK(seen(6.5).text() ==
        containing{"is 6.5 for 6, an error of 0.5 where the tolerance is 1e-05"});
  CHECK_FALSE(seen(NAN).passed());
  CHECK(seen(6).passed());
  CHECK_FALSE(seen(6).with_not_finite(1).passed());
  CHECK_FALSE(verdict().passed());
}

TEST_CASE("an update must happen once, and only in its triangle") {
  const array x{2, 3};
  const array ones{1, 1, 1, 1};
  CHECK(check_axpy(type::fp32, 2, 0.5, in(x), in(ones), in({2, 2.5})).passed());
  CHECK_FALSE(check_axpy(type::fp32, 2, 0.5, in(x), in(ones), in(ones)).passed());
  CHECK(check_syr(type::fp64, 2, 0.5, in(x), in(ones), in({3, 4, 1, 5.5})).passed());
  CHECK_FALSE(check_syr(type::fp64, 2, 0.5, in(x), in(ones), in({3, 4, 4, 5.5})).passed());
}

TEST_CASE("a transform of any kind passes, and fails when it is slightly off") {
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
  CHECK(check_fft(fft, in(input), in(output)).share() < 0.3);
  CHECK_FALSE(check_fft(fft, in(input), in(scaled(output, 1 + 1e-9))).passed());
}

TEST_CASE("a batch of transforms fails if only its first or its last value is wrong") {
  const std::int64_t batch = GENERATE(1, 3, 5, 100);
  const std::int64_t n = GENERATE(3, 12, 4096, (1 << 20) + 2);
  if (n > 4096 && batch > 3) return;  // slow, and no different
  const fft_case fft{{n}, kind::c2c, precision::fp32, placement::out_of_place, batch};
  CAPTURE(n, batch);
  const auto pitch = static_cast<std::uint64_t>(2 * n);
  const std::uint64_t end = pitch * static_cast<std::uint64_t>(batch);
  const auto passes = [&](std::uint64_t wrong) {
    const scalars impulses = [&](std::uint64_t i) { return i % pitch == 0 ? 1.0 : 0.0; };
    const scalars flat = [&](std::uint64_t i) { return i == wrong ? 2.0 : i % 2 == 0 ? 1.0 : 0.0; };
    return check_fft(fft, impulses, flat).passed();
  };
  CHECK(passes(end));
  CHECK_FALSE(passes(0));
  CHECK_FALSE(passes(end - 1));
}

TEST_CASE("the wrong direction fails, though its round trip would be right") {
  std::vector<complex> data = signal(64, 1, false);
  const array input = packed(data, 64, 64, false, 128);
  dft(data, {64}, 1);
  const fft_case fft{{64}, kind::c2c, precision::fp16};
  CHECK_FALSE(check_fft(fft, in(input), in(packed(data, 64, 64, false, 128))).passed());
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

TEST_CASE("a convolution by transforms passes, and one without its scale fails") {
  std::vector<complex> a = signal(216, 1, false);
  std::vector<complex> b = signal(216, 2, false);
  const array left = packed(a, 6, 6, false, 12);
  const array right = packed(b, 6, 6, false, 12);
  dft(a, {6, 6, 6}, -1);
  dft(b, {6, 6, 6}, -1);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= b[i];
  dft(a, {6, 6, 6}, 1);
  const array out = packed(a, 6, 6, false, 12);
  CHECK(check_convolution(6, in(left), in(right), in(scaled(out, 1.0 / 216))).passed());
  CHECK_FALSE(check_convolution(6, in(left), in(right), in(out)).passed());
}

TEST_CASE("sizes are classed by their prime factors") {
  CHECK(size_class({2, 1024}) == "pow2");
  CHECK(size_class({44100}) == "smooth");
  CHECK(size_class({7}) == "smooth");
  CHECK(size_class({64, 65537}) == "prime");
  CHECK(size_class({127, 22}) == "other");
}

TEST_CASE("a call's check knows its pitches, its bias, its beta and its activation") {
  suites::gemm_call call({suites::type::fp32, 2, 1, 2});
  call.a.pitch = 3;
  call.beta = call.bias = true;
  call.activation = suites::activation::relu;
  const auto of = [](std::vector<double> values) {
    return [values](std::uint64_t i) { return values.at(i); };
  };
  const auto passes = [&](const std::vector<double>& c) {
    return check_call(call, of({1, -2, NAN, 3, -4}), of({5, 6}), of({8, 8}), of({100, 1}), of(c))
        .passed();
  };
  CHECK(passes({127, 0}));
  CHECK_FALSE(passes({127, -29}));
  CHECK_FALSE(passes({123, 0}));
  CHECK_FALSE(passes({27, 0}));
}
