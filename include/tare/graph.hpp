#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <tare/detail/capture.hpp>
#include <tare/detail/function_ref.hpp>
#include <tare/detail/kept.hpp>
#include <tare/detail/rig.hpp>
#include <tare/memory.hpp>
#include <tare/scope_guard.hpp>
#include <tare/stream.hpp>

namespace tare {
namespace detail {

/// Enqueues one run of a body, given its index, and keeps what it returns.
using indexed_body = function_ref<cudaStream_t, std::int64_t, kept_values&>;

/// Cuts many runs of a body into graphs of a size that is quick to build.
class chunker {
 public:
  chunker(cudaStream_t stream, indexed_body body)
      : rig_(stream, std::nullopt), recorder_(rig_), body_(body) {}

  /// Runs `first` and on. A `checked` capture makes sure that no work escapes it.
  TARE_DETAIL_COLD executable build(std::int64_t first, std::int64_t runs, kept_values& kept,
                                    bool checked) {
    const auto work = [&](cudaStream_t stream) {
      for (std::int64_t i = 0; i < runs; ++i) body_(stream, first + i, kept);
    };
    const auto count = static_cast<double>(runs);
    const double began = host_now();
    const graph captured =
        checked ? recorder_.record_whole(work, count * host_each_) : recorder_.record(work);
    host_each_ = (host_now() - began) / count;
    const std::size_t nodes = node_count(captured);
    total_nodes_ += nodes;
    nodes_each_ = std::max(1.0, static_cast<double>(nodes) / count);
    return instantiate(captured, rig_.stream());
  }

  /// Enough nodes that the gap between two replays is under 1% of even the shortest kernels' time.
  [[nodiscard]] std::int64_t fitting_runs(std::int64_t left) const noexcept {
    constexpr double nodes_a_chunk = 640;
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(nodes_a_chunk / nodes_each_), 1,
                                    left);
  }

  void require_work() const {
    if (total_nodes_ > 0) return;
    misuse("the graph is empty: the body enqueued nothing on the stream that it was given.");
  }

 private:
  rig rig_;
  recorder recorder_;
  indexed_body body_;
  double host_each_ = 0;
  double nodes_each_ = 1;
  std::size_t total_nodes_ = 0;
};

TARE_DETAIL_COLD inline std::int64_t checked_runs(std::int64_t count) {
  if (count < 0)
    misuse(format("a graph's count must be 0 or more, not %lld.", static_cast<long long>(count)));
  return count;
}

TARE_DETAIL_COLD inline void launch_chunks(cudaStream_t stream, std::int64_t count,
                                           indexed_body body) {
  if (checked_runs(count) == 0) return;
  chunker chunks(stream, body);
  std::optional<kept_values> in_flight;
  const scope_guard drain([stream] { discard(cudaStreamSynchronize(stream)); });
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t runs = done == 0 ? 1 : chunks.fitting_runs(count - done);
    kept_values kept;
    const executable next = chunks.build(done, runs, kept, done == 1 || count == 1);
    TARE_CHECK(cudaStreamSynchronize(stream));  // so that no more than two chunks exist
    in_flight.emplace(std::move(kept));
    launch(next, stream);  // the driver keeps a graph that is destroyed in flight until it ends
    done += runs;
  }
  TARE_CHECK(cudaStreamSynchronize(stream));
  chunks.require_work();
}

}  // namespace detail

/// Any number of runs of a body from one small graph, replayed. Building it takes the same time and
/// memory whatever the count.
///
/// Host-side arguments are frozen at capture: the body is called a few hundred times, and every
/// replay repeats the values of those calls. For a body that needs its index, see `run_in_chunks`.
class repeated_graph {
 public:
  /// Waits for the device, then captures `body(stream)`. None of its work runs yet.
  template <class Body, bool PerThread = detail::per_thread_here>
  repeated_graph(cudaStream_t stream, std::int64_t count, Body&& body)
      : stream_(detail::explicit_stream(stream, PerThread)), count_(detail::checked_runs(count)) {
    build([&](cudaStream_t on, std::int64_t, detail::kept_values& kept) {
      kept.add_result_of(body, on);
    });
  }

  /// Enqueues exactly `count()` runs on the stream, and doesn't wait for them.
  TARE_DETAIL_COLD void launch() const { launch_on(stream_); }

  /// The same on another stream of that device, such as the one that `measure` passes in.
  template <bool PerThread = detail::per_thread_here>
  void launch(cudaStream_t stream) const {
    launch_on(detail::explicit_stream(stream, PerThread));
  }

  [[nodiscard]] std::int64_t count() const noexcept { return count_; }
  /// Runs in the graph that is replayed.
  [[nodiscard]] std::int64_t chunk_size() const noexcept { return chunk_size_; }

 private:
  TARE_DETAIL_COLD void build(detail::indexed_body body) {
    if (count_ == 0) return;
    detail::chunker chunks(stream_, body);
    {
      detail::kept_values unused;
      chunks.build(0, 1, unused, false);  // loads the body's kernels, and counts its nodes
    }
    chunk_size_ = chunks.fitting_runs(count_);
    chunk_ = chunks.build(0, chunk_size_, *kept_, true);
    chunks.require_work();
    if (count_ % chunk_size_ != 0) rest_ = chunks.build(0, count_ % chunk_size_, *kept_, false);
  }

  TARE_DETAIL_COLD void launch_on(cudaStream_t stream) const {
    for (std::int64_t i = 0; i < count_ / chunk_size_; ++i) detail::launch(chunk_, stream);
    if (rest_) detail::launch(rest_, stream);
  }

  cudaStream_t stream_;
  std::int64_t count_;
  std::int64_t chunk_size_ = 1;
  std::unique_ptr<detail::kept_values> kept_ = std::make_unique<detail::kept_values>();
  detail::executable chunk_;
  detail::executable rest_;
};

/// Runs `body(stream, index)` for each index below `count`, from graphs that are captured in turn,
/// and waits for them. Memory stays bounded, but every run costs the host its capture.
template <class Body, bool PerThread = detail::per_thread_here>
void run_in_chunks(cudaStream_t stream, std::int64_t count, Body&& body) {
  detail::launch_chunks(detail::explicit_stream(stream, PerThread), count,
                        [&](cudaStream_t on, std::int64_t index, detail::kept_values& kept) {
                          kept.add_result_of(body, on, index);
                        });
}

}  // namespace tare
