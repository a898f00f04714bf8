// How often tare::compare is wrong, beside the usual way: time one side, then the other.

#include <cuda_bf16.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <tare/cublas.hpp>
#include <tare/fill.hpp>
#include <tare/tare.hpp>
#include <thread>
#include <vector>

#include "claims.hpp"
#include "host.hpp"
#include "support/workloads.hpp"

namespace {

using body = std::function<void(cudaStream_t)>;
using tare::verdict;
using validation::seconds_of;
using workload::spinning;
namespace claims = validation::claims;

__global__ void negate(unsigned n, float* x) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    x[i] = -x[i];
}

/// Twenty calls of one between two events, then twenty of the other.
double ratio_one_after_the_other(const body& baseline, const body& candidate) {
  const tare::stream stream;
  const auto time = [&](const body& side) {
    tare::stopwatch watch(stream);
    side(stream);
    watch.start();
    for (int i = 0; i < 20; ++i) side(stream);
    watch.stop();
    return watch.elapsed();
  };
  const tare::duration first = time(baseline);
  return time(candidate) / first;
}

verdict by_threshold(double ratio, double effect) {
  if (ratio < 1 - effect) return verdict::faster;
  return ratio > 1 + effect ? verdict::slower : verdict::same;
}

struct tally {
  int right = 0;
  int wrong = 0;
  double least = 1e9;
  double most = 0;

  void add(verdict said, verdict truth, double ratio) {
    right += said == truth ? 1 : 0;
    wrong += said != truth && said != verdict::unsure ? 1 : 0;
    least = std::min(least, ratio);
    most = std::max(most, ratio);
  }
};

/// Prints both ways, and returns the tally of tare::compare.
tally trial(const char* name, int times, const body& baseline, const body& candidate, verdict truth,
            const tare::options& options = {}) {
  tally paired;
  double slowest = 0;
  std::vector<double> effects;
  for (int i = 0; i < times; ++i) {
    tare::comparison c;
    const double seconds = seconds_of([&] { c = tare::compare(baseline, candidate, options); });
    slowest = std::max(slowest, seconds);
    effects.push_back(c.smallest_effect());
    paired.add(c.verdict(), truth, c.ratio());
  }
  // The other way is judged against compare's usual threshold. A busy bus widens a few of them.
  const double effect = validation::median(effects);
  tally usual;
  for (int i = 0; i < times; ++i) {
    // In burst load, a heavy body starts from a rested card, as it would in a fresh run.
    if (options.load == tare::load::burst && times < 40)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const double ratio = ratio_one_after_the_other(baseline, candidate);
    usual.add(by_threshold(ratio, effect), truth, ratio);
  }
  std::printf("%-36s%5d |%6d%6d%7d%8.4f%8.4f%8.3f |%6d%8.4f%8.4f\n", name, times, paired.right,
              paired.wrong, times - paired.right - paired.wrong, paired.least, paired.most, slowest,
              usual.wrong, usual.least, usual.most);
  std::fflush(stdout);
  return paired;
}

tare::options within(double seconds, tare::load load = tare::load::burst) {
  tare::options options{tare::mode::cold, load};
  options.max_time = tare::duration(seconds);
  return options;
}

/// While it lives, every core of the host has other work.
class busy_host {
 public:
  busy_host() : threads_(std::thread::hardware_concurrency()) {
    for (std::thread& each : threads_)
      each = std::thread([this] {
        while (!is_over_) {
        }
      });
  }
  busy_host(const busy_host&) = delete;
  busy_host& operator=(const busy_host&) = delete;
  ~busy_host() {
    is_over_ = true;
    for (std::thread& each : threads_) each.join();
  }

 private:
  std::atomic<bool> is_over_{false};
  std::vector<std::thread> threads_;
};

/// So many microseconds on the host, and then `work`.
body after_host_work(double microseconds, const body& work) {
  return [=](cudaStream_t s) {
    const auto end = std::chrono::steady_clock::now() + tare::duration(1e-6 * microseconds);
    while (std::chrono::steady_clock::now() < end) {
    }
    work(s);
  };
}

body and_wait(const body& work) {
  return [=](cudaStream_t s) {
    work(s);
    TARE_CHECK(cudaStreamSynchronize(s));
  };
}

/// Prints `loop()` beside a loop of 30 ms by the host's clock, and returns whether they agree.
bool loops_agree(const char* name, const body& work) {
  constexpr int tries = 9;
  const tare::stream stream;
  std::vector<double> brief;
  std::vector<double> lengthy;
  std::vector<double> errors;
  for (int i = 0; i < tries; ++i) {
    brief.push_back(tare::measure(work).loop().value().count());
    const int calls = static_cast<int>(0.03 / brief.back());
    lengthy.push_back(seconds_of([&] {
                        for (int call = 0; call < calls; ++call) work(stream);
                        stream.synchronize();
                      }) /
                      calls);
    errors.push_back(std::abs(brief.back() / lengthy.back() - 1));
  }
  std::printf("%-36s%10.2f%10.2f%9.1f%%%9.1f%%\n", name, 1e6 * validation::median(brief),
              1e6 * validation::median(lengthy), 100 * validation::median(errors),
              100 * *std::max_element(errors.begin(), errors.end()));
  return 100 * validation::median(errors) <= claims::loop_gap_percent;
}

void autotune(tare::device_buffer<float>& x) {
  const auto launch = [&](unsigned blocks, unsigned threads) -> body {
    return [=, &x](cudaStream_t s) {
      negate<<<blocks, threads, 0, s>>>(static_cast<unsigned>(x.size()), x.data());
    };
  };
  std::vector<body> candidates(500);
  for (unsigned i = 0; i < candidates.size(); ++i)
    candidates[i] = launch(256 * (1 + i / 10), 128 * (1 + i % 10));
  std::vector<tare::comparison> all;
  const double seconds =
      seconds_of([&] { all = tare::compare(launch(1024, 256), candidates, within(0.015)); });
  const auto count = [&](auto holds) { return std::count_if(all.begin(), all.end(), holds); };
  std::printf(
      "\n500 launch configurations, 100 of them illegal and at most 15 ms each, took %.1f s: "
      "%ld verdicts, %ld failures.\n",
      seconds, count([](const tare::comparison& c) { return c.verdict() != verdict::unsure; }),
      count([](const tare::comparison& c) { return !c.failure().empty(); }));
}

}  // namespace

int main() try {
  cudaDeviceProp card{};
  TARE_CHECK(cudaGetDeviceProperties(&card, 0));
  constexpr std::size_t largest = 8192;
  const auto a = tare::random_buffer<__nv_bfloat16>(largest * largest, 1);
  const auto b = tare::random_buffer<__nv_bfloat16>(a.size(), 2);
  tare::device_buffer<__nv_bfloat16> c(a.size());
  auto x = tare::random_buffer<float>(std::size_t{1} << 26U, 3);
  tare::cublas::handle blas;
  const auto gemm = [&](int n) -> body {
    return [&, n](cudaStream_t s) {
      const float one = 1;
      const float zero = 0;
      TARE_CHECK(cublasGemmEx(blas.on(s), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data(),
                              CUDA_R_16BF, n, b.data(), CUDA_R_16BF, n, &zero, c.data(),
                              CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    };
  };
  const body stream_through = [&](cudaStream_t s) {
    negate<<<1024, 256, 0, s>>>(1U << 24U, x.data());
  };
  tare::measure(spinning(0));

  std::printf("%s\n%41s |%-43s |%s\n%-36s%5s |%6s%6s%7s%16s%8s |%6s%16s\n", card.name, "",
              " tare::compare", " one after the other", "", "runs", "right", "wrong", "unsure",
              "ratios", "most s", "wrong", "ratios");
  const auto itself = [&](const char* name, int times, const body& work,
                          const tare::options& options = {}) {
    return trial(name, times, work, work, verdict::same, options).wrong;
  };
  const body on_host = after_host_work(50, spinning(10));
  const auto short_ones = [&](int times) {
    return itself("spin 2 us, against itself", times, spinning(2)) +
           itself("negate 64 MiB, against itself", times, stream_through, within(0.1)) +
           itself("BF16 GEMM 1024, against itself", times, gemm(1024), within(0.1)) +
           itself("50 us on the host, against itself", times, on_host, within(0.1)) +
           itself("a body that waits, against itself", times, and_wait(spinning(20)), within(0.1));
  };
  int wrong = short_ones(37);
  wrong += itself("BF16 GEMM 8192, against itself", 11, gemm(largest), within(0.5));
  wrong +=
      itself("the same, on the power cap", 4, gemm(largest), within(0.5, tare::load::sustained));
  std::this_thread::sleep_for(std::chrono::seconds(1));  // or the first verdict waits for the clock
  constexpr int gains = 100;
  constexpr int losses = 20;
  const tally gain =
      trial("spin 100 us, against 1% less", gains, spinning(100), spinning(99), verdict::faster);
  const tally loss = trial("50 us on the host, against 21% more", losses, on_host,
                           after_host_work(61.5, spinning(10)), verdict::slower);
  std::puts("With every core of the host busy:");
  const int wrong_when_busy = (busy_host(), short_ones(40));
  autotune(x);

  std::printf("\n%-36s%10s%10s%10s%10s\n", "In a loop, us", "loop()", "30 ms", "usual gap",
              "largest");
  const std::array agree{loops_agree("spin 100 us", spinning(100)),
                         loops_agree("negate 64 MiB", stream_through),
                         loops_agree("BF16 GEMM 2048", gemm(2048)),
                         loops_agree("50 us on the host", on_host),
                         loops_agree("a bare launch", spinning(0)),
                         loops_agree("spin 20 us, and a wait", and_wait(spinning(20)))};

  const bool met = wrong + wrong_when_busy == 0 &&
                   100 * gain.right >= claims::changes_found_percent * gains &&
                   100 * loss.right >= claims::changes_found_percent * losses &&
                   std::count(agree.begin(), agree.end(), false) == 0;
  std::printf(
      "False verdicts in 200: %d, and %d on a busy host (must: 0). Changes found: %d of %d on the "
      "GPU, and %d of %d on the host (must: %d%%). Usual gaps must be within %g%%. %s\n",
      wrong, wrong_when_busy, gain.right, gains, loss.right, losses, claims::changes_found_percent,
      claims::loop_gap_percent, met ? "Met." : "MISSED.");
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
