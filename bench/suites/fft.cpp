// The cuFFT rows.

#include <cstring>
#include <list>
#include <string>
#include <tare/cufft.hpp>
#include <vector>

#include "checked.hpp"
#include "kernels.hpp"

namespace suites {
namespace {

using benchmark::State;
using tare::cufft::kind;
using tare::cufft::placement;
using tare::cufft::plan;
using tare::cufft::precision;

/// Writes `width` scalars of `values` into each row of `data`, from the scalar `first` on.
template <class T>
void write_column(tare::device_buffer<T>& data, std::size_t pitch, std::size_t first,
                  std::size_t width, const scalars& values) {
  const std::size_t height = data.size() / pitch;
  std::vector<T> column(height * width);
  for (std::size_t i = 0; i < column.size(); ++i) {
    column[i] = static_cast<T>(values(i / width * pitch + first + i % width));
  }
  const std::size_t bytes = width * sizeof(T);
  if (pitch * sizeof(T) <= INT32_MAX) {  // the widest that a 2-D copy takes
    TARE_CHECK(cudaMemcpy2D(data.data() + first, pitch * sizeof(T), column.data(), bytes, bytes,
                            height, cudaMemcpyHostToDevice));
  } else {
    for (std::size_t i = 0; i < height; ++i) {
      TARE_CHECK(cudaMemcpy(data.data() + i * pitch + first, &column[i * width], bytes,
                            cudaMemcpyHostToDevice));
    }
  }
  TARE_CHECK(cudaDeviceSynchronize());
}

template <class T>
void transform(State& state, const fft_case& fft) {
  auto input = tare::random_buffer<T>(fft.input_bytes() / sizeof(T), 1);
  auto output = poisoned_buffer<T>(fft.output_bytes() / sizeof(T));
  plan planned(fft);
  const auto n = static_cast<std::size_t>(fft.sizes.back());
  const std::size_t pitch = 2 * (n / 2 + 1);
  const scalars values = fft.kind == kind::c2r ? hermitian(fft, seeded<T>(1)) : seeded<T>(1);
  if (fft.kind == kind::c2r) {
    for (const std::uint64_t j : mirrored_columns(fft))
      write_column(input, pitch, 2 * j, 2, values);
  }
  const reference right = fft_reference(fft, values);

  if (!planned.overwrites_input()) {
    const auto call = [&](cudaStream_t s) { planned.execute(s, input.data(), output.data()); };
    return check_and_measure(state, fft.work(), call, tare::input(input), output, right);
  }
  // The plan works on a copy, so `input` is only read.
  const auto body = [&](tare::iteration& it) {
    planned.time(it, input.data(), output.data());
    if (it.index() == 0 && fft.kind == kind::c2r && fft.placement == placement::in_place)
      write_column(output, pitch, n, pitch - n, [](std::uint64_t) { return 0.0; });  // the padding
  };
  check_and_measure(state, fft.work(), body, tare::input(input), output, right);
}

void any_transform(State& state, const fft_case& fft) {
  if (fft.precision == precision::fp64) return transform<double>(state, fft);
  if (fft.precision == precision::fp32) return transform<float>(state, fft);
  // Outputs are about the square root of the points in size, and FP16 ends at 65,504.
  if (fft.points() > 1U << 26U) return tare::gbench::skip(state, "the output would overflow FP16");
  if (tare::checked_size(fft.points(), fft.batch) > 4'000'000'000) {
    return tare::gbench::skip(state, "cuFFT's limit in FP16 is 4 billion elements");
  }
  transform<__half>(state, fft);
}

/// Says which of the sizes are faster than `given`, and than every smaller one.
void report_padding(State& state, const fft_case& given, const std::vector<tare::candidate>& sizes,
                    const tare::ranking& ranked) {
  const std::optional<tare::ranking::entry> own = finisher(ranked, size_text(given.sizes));
  if (!own) return;
  constexpr double least_gain = 1.02;  // the padding itself would cost more than that
  std::string faster;
  double to_beat = own->interval().low;
  for (const tare::candidate& size : sizes) {
    const std::optional<tare::ranking::entry> other = finisher(ranked, size.name());
    if (own->ties() || !other || least_gain * other->interval().high >= to_beat) continue;
    to_beat = other->interval().low;
    const double gain = own->ratio() / other->ratio();
    faster += (faster.empty() ? "" : "; ") + other->name() + " is " + gain_text(gain);
  }
  state.counters["padding_gains"] = faster.empty() ? 0 : 1;
  remark(state, faster.empty() ? "no larger size is faster" : faster);
}

/// Races an out-of-place C2C or R2C transform against larger ones, in the same buffers.
template <class T>
void padding(State& state, const fft_case& given) {
  std::vector<fft_case> all{given};
  for (const auto& sizes : padded_sizes(given.sizes)) all.emplace_back(given).sizes = sizes;
  std::size_t most = 0;
  for (const fft_case& fft : all) most = std::max({most, fft.input_bytes(), fft.output_bytes()});
  auto input = tare::random_buffer<T>(most / sizeof(T), 1);
  tare::device_buffer<T> output(input.size());
  std::list<plan> plans;
  std::vector<tare::candidate> sizes;
  for (const fft_case& fft : all) {
    const auto call = [&, planned = &plans.emplace_back(fft)](cudaStream_t s) {
      planned->execute(s, input.data(), output.data());
    };
    const std::size_t count = fft.output_bytes() / sizeof(T);
    tare::fill_nan(output.data(), count);
    check_output<T>(call, tare::input(input), {output.data(), count},
                    fft_reference(fft, seeded<T>(1)));
    sizes.emplace_back(size_text(fft.sizes), call);
  }
  report_padding(state, given, sizes, tare::gbench::rank(state, sizes, options_for(given.work())));
}

/// The host's side of a job: random complex FP32 input, and a poisoned place for the output.
struct staged {
  staged(std::size_t inputs, std::size_t outputs) : input(inputs), output(outputs) {
    tare::fill_random(input.data(), inputs, 1);
    std::memset(output.data(), 0xff, output.size_bytes());
  }

  void upload(tare::iteration& it, float2* to) const {
    it.time("upload", {input.size_bytes()}, [&](cudaStream_t s) {
      TARE_CHECK(cudaMemcpyAsync(to, input.data(), input.size_bytes(), cudaMemcpyHostToDevice, s));
    });
  }

  void download(tare::iteration& it, const float2* from) {
    it.time("download", {output.size_bytes()}, [&](cudaStream_t s) {
      TARE_CHECK(
          cudaMemcpyAsync(output.data(), from, output.size_bytes(), cudaMemcpyDeviceToHost, s));
    });
  }

  /// The check comes last, so that the row's first plan is the first of its size. A wrong output
  /// still takes the row's time away.
  template <class Job>
  void measure_and_check(State& state, const tare::work& amount, const Job& job,
                         const reference& right) const {
    if (!tare::gbench::measure(state, job, host_options_for(amount)).valid()) return;
    record(state, check_output<float>(job, tare::input(input),
                                      {&output.data()->x, 2 * output.size()}, right));
  }

  tare::pinned_buffer<float2> input;
  tare::pinned_buffer<float2> output;
};

/// One transform from start to finish, as a program that makes only one would pay for it.
void phases(State& state, const fft_case& fft) {
  const std::size_t count = tare::checked_size(fft.points(), fft.batch);
  staged host(count, count);
  auto input = poisoned_buffer<float2>(count);
  auto output = poisoned_buffer<float2>(count);
  const auto body = [&](tare::iteration& it) {
    plan planned = it.time_host("plan", [&] { return plan(fft); });
    host.upload(it, input.data());
    planned.time(it, input.data(), output.data(), tare::cufft::direction::forward, "transform");
    host.download(it, output.data());
  };
  const tare::work amount = fft.work();
  host.measure_and_check(state, {2 * amount.bytes, amount.flops}, body,
                         fft_reference(fft, seeded<float>(1)));
}

/// The circular convolution of two cubes: both forward, their product, and one transform back.
void convolution(State& state, std::int64_t n) {
  const fft_case fft{{n, n, n}};
  const std::size_t count = fft.points();
  const tare::work one = fft.work();
  const tare::work product{3 * count * sizeof(float2), 8 * static_cast<double>(count)};
  staged host(2 * count, count);
  auto cubes = poisoned_buffer<float2>(2 * count);
  auto spectra = poisoned_buffer<float2>(2 * count);
  auto output = poisoned_buffer<float2>(count);
  const auto body = [&](tare::iteration& it) {
    plan planned = it.time_host("plan", [&] { return plan(fft); });
    host.upload(it, cubes.data());
    it.time("forward", {2 * one.bytes, 2 * one.flops}, [&](cudaStream_t s) {
      planned.execute(s, cubes.data(), spectra.data());
      planned.execute(s, cubes.data() + count, spectra.data() + count);
    });
    it.time("multiply", product, [&](cudaStream_t s) {
      multiply(s, spectra.data(), spectra.data() + count, count, 1 / static_cast<float>(count));
    });
    planned.time(it, spectra.data(), output.data(), tare::cufft::direction::inverse, "inverse");
    host.download(it, output.data());
  };
  const auto second = [&](std::uint64_t i) { return tare::random_value<float>(1, 2 * count + i); };
  const std::uint64_t copied = host.input.size_bytes() + host.output.size_bytes();
  host.measure_and_check(
      state, {3 * one.bytes + product.bytes + copied, 3 * one.flops + product.flops}, body,
      convolution_reference(tare::checked_size(n), seeded<float>(1), second));
}

}  // namespace

row fft_row(const fft_case& fft) {
  return {"fft/" + keys_of(fft), [fft](State& state) { any_transform(state, fft); }};
}

row fft_length_row(const fft_case& fft) {
  const std::string keys = keys_of(fft);
  return {"fft_length/" + keys.substr(0, keys.find('/')) + "/n:" + size_text(fft.sizes),
          fft_row(fft).run};
}

row fft_padding_row(const fft_case& fft) {
  const auto run = fft.precision == precision::fp64 ? padding<double> : padding<float>;
  return {"tune/fft/" + keys_of(fft), [fft, run](State& state) { run(state, fft); }};
}

row fft_phases_row(const std::vector<std::int64_t>& sizes, std::int64_t batch) {
  fft_case fft{sizes};
  fft.batch = batch;
  return {"fft_phases/" + keys_of(fft), [fft](State& state) { phases(state, fft); }};
}

row convolution_row(std::int64_t n) {
  return {"convolution/type:fp32/n:" + std::to_string(n),
          [n](State& state) { convolution(state, n); }};
}

}  // namespace suites
