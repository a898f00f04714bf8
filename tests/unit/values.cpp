// Options, sizes and printing, none of which needs a GPU.

#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <sstream>
#include <utility>
#include <vector>

#include "double/machine.hpp"
#include "support/folder.hpp"
#include "support/testing.hpp"

using namespace testing;
using tare::options;

GPU_TEST("a nonsense option is named, even without a GPU") {
  sim::state().device_count = 0;
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const std::vector<std::pair<std::string, std::function<void(options&)>>> cases{
      {"options.samples must be 1 or more, not 0", [](options& o) { o.samples = 0; }},
      {"options.samples", [](options& o) { o.samples = -5; }},
      {"options.precision", [](options& o) { o.precision = -0.1; }},
      {"options.precision", [](options& o) { o.precision = nan; }},
      {"options.precision", [](options& o) { o.precision = 5; }},
      {"options.max_time", [](options& o) { o.max_time = {}; }},
      {"options.max_time", [](options& o) { o.max_time = tare::duration(nan); }},
      {"never stop", [](options& o) { o.precision = 0, o.max_time = tare::duration(HUGE_VAL); }},
      {"options.min_effect", [](options& o) { o.min_effect = -1; }},
      {"options.bytes", [](options& o) { o.bytes = static_cast<std::uint64_t>(-8); }},
      {"options.flops", [](options& o) { o.flops = HUGE_VAL; }},
      {"options.items", [](options& o) { o.items = static_cast<std::uint64_t>(-1); }},
      {"options.device", [](options& o) { o.device = -1; }},
      {"options.mode", [](options& o) { o.mode = static_cast<tare::mode>(9); }},
      {"options.load", [](options& o) { o.load = static_cast<tare::load>(9); }},
      {"options.batch_size needs", [](options& o) { o.batch_size = 4; }},
      {"options.batch_size must", [](options& o) { o.mode = tare::mode::batch, o.batch_size = 0; }},
      {"options.lockstep needs", [](options& o) { o.lockstep = true; }},
      {"options.lockstep rules out",
       [](options& o) { o.lockstep = true, o.samples = 1, o.load = tare::load::sustained; }}};
  for (const auto& each : cases) {
    options given;
    each.second(given);
    CHECK(complaint([&] { tare::measure(spinning(1), given); }) == containing{each.first});
  }
  CHECK(complaint([] { tare::measure([](tare::iteration&) {}, {tare::mode::graph}); }) ==
        containing{"mode::graph"});
  CHECK(complaint([] { tare::measure([](tare::iteration&) {}, {tare::mode::batch}); }) ==
        containing{"mode::batch"});
}

TEST_CASE("sizes are multiplied in 64 bits, and never wrap") {
  CHECK(tare::checked_size(4096, 4096, 4096) == 68'719'476'736);
  CHECK(tare::checked_size(0, 5) == 0);
  CHECK(complaint([] { tare::checked_size(3, -2); }) == containing{"negative (-2)"});
  CHECK(complaint([] { tare::checked_size(1LL << 32, 1LL << 31); }) == containing{"overflows"});
  CHECK(complaint([] { return tare::device_buffer<double>(std::size_t{1} << 61U); }) ==
        containing{"overflows"});
  CHECK(complaint([] { return tare::pinned_buffer<char>(static_cast<std::size_t>(-1)); }) ==
        containing{"negative (-1)"});
  CHECK(complaint([] { tare::how_many_fit(0); }) == containing{"bytes_each"});
  CHECK(complaint([] { tare::how_many_fit(1, 95); }) == containing{"share"});
}

TEST_CASE("the host's room is the least of what the system and each control group allow") {
  namespace fs = std::filesystem;
  const folder temporary;
  const std::string root = temporary.path;
  const auto write = [&](const std::string& path, const char* text) {
    fs::create_directories(fs::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  };
  const auto room = [&] { return tare::detail::host_available_bytes(root.c_str()); };
  CHECK_FALSE(room());
  write("/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    1000 kB\n");
  CHECK(room() == 1'024'000);

  write("/proc/self/cgroup", "0::/outer/inner\n");
  write("/sys/fs/cgroup/outer/inner/memory.max", "max\n");
  write("/sys/fs/cgroup/outer/memory.max", "500000\n");
  write("/sys/fs/cgroup/outer/memory.current", "300000\n");
  write("/sys/fs/cgroup/outer/memory.stat", "anon 1\ninactive_file 50000\n");
  CHECK(room() == 250'000);
  write("/sys/fs/cgroup/outer/memory.stat", "anon 1\ninactive_file 50000\nactive_file 7000\n");
  CHECK(room() == 257'000);

  write("/proc/self/cgroup", "10:cpu:/other\n4:memory:/unseen/from/here\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "70000\n");
  write("/sys/fs/cgroup/memory/memory.usage_in_bytes", "90000\n");
  CHECK(room() == 0);
  write("/sys/fs/cgroup/memory/memory.stat",
        "active_file 1\ntotal_inactive_file 15000\ntotal_active_file 8000\n");
  CHECK(room() == 3000);
}

GPU_TEST("every sticky status is a lost context, and an unusable driver is no device") {
  const auto failing = [](int code) { return [=] { TARE_CHECK(static_cast<cudaError_t>(code)); }; };
  for (const int code : {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911})
    CHECK(thrown_by<tare::context_lost>(failing(code)).code() == code);
  CHECK(complaint(failing(721)) == containing{"compute-sanitizer"});
  CHECK(complaint(failing(810)) == containing{"MPS server"});
  for (const int code : {34, 35, 100, 803, 804})
    CHECK(thrown_by<tare::no_device>(failing(code)).code() == code);
  CHECK(complaint(failing(804)) == containing{"forward-compatibility"});
}

TEST_CASE("figures get sensible units") {
  using namespace tare::detail;
  CHECK(std::string(time_text(0.86e-6).c_str()) == "860 ns");
  CHECK(std::string(time_text(2.8512e-6).c_str()) == "2.851 µs");
  CHECK(std::string(time_text(999.99e-6).c_str()) == "1 ms");
  CHECK(std::string(time_text(86'400).c_str()) == "86400 s");
  CHECK(std::string(size_text(1536).c_str()) == "1.5 KiB");
  CHECK(std::string(rate_text(51.2e12, "FLOP/s").c_str()) == "51.2 TFLOP/s");
}

TEST_CASE("a result prints in a few lines") {
  auto data = std::make_shared<tare::detail::result_data>();
  data->median = 10e-6;
  data->interval = {9.8e-6, 10.2e-6};
  data->spread = 64e-9;
  data->gross = 12.2e-6;
  data->loop = 12.5e-6;
  data->enqueue = 3e-6;
  data->first_call = 1.5e-3;
  data->sm_clock = 1.98e9;
  data->peak_bandwidth = 4e12;
  data->amount = {10'000'000, 2e6, 0};
  data->how.gated = true;
  data->stop = tare::stop_reason::precision;
  data->samples.resize(64);
  data->findings.push_back({tare::pitfall::drift, "it moved 5%d.", "Hold it."});
  std::ostringstream out;
  out << tare::result(data);
  CHECK(out.str() ==
        "10 µs (95%: 9.8 µs to 10.2 µs; spread 64 ns)\n"
        "  cold, burst, gated; 64 samples, stopped on precision; SM clock 1980 MHz\n"
        "  12.5 µs in a loop; enqueue 3 µs; first call 1.5 ms\n"
        "  1 TB/s (25.0% of peak), 200 GFLOP/s\n"
        "  drift: it moved 5%d. Hold it.");

  data->findings = {
      {tare::pitfall::no_work, std::string(200, 'x') + " nothing ran.", "Run something."}};
  CHECK(to_string(tare::result(data)) == "no valid time\n  no_work:\n    " + std::string(200, 'x') +
                                             "\n    nothing ran. Run something.");
  CHECK(to_string(tare::result()) == "no valid time");
  CHECK(complaint([] { (void)tare::result().median(); }) == containing{"nothing was measured"});
}
