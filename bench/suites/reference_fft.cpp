#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <utility>

#include "reference.hpp"

namespace suites {
namespace {

using complex = std::complex<double>;
using tare::cufft::kind;

/// A transform as rows along its last side. Pitches are in scalars.
struct layout {
  explicit layout(const fft_case& fft)
      : outer(fft.sizes.begin(), fft.sizes.end() - 1),
        n(static_cast<std::uint64_t>(fft.sizes.back())),
        rows(fft.points() / n),
        in(side_of(fft, fft.kind == kind::r2c)),
        out(side_of(fft, fft.kind == kind::c2r)) {}

  struct side {
    std::uint64_t columns;
    std::uint64_t parts;
    std::uint64_t pitch;
  };

  [[nodiscard]] side side_of(const fft_case& fft, bool real) const {
    const std::uint64_t half = n / 2 + 1;
    if (fft.kind == kind::c2c) return {n, 2, 2 * n};
    if (!real) return {half, 2, 2 * half};
    return {n, 1, fft.placement == tare::cufft::placement::in_place ? 2 * half : n};
  }

  std::vector<std::uint64_t> outer;
  std::uint64_t n;
  std::uint64_t rows;
  side in;
  side out;
};

/// a b / n, less its whole turns. Reducing first keeps the angle exact to the last bits.
double turns(std::uint64_t a, std::uint64_t b, std::uint64_t n) {
  __extension__ using wide = unsigned __int128;
  return static_cast<double>(static_cast<std::uint64_t>(wide{a} * b % n)) / static_cast<double>(n);
}

double outer_turns(const layout& shape, std::uint64_t row_a, std::uint64_t row_b) {
  double sum = 0;
  for (auto side = shape.outer.rbegin(); side != shape.outer.rend(); ++side) {
    sum += turns(row_a % *side, row_b % *side, *side);
    row_a /= *side;
    row_b /= *side;
  }
  return sum;
}

/// Outputs that share one pass over the input.
constexpr std::size_t lanes = 8;

using sums = std::array<std::complex<long double>, lanes>;

/// The defining sum for the outputs `wanted` of one transform. It goes in blocks that share a table
/// of twiddles, since a sine for each term would take seconds.
sums direct_sums(const layout& shape, bool inverse, const scalars& in, std::uint64_t transform,
                 const std::array<std::uint64_t, lanes>& wanted) {
  const double radians = (inverse ? 2 : -2) * std::acos(-1.0);
  const std::uint64_t block = std::min<std::uint64_t>(shape.in.columns, 512);
  std::vector<std::array<double, lanes>> cosines(block);
  std::vector<std::array<double, lanes>> sines(block);
  for (std::uint64_t j = 0; j < block; ++j) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const double angle = radians * turns(j, wanted[lane] % shape.out.columns, shape.n);
      cosines[j][lane] = std::cos(angle);
      sines[j][lane] = std::sin(angle);
    }
  }

  sums total{};
  for (std::uint64_t row = 0; row < shape.rows; ++row) {
    const std::uint64_t start = (transform * shape.rows + row) * shape.in.pitch;
    for (std::uint64_t first = 0; first < shape.in.columns; first += block) {
      std::array<double, lanes> real{};
      std::array<double, lanes> imaginary{};
      for (std::uint64_t j = first; j < std::min(first + block, shape.in.columns); ++j) {
        // A column of half a spectrum stands for its mirror image too.
        const double weight = inverse && j != 0 && 2 * j != shape.n ? 2 : 1;
        const double x = weight * in(start + j * shape.in.parts);
        const double y = shape.in.parts == 2 ? weight * in(start + 2 * j + 1) : 0;
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          real[lane] += x * cosines[j - first][lane] - y * sines[j - first][lane];
          imaginary[lane] += x * sines[j - first][lane] + y * cosines[j - first][lane];
        }
      }
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double turned = turns(first, wanted[lane] % shape.out.columns, shape.n) +
                              outer_turns(shape, row, wanted[lane] / shape.out.columns);
        total[lane] += complex(real[lane], imaginary[lane]) * std::polar(1.0, radians * turned);
      }
    }
  }
  return total;
}

}  // namespace

reference fft_reference(const fft_case& fft, const scalars& in) {
  const layout shape(fft);
  // A pass reads a whole transform, so large ones get only one for each end of the batch.
  const auto batch = static_cast<std::uint64_t>(fft.batch);
  const auto passes = std::clamp<std::uint64_t>((1U << 21U) / fft.points(), batch > 1 ? 2 : 1, 8);
  const auto transforms = sample_of(batch, passes);
  const auto outputs = sample_of(shape.rows * shape.out.columns, passes * lanes);
  reference right;
  for (std::uint64_t pass = 0; pass < passes; ++pass) {
    const bool last = pass + 1 == passes;
    const std::uint64_t transform = last ? batch - 1 : transforms[pass % transforms.size()];
    std::array<std::uint64_t, lanes> wanted{};
    for (std::size_t i = 0; i < lanes; ++i)
      wanted[i] = outputs[(pass * lanes + i) % outputs.size()];
    if (last) wanted.back() = outputs.back();
    const sums exact = direct_sums(shape, fft.kind == kind::c2r, in, transform, wanted);
    for (std::size_t i = 0; i < lanes; ++i) {
      const std::uint64_t row = transform * shape.rows + wanted[i] / shape.out.columns;
      const std::uint64_t at =
          row * shape.out.pitch + wanted[i] % shape.out.columns * shape.out.parts;
      const complex value(exact[i]);
      right.add(at, value.real());
      if (shape.out.parts == 2) right.add(at + 1, value.imag());
    }
  }
  return right;
}

reference convolution_reference(std::uint64_t n, const scalars& a, const scalars& b) {
  const std::uint64_t points = n * n * n;
  std::vector<complex> first(points);
  std::vector<complex> second(points);
  for (std::uint64_t i = 0; i < points; ++i) {
    first[i] = {a(2 * i), a(2 * i + 1)};
    second[i] = {b(2 * i), b(2 * i + 1)};
  }
  if (n == 0) return {};
  const auto back = [n](std::uint64_t from, std::uint64_t by) {
    return (from % n + n - by % n) % n;
  };
  reference right;
  for (const std::uint64_t at : sample_of(points, 16)) {
    complex sum;
    for (std::uint64_t row = 0; row < n * n; ++row) {
      const std::uint64_t other = back(at / (n * n), row / n) * n + back(at / n, row);
      for (std::uint64_t j = 0, k = at % n; j < n; ++j, k = (k == 0 ? n : k) - 1)
        sum += first[row * n + j] * second[other * n + k];
    }
    right.add(2 * at, sum.real());
    right.add(2 * at + 1, sum.imag());
  }
  return right;
}

std::vector<std::uint64_t> mirrored_columns(const fft_case& fft) {
  const auto n = static_cast<std::uint64_t>(fft.sizes.back());
  if (n % 2 == 1) return {0};
  return {0, n / 2};
}

scalars hermitian(const fft_case& fft, scalars raw) {
  return [shape = layout(fft), source = std::move(raw)](std::uint64_t at) {
    const std::uint64_t within = at % shape.in.pitch;
    if (within / 2 != 0 && within / 2 * 2 != shape.n) return source(at);
    const std::uint64_t row = at / shape.in.pitch % shape.rows;
    std::uint64_t mirror = 0;
    std::uint64_t stride = 1;
    for (auto side = shape.outer.rbegin(); side != shape.outer.rend(); ++side) {
      mirror += (*side - row / stride % *side) % *side * stride;
      stride *= *side;
    }
    const bool imaginary = at % 2 == 1;
    if (mirror > row) return source(at);
    if (mirror == row) return imaginary ? 0 : source(at);
    return (imaginary ? -1 : 1) * source(at - (row - mirror) * shape.in.pitch);
  };
}

}  // namespace suites
