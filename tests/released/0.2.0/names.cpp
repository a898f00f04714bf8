// The names that the manual gained in 0.2.0. What follows `main` is only built.

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <optional>
#include <tare/energy.hpp>
#include <tare/report.hpp>
#include <tare/tare.hpp>
#include <vector>

#include "../0.1.0/expect.hpp"

namespace {

using tare::duration;
using tare::pitfall;

/// Megabytes take long enough to time on any card.
constexpr std::size_t n = std::size_t{1} << 20U;

struct copying {
  const float* from;
  float* to;
  std::size_t count = n;
  void operator()(cudaStream_t s) const {
    TARE_CHECK(cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice, s));
  }
};

struct problem {
  problem() { TARE_CHECK(cudaMemcpy(x.data(), want.data(), 4 * n, cudaMemcpyHostToDevice)); }

  std::vector<float> want = std::vector<float>(n, 2);
  tare::device_buffer<float> x{n};
  tare::device_buffer<float> y{n};
  copying body{x.data(), y.data()};
  copying half{x.data(), y.data(), n / 2};
};

tare::options brief(tare::mode chosen = tare::mode::cold) {
  tare::options given{chosen};
  given.samples = 5;
  return given;
}

template <class Enum>
bool named(Enum value, std::string_view name) {
  return to_string(value) == name;
}

void settings() {
  EXPECT(named(pitfall::uneven, "uneven") && named(pitfall::less_work, "less_work"));
  EXPECT(named(pitfall::empty_kernel, "empty_kernel") && named(pitfall::untraced, "untraced"));
  EXPECT(named(pitfall::debug_build, "debug_build") && named(pitfall::bad_input, "bad_input"));
  EXPECT(named(pitfall::light_load, "light_load") && named(pitfall::slow_rank, "slow_rank"));
  HAS_TYPE(tare::result().write_back(), std::optional<duration>);

  const problem p;
  tare::options options = brief();
  EXPECT(options.gate);
  options.gate = false;
  options.accept = {pitfall::synchronizes};
  const tare::result r = tare::measure(p.body, options);
  EXPECT(r.valid() && !r.method().gated);
}

void operands() {
  problem p;
  const tare::operands data{tare::input(p.x.data(), n), tare::output(p.y.data(), n).expect(p.want)};
  const tare::result right = tare::measure(p.body, brief(), data);
  EXPECT(right.valid() && p.y.to_host() == p.want);
  EXPECT(close_to(right.bytes_per_second().value() * right.median().count(), 8 * n));
  const tare::result wrong = tare::measure(p.half, brief(), {tare::output(p.y)});
  EXPECT(!wrong.valid() && wrong.has(pitfall::wrong_result));

  const std::vector<double> nearly(n, 2.1);
  const auto within = [&](double relative, double absolute) {
    const tare::operands loose{tare::output(p.y).expect(nearly).tolerance(relative, absolute)};
    return tare::measure(p.body, brief(), loose).valid();
  };
  EXPECT(within(0.06, 0) && !within(0, 0.06));

  tare::device_buffer<float> other(n);
  const tare::operands both{tare::output(p.y), tare::output(other).expect(p.y)};
  EXPECT(tare::compare(p.body, copying{p.x.data(), other.data()}, brief(), both).valid());
  EXPECT(!tare::compare(p.body, p.half, brief(), {tare::output(p.y)}).valid());

  const std::vector<float> before(n, 3);
  TARE_CHECK(cudaMemcpy(p.y.data(), before.data(), 4 * n, cudaMemcpyHostToDevice));
  EXPECT(tare::measure(p.body, brief(), {tare::input(p.x), tare::in_out(p.y)}).valid());
  EXPECT(p.y.to_host() == before);
  thrown<tare::error>([&] {
    std::cout << tare::measure(p.body, brief(tare::mode::batch), {tare::in_out(p.y.data(), n)});
  });

  tare::pinned_buffer<float> zeros(16);
  for (std::size_t i = 0; i < zeros.size(); ++i) zeros.data()[i] = 0;
  tare::options options = brief();
  const tare::result flagged = tare::measure(p.body, options, {tare::input(zeros)});
  EXPECT(flagged.has(pitfall::bad_input) &&
         to_string(flagged).find("bad_input") != std::string::npos);
  options.accept = pitfall::bad_input;
  const tare::result accepted = tare::measure(p.body, options, {tare::input(zeros)});
  EXPECT(to_string(accepted).find("bad_input") == std::string::npos);
}

void rankings_and_reports() {
  problem p;
  const std::vector<tare::candidate> all{{"whole", p.body}, {"half", p.half}};
  const tare::ranking ranked = tare::rank(all, brief(), {tare::output(p.y)});
  EXPECT(ranked.valid() && ranked.best().name() == "whole" && prints(ranked));
  EXPECT(ranked.entries().size() == 2 && ranked.ties().size() == 1 && ranked.best().ties());
  EXPECT(ranked.best().interval().low <= ranked.best().ratio() && !ranked["half"].reason().empty());

  tare::report file;
  file.add("copy/type:fp32/n:1024", ranked.best().result());
  file.add("compared", tare::compare(p.body, p.body, brief()));
  file.add("ranked", ranked);
  for (const char* ending : {".json", ".csv", ".md"}) {
    const std::string path =
        std::filesystem::temp_directory_path() / ("tare-" + std::to_string(getpid()) + ending);
    file.save(path);
    std::ifstream in(path);
    const std::string text(std::istreambuf_iterator<char>(in), {});
    std::filesystem::remove(path);
    EXPECT(text.find("fp32") != std::string::npos && text.find("whole") != std::string::npos);
  }
}

}  // namespace

int main() { return run_all(settings, operands, rankings_and_reports); }

// Not every card counts energy.
void energies() {
  const problem p;
  tare::options options;
  options.flops = 2.0 * n;
  const tare::energy used = tare::measure_energy(p.body, options);
  EXPECT(used.valid() && prints(used) && used.timing().valid() && !used.has(pitfall::no_work));
  EXPECT(used.joules() > 0 && used.idle_watts() > 0 && used.time().count() > 0);
  EXPECT(used.joules_interval().low <= used.joules() && used.watts_interval().low <= used.watts());
  EXPECT(used.flops_per_joule_interval().value().low <= used.flops_per_joule().value());
  HAS_TYPE(used.findings(), std::vector<tare::finding>);
}

#ifdef WITH_cupti
#include <tare/cupti.hpp>

void explanations(void (&body)(cudaStream_t), const tare::operands& data) {
  using tare::limit;
  using tare::cupti::cause;
  HAS_TYPE(tare::cupti::measure(body, {}, data).busy(), duration);
  std::cout << tare::cupti::explain(body) << '\n';
  const tare::cupti::explanation why = tare::cupti::explain(body, {}, data, {"lts__t_bytes.sum"});
  std::cout << why.metric("lts__t_bytes.sum").value() << why.share_of_limit().value()
            << why.sentence() << why.median().count();
  for (const limit each :
       {limit::memory, limit::compute, limit::latency, limit::launch, limit::host, limit::unknown})
    std::cout << (why.limit() == each) << to_string(each);
  const tare::cupti::remark first = why.remarks().at(0);
  for (const cause each :
       {cause::few_blocks, cause::spills, cause::uncoalesced, cause::bank_conflicts, cause::atomics,
        cause::last_wave, cause::low_occupancy, cause::divergence, cause::no_tensor_cores,
        cause::extra_traffic})
    std::cout << (first.cause == each) << to_string(each) << first.text;
  const tare::cupti::kernel_facts& k = why.kernels().at(0);
  std::cout << k.name << k.phase << k.count << k.time.count() << k.grid[2] << k.block[2]
            << k.registers << k.local_bytes.value() << k.shared_bytes << k.waves
            << k.theoretical_occupancy << k.metrics.at("lts__t_bytes.sum");
  for (const std::optional<double>& counted :
       {k.achieved_occupancy, k.dram_bytes, k.l2_hit_rate, k.sectors_per_load, k.sectors_per_store,
        k.bank_conflicts, k.sm_use, k.tensor_use})
    std::cout << counted.value();
}
#endif

#ifdef WITH_gbench
#include <tare/axes.hpp>
#include <tare/fill.hpp>
#include <tare/gbench.hpp>

TARE_SWEEP("zipped", tare::zip(tare::integers("m", {1, 2}), tare::steps("k", 100, 200, 100)),
           tare::reals("scale", {0.5}), tare::strings("order", {"rows", "columns"}),
           [](benchmark::State& state, std::int64_t, std::int64_t, double, const std::string&) {
             tare::gbench::measure_with(
                 state, [](const tare::options&) { return tare::result(); }, brief());
           });

void sweeps(void (&naive)(cudaStream_t), void (&tiled)(cudaStream_t)) {
  tare::gbench::sweep(
      "copy", tare::types<float, double>("type"), tare::powers_of_two("items", 1 << 16, 1 << 24),
      [&](benchmark::State& state, auto type, std::int64_t items) {
        using T = typename decltype(type)::type;
        auto x = tare::random_buffer<T>(items, 1);
        tare::device_buffer<T> y(items);
        tare::gbench::measure(state, naive, {}, {tare::input(x), tare::in_out(y)});
        tare::gbench::rank(state, {{"naive", naive}, {"tiled", tiled}}, {}, {tare::output(y)});
      });
}
#endif

#ifdef WITH_mpi
#include <tare/mpi.hpp>

void ranks(void (&body)(cudaStream_t), const tare::operands& data) {
  tare::mpi::use_local_device(MPI_COMM_WORLD);
  tare::mpi::group all = MPI_COMM_WORLD;
  all.on_failure = [] {};
  all.patience = std::chrono::seconds(60);
  try {
    std::cout << tare::mpi::measure(all, body) << tare::mpi::compare(all, body, body);
    std::cout << tare::mpi::measure(all, body, {}, data).skew().count();
  } catch (const tare::mpi::rank_error& failed) {
    std::cout << failed.what() << failed.rank().value_or(-1);
  }
}
#endif
