// cuBLAS and cuFFT under measurement and under capture.

#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cufft.h>

#include <cstdlib>
#include <tare/cublas.hpp>
#include <tare/fill.hpp>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::pitfall;

namespace {

struct libraries : prepared {
  libraries() { TARE_CHECK(cublasCreate(&blas)); }
  libraries(const libraries&) = delete;
  libraries& operator=(const libraries&) = delete;
  ~libraries() { cublasDestroy(blas); }

  /// y += x
  void axpy(cudaStream_t stream) {
    const float one = 1;
    TARE_CHECK(cublasSetStream(blas, stream));
    TARE_CHECK(cublasSaxpy(blas, n, &one, x.data(), 1, y.data(), 1));
  }

  static constexpr int n = 4096;
  cublasHandle_t blas = nullptr;
  tare::device_buffer<float> x{std::vector<float>(n, 1)};
  tare::device_buffer<float> y{std::vector<float>(n, 0)};
};

}  // namespace

TEST_CASE_METHOD(libraries, "library statuses are checked and named") {
  const tare::error of_blas =
      thrown_by([&] { TARE_CHECK(cublasSetMathMode(nullptr, CUBLAS_DEFAULT_MATH)); });
  CHECK(of_blas.library() == "cuBLAS");
  CHECK(std::string(of_blas.what()) == containing{"CUBLAS_STATUS_NOT_INITIALIZED"});
  cufftHandle plan = 0;
  const tare::error of_fft = thrown_by([&] { TARE_CHECK(cufftPlan1d(&plan, -1, CUFFT_C2C, 1)); });
  CHECK(of_fft.library() == "cuFFT");
  CHECK(std::string(of_fft.what()) == containing{"CUFFT_INVALID_SIZE"});
  thrown_by<tare::out_of_memory>([] { TARE_CHECK(CUFFT_ALLOC_FAILED); });
}

GPU_TEST("a variable that makes cuBLAS emulate FP32 or FP64 is refused") {
  for (const char* name : {"CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
    const tare::scope_guard unset([&] { unsetenv(name); });
    setenv(name, "1", 1);
    CHECK(complaint([] { return tare::cublas::handle(); }) == containing{name});
    setenv(name, "0", 1);
    CHECK_NOTHROW(tare::cublas::handle());
  }
}

GPU_TEST("a math mode that makes cuBLAS emulate FP32 or FP64 is refused") {
  for (const int bits : {4, 8, 4 | 8, 8 | 3, 4 | 16}) {
    tare::cublas::handle blas;
    // An older cuBLAS knows none of them.
    if (cublasSetMathMode(blas.on(nullptr), static_cast<cublasMath_t>(bits)) !=
        CUBLAS_STATUS_SUCCESS) {
      CHECK((bits != 4 || CUBLAS_VER_MAJOR < 13));
      continue;
    }
    CHECK(complaint([&] { return blas.on(nullptr); }) == containing{"emulation"});
  }
}

TEST_CASE_METHOD(libraries, "cuBLAS and cuFFT are measured in every mode") {
  cufftHandle plan = 0;
  TARE_CHECK(cufftPlan1d(&plan, n / 2, CUFFT_C2C, 1));
  const tare::scope_guard destroy([&] { cufftDestroy(plan); });
  const auto fft = [&](cudaStream_t s) {
    TARE_CHECK(cufftSetStream(plan, s));
    TARE_CHECK(cufftExecC2C(plan, reinterpret_cast<cufftComplex*>(x.data()),
                            reinterpret_cast<cufftComplex*>(y.data()), CUFFT_FORWARD));
  };
  for (const mode how : {mode::cold, mode::hot, mode::batch, mode::graph}) {
    for (const tare::result& r :
         {tare::measure(fft, {how}), tare::measure([&](cudaStream_t s) { axpy(s); }, {how})}) {
      CHECK((pitfalls(r).empty() || (how == mode::batch && pitfalls(r) == "host_bound")));
      CHECK(us(r.median()) == near{10, 9.5});
    }
  }
}

TEST_CASE_METHOD(libraries, "a repeated graph of cuBLAS calls computes what the calls would") {
  const tare::stream stream;
  tare::repeated_graph(stream, 50'001, [&](cudaStream_t s) { axpy(s); }).launch();
  CHECK((y.to_host() == std::vector<float>(n, 50'001)));
}

TEST_CASE_METHOD(libraries, "a result returned to the host synchronizes, and can't be captured") {
  float sum = 0;
  const auto dot = [&](cudaStream_t s) {
    TARE_CHECK(cublasSetStream(blas, s));
    TARE_CHECK(cublasSdot(blas, n, x.data(), 1, x.data(), 1, &sum));
  };
  CHECK(tare::measure(dot).has(pitfall::synchronizes));
  CHECK(sum == n);
  CHECK(complaint([&] { tare::measure(dot, {mode::graph}); }) == containing{"can't be captured"});
  CHECK(tare::measure([&](cudaStream_t s) { axpy(s); }, {mode::graph}).valid());
}

GPU_TEST("plans that are never destroyed are a leak, and plans under a guard are not") {
  const bool leaks = GENERATE(true, false);
  std::vector<cufftHandle> plans;
  const tare::scope_guard destroy_all([&] {
    for (const cufftHandle plan : plans) cufftDestroy(plan);
  });
  const tare::result r = tare::measure([&](tare::iteration& it) {
    cufftHandle plan = 0;
    TARE_CHECK(cufftPlan3d(&plan, 64, 64, 64, CUFFT_C2C));
    const tare::scope_guard destroy(
        [&] { leaks ? plans.push_back(plan) : void(cufftDestroy(plan)); });
    it.time(spinning(10));
  });
  CHECK(pitfalls(r) == (leaks ? "leak" : ""));
}

TEST_CASE_METHOD(libraries, "rests hold a power-hungry GEMM at the time of its first calls") {
  constexpr int size = 8192;
  const auto a = tare::random_buffer<__half>(std::size_t{size} * size, 1);
  tare::device_buffer<__half> c(a.size());
  const auto gemm = [&](cudaStream_t s) {
    const float one = 1;
    const float zero = 0;
    TARE_CHECK(cublasSetStream(blas, s));
    TARE_CHECK(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, size, size, size, &one, a.data(),
                            CUDA_R_16F, size, a.data(), CUDA_R_16F, size, &zero, c.data(),
                            CUDA_R_16F, size, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
  const double first = us(tare::measure(gemm, with_samples(6)).median());
  const tare::result r = tare::measure(gemm, with_samples(150));
  CHECK(us(r.median()) == near{first, 0.02 * first});
  CHECK_FALSE(r.has(pitfall::throttled));
}

GPU_TEST("a GEMM is flagged for FLOPs that are counted eight times, and for zeros") {
  constexpr int n = 4096;
  constexpr std::size_t count = std::size_t{n} * n;
  tare::cublas::handle blas;
  auto a = tare::random_buffer<__nv_bfloat16>(count, 1);
  const auto b = tare::random_buffer<__nv_bfloat16>(count, 2);
  tare::device_buffer<__nv_bfloat16> c(count);
  const auto gemm = [&](cudaStream_t s) {
    const float one = 1;
    const float zero = 0;
    TARE_CHECK(cublasGemmEx(blas.on(s), CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a.data(),
                            CUDA_R_16BF, n, b.data(), CUDA_R_16BF, n, &zero, c.data(), CUDA_R_16BF,
                            n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
  tare::options given = with_samples(10);
  given.flops = tare::cublas::gemm_work<__nv_bfloat16>(n, n, n).flops;
  const auto measure = [&] {
    return tare::measure(gemm, given, {tare::input(a), tare::input(b), tare::output(c)});
  };
  const tare::result sound = measure();
  CAPTURE(sound);
  CHECK_FALSE((sound.has(pitfall::above_peak) || sound.has(pitfall::bad_input)));

  given.flops *= 8;
  TARE_CHECK(cudaMemset(a.data(), 0, 2 * count));
  CHECK(pitfalls(measure()) == containing{"bad_input above_peak"});
}
