// Every public name of <tare/cublas.hpp>, <tare/cufft.hpp> and <tare/fill.hpp>, and the statuses
// that TARE_CHECK takes. What needs no card comes first.

#include <cuda.h>

#include <complex>
#include <cstddef>
#include <tare/cublas.hpp>
#include <tare/cufft.hpp>
#include <tare/fill.hpp>
#include <tare/tare.hpp>
#include <vector>

#ifdef WITH_cusparse
#include <cusparse.h>
#endif
#ifdef WITH_cusolver
#include <cusolverDn.h>
#endif
#ifdef WITH_curand
#include <curand.h>
#endif
#ifdef WITH_nccl
#include <nccl.h>
#endif

#include "expect.hpp"

namespace {

namespace blas = tare::cublas;
namespace fft = tare::cufft;

static_assert(move_only<blas::handle> && move_only<fft::plan> && copyable<fft::transform>);
static_assert(blas::handle::default_workspace_bytes == 32 << 20);

template <class... Enum>
constexpr bool count_from_zero(Enum... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}
static_assert(count_from_zero(fft::kind::c2c, fft::kind::r2c, fft::kind::c2r));
static_assert(count_from_zero(fft::precision::fp16, fft::precision::fp32, fft::precision::fp64));
static_assert(count_from_zero(fft::placement::out_of_place, fft::placement::in_place));
static_assert(count_from_zero(fft::direction::forward, fft::direction::inverse));

bool does(const tare::work& amount, std::uint64_t bytes, double flops) {
  return amount.bytes == bytes && close_to(amount.flops, flops);
}

template <class Status>
bool belongs(Status code, const char* library) {
  TARE_CHECK(Status{});
  const auto failure = thrown<tare::error>([&] { TARE_CHECK(code); });
  return failure.library() == library && failure.code() == static_cast<int>(code);
}

void counts() {
  EXPECT(is(blas::math::standard, 0, "standard") && is(blas::math::tf32, 1, "tf32"));
  EXPECT(does(blas::gemm_work<float>(2, 3, 4), 104, 48));
  EXPECT(does(blas::gemm_work<__half, float>(2, 3, 4, 10), 640, 480));
  EXPECT(does(blas::gemv_work<float>(2, 3), 44, 12) && does(blas::syr_work<float>(3), 60, 12));
  EXPECT(does(blas::axpy_work<float>(5), 60, 10) && does(blas::dot_work<double>(5), 80, 10));

  const fft::transform usual{{16}};
  EXPECT(usual.kind == fft::kind::c2c && usual.precision == fft::precision::fp32);
  EXPECT(usual.placement == fft::placement::out_of_place && usual.batch == 1);
  EXPECT(usual.sizes == std::vector<std::int64_t>{16} && does(usual.work(), 256, 320));
  fft::transform real{{4, 8}, fft::kind::r2c, fft::precision::fp64, fft::placement::in_place, 3};
  EXPECT(real.points() == 32 && real.input_bytes() == 960 && real.output_bytes() == 960);
  real.placement = fft::placement::out_of_place;
  EXPECT(real.input_bytes() == 768 && does(real.work(), 1728, 1200));

  EXPECT(tare::random_value<float>(1, 0) == 0x1.85aee4p-1);
  EXPECT(tare::random_value<__half>(2, 5) == -0x1.968p-1);
}

void statuses() {
  EXPECT(belongs(CUBLAS_STATUS_INVALID_VALUE, "cuBLAS") && belongs(CUFFT_INVALID_SIZE, "cuFFT"));
  EXPECT(belongs(CUDA_ERROR_INVALID_VALUE, "CUDA driver"));
#ifdef WITH_cusparse
  EXPECT(belongs(CUSPARSE_STATUS_INVALID_VALUE, "cuSPARSE"));
#endif
#ifdef WITH_cusolver
  EXPECT(belongs(CUSOLVER_STATUS_INVALID_VALUE, "cuSOLVER"));
#endif
#ifdef WITH_curand
  EXPECT(belongs(CURAND_STATUS_OUT_OF_RANGE, "cuRAND"));
#endif
#ifdef WITH_nccl
  EXPECT(belongs(ncclInvalidArgument, "NCCL"));
#endif
}

template <class T>
void fills(std::uint64_t scalars_each) {
  tare::device_buffer<T> data = tare::random_buffer<T>(100, 1);
  EXPECT(data.size() == 100 && tare::count_not_finite(data.data(), 100) == 0);
  tare::fill_nan(data.data(), 100);
  tare::fill_random(data.data(), 90, 2);
  EXPECT(tare::count_not_finite(data.data(), 100) == 10 * scalars_each);
  EXPECT(std::abs(tare::random_value<T>(1, 7)) < 1);
}

template <class... Types>
void each_fills(std::uint64_t scalars_each) {
  (fills<Types>(scalars_each), ...);
}

void test_data() {
  each_fills<double, float, __half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2>(1);
  each_fills<double2, float2, __half2, __nv_bfloat162, std::complex<float>, std::complex<double>>(
      2);
  fills<float4>(4);
  EXPECT(tare::random_buffer<double>(8, 3).to_host()[7] == tare::random_value<double>(3, 7));
  EXPECT(tare::random_buffer<int>(8, 3).to_host() != tare::random_buffer<int>(8, 4).to_host());
}

void handles() {
  blas::handle usual;
  blas::handle fast(blas::math::tf32, 4 << 20);
  EXPECT(usual.math_mode() == blas::math::standard && fast.math_mode() == blas::math::tf32);
  EXPECT(usual.workspace_bytes() == blas::handle::default_workspace_bytes);
  EXPECT(fast.workspace_bytes() == 4 << 20 && fast.workspace() != nullptr);

  const tare::stream stream;
  const tare::device_buffer<float> x(std::vector<float>(64, 2));
  tare::device_buffer<float> on_device(1);
  float on_host = 0;
  TARE_CHECK(cublasSdot(usual.on(stream), 64, x.data(), 1, x.data(), 1, &on_host));
  TARE_CHECK(cublasSdot(usual.on(stream, CUBLAS_POINTER_MODE_DEVICE), 64, x.data(), 1, x.data(), 1,
                        on_device.data()));
  EXPECT(on_host == 256 && on_device.to_host()[0] == 256);
}

void plans() {
  using complex = std::complex<float>;
  const fft::transform shape{{1024}, fft::kind::c2c, fft::precision::fp32, {}, 1024};
  fft::plan plan(shape);
  HAS_TYPE(plan.get(), cufftHandle);
  HAS_TYPE(plan.workspace_bytes(), std::size_t);
  EXPECT(plan.shape().batch == 1024 && plan.planning_time() > tare::duration(0));
  EXPECT(!plan.overwrites_input() && fft::plan({{64}, fft::kind::c2r}).overwrites_input());

  const tare::stream stream;
  tare::device_buffer<complex> input(std::vector<complex>(1 << 20, 1));
  tare::device_buffer<complex> output(input.size());
  plan.execute(stream, input.data(), output.data());
  plan.execute(stream, output.data(), input.data(), fft::direction::inverse);
  EXPECT(std::abs(input.to_host()[5] - complex(1024)) < 1);

  tare::options given;
  given.samples = 5;
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        plan.time(it, input.data(), output.data());
        plan.time(it, input.data(), output.data(), fft::direction::inverse, "back");
      },
      given);
  EXPECT(r.phases().size() == 2 && r.phase("back").flops_per_second());
}

}  // namespace

int main() { return run_all(counts, statuses, test_data, handles, plans); }
