// What the card can do at best: the rates of copies, and the cost of launches.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "checked.hpp"
#include "kernels.hpp"
#include "summary.hpp"

namespace suites {
namespace {

using benchmark::State;

verdict check_copy(std::size_t count, const scalars& copied) {
  verdict seen;
  for (const std::uint64_t at : sample_of(count)) {
    seen.compare(at, copied(at), tare::random_value<float>(1, at), 0);
  }
  return seen;
}

void copy_on_device(State& state, std::uint64_t bytes) {
  const auto from = tare::random_buffer<float>(bytes / sizeof(float), 1);
  auto to = poisoned_buffer<float>(from.size());
  const auto call = [&](cudaStream_t s) {
    TARE_CHECK(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice, s));
  };
  const auto check = [&](const scalars& out) { return check_copy(to.size(), out); };
  the_summary().copied(route::d2d, bytes, check_and_measure(state, {2 * bytes}, to, call, check));
}

void copy_with_host(State& state, bool upload, bool pinned, std::uint64_t bytes) {
  const std::size_t count = bytes / sizeof(float);
  auto device = tare::random_buffer<float>(count, 1);
  tare::pinned_buffer<float> locked(pinned ? count : 0);
  std::vector<float> pageable(pinned ? 0 : count);
  float* const host = pinned ? locked.data() : pageable.data();
  if (upload) {
    TARE_CHECK(cudaMemcpy(host, device.data(), bytes, cudaMemcpyDeviceToHost));
    tare::fill_nan(device.data(), count);
  } else {
    std::fill_n(host, count, NAN);
  }
  float* const to = upload ? device.data() : host;
  const auto call = [&](cudaStream_t s) {
    TARE_CHECK(cudaMemcpyAsync(to, upload ? host : device.data(), bytes, cudaMemcpyDefault, s));
  };

  call(nullptr);
  TARE_CHECK(cudaDeviceSynchronize());
  const auto not_finite = [](float value) { return !std::isfinite(value); };
  const std::uint64_t missing = upload
                                    ? tare::count_not_finite(to, count)
                                    : tare::checked_size(std::count_if(to, to + count, not_finite));
  require(state, check_copy(count, stored(to)).with_not_finite(missing));

  if (pinned) {
    the_summary().copied(upload ? route::h2d : route::d2h, bytes,
                         tare::gbench::measure(state, call, options_for({bytes})));
  } else {
    // The host does part of a pageable copy, and waits for the rest.
    const auto body = [&](tare::iteration& it) { it.time_host({}, [&] { call(it.stream()); }); };
    tare::gbench::measure(state, body, options_for({bytes}));
  }
}

/// On the host's clock, from the first launch to the last kernel's end: the gate would hide the
/// very cost that is asked for.
void launches(State& state, bool from_graph, int kernels) {
  tare::device_buffer<unsigned> counter(std::vector<unsigned>(1));
  const tare::stream stream;
  const auto kernel = [&](cudaStream_t s) { increment(s, counter.data()); };
  const tare::repeated_graph graph(stream, from_graph ? kernels : 0, kernel);
  const auto body = [&](tare::iteration& it) {
    it.time_host({}, [&] {
      if (from_graph) return graph.launch(it.stream());
      for (int i = 0; i < kernels; ++i) kernel(it.stream());
    });
    if (it.index() > 0) return;
    verdict seen;
    seen.compare(0, counter.to_host().front(), kernels, 0);
    require(state, seen);
  };
  const tare::options options = options_for({0, 0, tare::checked_size(kernels)});
  the_summary().launched(from_graph, kernels, tare::gbench::measure(state, body, options));
}

}  // namespace

row transfer_row(route way, bool pinned, std::uint64_t bytes) {
  const std::string size = "/bytes:" + std::to_string(bytes);
  if (way == route::d2d) {
    return {"transfer/direction:d2d/memory:device" + size,
            [=](State& state) { copy_on_device(state, bytes); }};
  }
  return {std::string("transfer/direction:") + (way == route::h2d ? "h2d" : "d2h") +
              (pinned ? "/memory:pinned" : "/memory:pageable") + size,
          [=](State& state) { copy_with_host(state, way == route::h2d, pinned, bytes); }};
}

row launch_row(bool graph, int kernels) {
  return {std::string("launch/via:") + (graph ? "graph" : "stream") +
              "/kernels:" + std::to_string(kernels),
          [=](State& state) { launches(state, graph, kernels); }};
}

}  // namespace suites
