// The fills, the cuBLAS handle, the cuFFT plan and the rows' check, on a real card.

#include <cmath>
#include <cstdlib>
#include <tare/cublas.hpp>
#include <tare/cufft.hpp>
#include <tare/fill.hpp>

#include "suites/output_check.hpp"
#include "support/testing.hpp"

using namespace testing;
using namespace tare::cufft;
using tare::cublas::math;

namespace {

template <class T>
void check_fill() {
  constexpr std::size_t count = 1'100'003;  // more than the grid has threads
  tare::device_buffer<T> buffer(count + 1);
  tare::fill_nan(buffer.data(), count + 1);
  CHECK(tare::count_not_finite(buffer.data(), count) == count);
  tare::fill_random(buffer.data(), count, 5);
  CHECK(tare::count_not_finite(buffer.data(), count + 1) == 1);
  const std::vector<T> values = buffer.to_host();
  using wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
  std::size_t different = 0;
  for (std::size_t i = 0; i < count; i += 13) {
    if (static_cast<wide>(values[i]) != tare::random_value<T>(5, i)) ++different;
  }
  CHECK(different == 0);
}

suites::scalars seeded(std::uint64_t seed) {
  return [seed](std::uint64_t i) { return tare::random_value<float>(seed, i); };
}

/// The errors' root mean square over the right values'.
double relative_error(const tare::device_buffer<float>& output, const suites::reference& right) {
  const std::vector<float> got = output.to_host();
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < right.places.size(); ++i) {
    error = std::hypot(error, got.at(right.places[i]) - right.values[i]);
    size = std::hypot(size, right.values[i]);
  }
  return error / size;
}

struct product : prepared {
  void run(tare::cublas::handle& blas, cudaStream_t s) {
    const float one = 1;
    const float zero = 0;
    TARE_CHECK(cublasSgemm(blas.on(s), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data(), n,
                           b.data(), n, &zero, c.data(), n));
  }

  static suites::reference right() {
    return suites::gemm_reference(suites::gemm_call({suites::type::fp32, n, n, n}), seeded(1),
                                  seeded(2));
  }

  static constexpr int n = 1024;
  tare::device_buffer<float> a = tare::random_buffer<float>(n * n, 1);
  tare::device_buffer<float> b = tare::random_buffer<float>(n * n, 2);
  tare::device_buffer<float> c = tare::random_buffer<float>(n * n, 3);
};

}  // namespace

GPU_TEST("the device's fill is the host's, and stops at its end") {
  check_fill<double>();
  check_fill<float>();
  check_fill<__half>();
  check_fill<__nv_bfloat16>();
  check_fill<__nv_fp8_e4m3>();
  check_fill<__nv_fp8_e5m2>();
  CHECK(tare::random_buffer<float2>(3, 5).to_host()[2].y == tare::random_value<float>(5, 5));
  CHECK(tare::random_buffer<std::uint16_t>(3, 5).to_host()[2] ==
        (tare::detail::draw(tare::detail::mix(5), 2) & 0xffffU));
}

GPU_TEST("infinities and NaNs are counted, and the largest numbers are not") {
  const tare::device_buffer<float> values(std::vector<float>{0, 3.4e38F, INFINITY, -INFINITY, NAN});
  CHECK(tare::count_not_finite(values.data(), values.size()) == 3);
}

TEST_CASE_METHOD(product, "a handle works on the timed stream, and under capture") {
  tare::cublas::handle blas;
  for (const tare::mode how : {tare::mode::cold, tare::mode::graph}) {
    tare::fill_nan(c.data(), c.size());
    const tare::result r =
        tare::measure([&](cudaStream_t s) { run(blas, s); }, with_samples(8, how));
    CHECK(r.valid());
    CHECK_FALSE(r.has(tare::pitfall::stray_work));
    CHECK(relative_error(c, right()) < 1e-5);
  }
}

TEST_CASE_METHOD(product, "TF32 never passes as FP32") {
  tare::cublas::handle blas;
  TARE_CHECK(cublasSetMathMode(blas.on(nullptr), CUBLAS_TF32_TENSOR_OP_MATH));
  CHECK(complaint([&] { run(blas, nullptr); }) == containing{"made for math::standard"});

  tare::cublas::handle fast(math::tf32);
  CHECK(fast.math_mode() == math::tf32);
  run(fast, nullptr);
  CHECK(relative_error(c, right()) < 1e-3);
  const bool has_tf32 = tare::detail::device_attribute(cudaDevAttrComputeCapabilityMajor) >= 8;
  CHECK((relative_error(c, right()) > 1e-5) == has_tf32);

  setenv("NVIDIA_TF32_OVERRIDE", "1", 1);
  const tare::scope_guard unset([] { unsetenv("NVIDIA_TF32_OVERRIDE"); });
  CHECK(complaint([] { return tare::cublas::handle(); }) == containing{"NVIDIA_TF32_OVERRIDE=1"});
}

TEST_CASE_METHOD(product, "a row's check finds a wrong sample, and a NaN that isn't sampled") {
  tare::cublas::handle blas;
  const auto check = [&](std::size_t spoiled, int byte) {
    const auto call = [&](cudaStream_t s) {
      run(blas, s);
      if (byte >= 0) TARE_CHECK(cudaMemsetAsync(c.data() + spoiled, byte, sizeof(float), s));
    };
    return suites::check_output<float>(call, {tare::input(a), tare::input(b)}, {c.data(), c.size()},
                                       right());
  };
  CHECK(check(0, -1).value_or(tare::output_error{1, 1, 1}).relative < 1e-5);
  const auto failure = [&](std::size_t spoiled, int byte) -> std::string {
    return thrown_by<std::runtime_error>([&] { check(spoiled, byte); }).what();
  };
  CHECK(failure(0, 0) == containing{"among the sampled outputs"});
  CHECK(failure(1, 0xff) == containing{"1 outputs are unwritten or not finite"});
}

GPU_TEST("a repeated in-place transform overflows, unless plan::time restores its input") {
  const transform fft{{4096}, kind::c2c, precision::fp32, placement::in_place};
  plan planned(fft);
  auto input = tare::random_buffer<float>(2 * 4096, 1);
  tare::device_buffer<float> output(input.size());
  const auto body = [&](tare::iteration& it) { planned.time(it, input.data(), output.data()); };
  const tare::result r = tare::measure(body, with_samples(40));
  CHECK(r.flops_per_second().has_value());
  CHECK(relative_error(output, suites::fft_reference(fft, seeded(1))) < 1e-5);

  for (int i = 0; i < 40; ++i) planned.execute(nullptr, input.data(), input.data());
  CHECK(tare::count_not_finite(input.data(), input.size()) > 0);
}

GPU_TEST("plan::time keeps the input of a complex-to-real transform") {
  const transform fft{{60, 60, 60}, kind::c2r};
  plan planned(fft);
  const auto input = tare::random_buffer<float>(fft.input_bytes() / sizeof(float), 1);
  tare::device_buffer<std::byte> output(fft.output_bytes());
  const std::vector<float> before = input.to_host();
  const auto body = [&](tare::iteration& it) { planned.time(it, input.data(), output.data()); };
  CHECK(tare::measure(body, with_samples(3)).valid());
  CHECK((input.to_host() == before));
}

GPU_TEST("a plan reports its cost, and refuses what cuFFT would get wrong") {
  plan prime({{65537}});
  CHECK(prime.planning_time().count() > 0);
  CHECK(prime.workspace_bytes() >= 65537 * sizeof(float2));
  tare::device_buffer<float2> data(65537);
  CHECK(complaint([&] { prime.execute(nullptr, data.data(), data.data()); }) ==
        containing{"out-of-place"});
  CHECK(complaint([] {
          return plan({{120}, kind::c2c, precision::fp16});
        }) == containing{"powers of two"});
}
