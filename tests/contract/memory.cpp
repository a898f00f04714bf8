// Buffers, budgets and leaks.

#include <numeric>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::pitfall;

namespace {

/// The bytes an iteration that a leak finding states.
double leak_rate(const tare::result& r) {
  const std::string evidence = finding_of(r, pitfall::leak).evidence;
  return std::stod(evidence.substr(evidence.find('(') + 1));
}

}  // namespace

GPU_TEST("buffers own their memory, move, and hold data") {
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 0);
  tare::device_buffer<int> first(values);
  tare::device_buffer<int> second(5);
  second = std::move(first);
  CHECK(second.to_host() == values);
  CHECK(second.size_bytes() == 4000);
  CHECK(first.size() == 0);  // NOLINT(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  CHECK(tare::device_buffer<int>(0).data() == nullptr);

  tare::pinned_buffer<int> pinned(values.size());
  TARE_CHECK(cudaMemcpy(pinned.data(), second.data(), pinned.size_bytes(), cudaMemcpyDeviceToHost));
  CHECK(std::vector<int>(pinned.begin(), pinned.end()) == values);
}

GPU_TEST("a failed allocation states the bytes asked for and free") {
  const std::uint64_t total = tare::snapshot_memory().device_total;
  const auto error =
      thrown_by<tare::out_of_memory>([&] { return tare::device_buffer<double>(total); });
  CHECK(error.requested_bytes() == 8 * total);
  CHECK(error.free_bytes().value() <= total);
  CHECK(std::string(error.what()) == containing{std::to_string(8 * total) + " bytes"});
  CHECK(std::string(error.what()) == containing{"of device memory free"});
}

GPU_TEST("a pinned request beyond the host's memory is refused at once") {
  const std::uint64_t room = tare::detail::host_available_bytes().value();
  const auto error =
      thrown_by<tare::out_of_memory>([&] { return tare::pinned_buffer<char>(2 * room); });
  CHECK(error.requested_bytes() == 2 * room);
  CHECK(std::string(error.what()) == containing{"refused to pin"});
}

GPU_TEST("as many as how_many_fit says do fit in the budget, and one more doesn't") {
  const std::size_t each = GENERATE(700 * KiB, 3 * MiB, 100 * MiB + 1);
  const tare::memory_snapshot before = tare::snapshot_memory();
  const auto budget = static_cast<double>(before.device_used + 301 * MiB);
  std::vector<tare::device_buffer<char>> held(
      tare::how_many_fit(each, budget / static_cast<double>(before.device_total)));
  for (auto& buffer : held) buffer = tare::device_buffer<char>(each);
  CHECK(static_cast<double>(tare::snapshot_memory().device_used) <= budget);
  for (int i = 0; i < (each < MiB ? 200 : 1); ++i) held.emplace_back(each);
  CHECK(static_cast<double>(tare::snapshot_memory().device_used) > budget);
  CHECK(tare::how_many_fit(1, 1e-9) == 0);
}

GPU_TEST("a body that leaks is marked, with the bytes an iteration") {
  const std::size_t each = GENERATE(is_watched() ? 4 * KiB : 256 * KiB, 64 * KiB, 4 * MiB);
  std::vector<tare::device_buffer<char>> leaked;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    leaked.emplace_back(each);
    workload::spin(s, 10);
  });
  CHECK(leak_rate(r) == near{static_cast<double>(each), 0.1 * static_cast<double>(each)});
  CHECK(us(r.median()) == spin_of(10));
}

GPU_TEST("a leak from the pool is seen to the byte") {
  std::vector<void*> leaked;
  const tare::scope_guard clean_up([&] {
    for (void* block : leaked) cudaFreeAsync(block, nullptr);
    cudaDeviceSynchronize();
  });
  const tare::result r = tare::measure([&](cudaStream_t s) {
    TARE_CHECK(cudaMallocAsync(&leaked.emplace_back(), KiB, s));
    workload::spin(s, 10);
  });
  CHECK(leak_rate(r) == near{KiB, 1});
}

GPU_TEST("a leak stops the sampling long before the card is full, even with a fixed count") {
  const std::uint64_t free = tare::snapshot_memory().device_free;
  const std::size_t parts = GENERATE(std::size_t{400}, std::size_t{20}, std::size_t{5});
  std::vector<tare::device_buffer<char>> leaked;
  const tare::result r = tare::measure(
      [&](cudaStream_t s) {
        leaked.emplace_back(free / parts);
        workload::spin(s, 10);
      },
      with_samples(1'000'000));
  CHECK(r.has(pitfall::leak));
  CHECK(r.stop_reason() == tare::stop_reason::finding);
  CHECK(leaked.size() <= parts / 10 + 4);
  CHECK(r.valid());
}

GPU_TEST("growth that ends is no leak") {
  const std::size_t first = GENERATE(std::size_t{0}, std::size_t{7});
  const std::size_t count = GENERATE(std::size_t{1}, std::size_t{12});
  std::vector<tare::device_buffer<char>> cache;
  std::size_t calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    if (calls++ >= first && cache.size() < count) cache.emplace_back(8 * MiB);
    workload::spin(s, 500);
  });
  CHECK(cache.size() == count);
  CHECK(pitfalls(r).empty());
}

GPU_TEST("a pool that reuses its pages is no leak") {
  const tare::result r = tare::measure(
      [](cudaStream_t s) {
        void* block = nullptr;
        TARE_CHECK(cudaMallocAsync(&block, 8 * MiB, s));
        workload::spin(s, 10);
        TARE_CHECK(cudaFreeAsync(block, s));
      },
      with_samples(200));
  CHECK_FALSE(r.has(pitfall::leak));
  CHECK_FALSE(r.has(pitfall::stray_work));
}
