// A CUB reduction and sort, over types and sizes. Try --tare_axis=items=1000000
// --tare_axis=type=fp32.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <tare/fill.hpp>
#include <tare/gbench.hpp>

const auto types = tare::types<std::int32_t, std::int64_t, float>("type");
const auto sizes = tare::integers("items", {1 << 16, 1 << 20, 1 << 24});

TARE_SWEEP("reduce", types, sizes, [](benchmark::State& state, auto type, std::uint64_t items) {
  using T = typename decltype(type)::type;
  const auto in = tare::random_buffer<T>(items, 1);
  tare::device_buffer<T> sum(1);
  std::size_t bytes = 0;
  TARE_CHECK(cub::DeviceReduce::Sum(nullptr, bytes, in.data(), sum.data(), items));
  tare::device_buffer<char> room(bytes);
  tare::options options;
  options.items = items;
  const auto reduce = [&](cudaStream_t s) {
    TARE_CHECK(cub::DeviceReduce::Sum(room.data(), bytes, in.data(), sum.data(), items, s));
  };
  tare::gbench::measure(state, reduce, options, {tare::input(in), tare::output(sum)});
});

TARE_SWEEP("sort", types, sizes, [](benchmark::State& state, auto type, std::uint64_t items) {
  using T = typename decltype(type)::type;
  const auto in = tare::random_buffer<T>(items, 1);
  tare::device_buffer<T> out(items);
  std::size_t bytes = 0;
  TARE_CHECK(cub::DeviceRadixSort::SortKeys(nullptr, bytes, in.data(), out.data(), items));
  tare::device_buffer<char> room(bytes);
  tare::options options;
  options.items = items;
  const auto sort = [&](cudaStream_t s) {
    TARE_CHECK(cub::DeviceRadixSort::SortKeys(room.data(), bytes, in.data(), out.data(), items, 0,
                                              8 * sizeof(T), s));
  };
  tare::gbench::measure(state, sort, options, {tare::input(in), tare::output(out)});
});

TARE_BENCHMARK_MAIN();
