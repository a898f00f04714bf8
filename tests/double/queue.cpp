// The order and timing of work on streams.

#include <algorithm>
#include <cmath>
#include <utility>

#include "double/machine.hpp"

namespace sim {
namespace {

bool ended(const operation_ptr& op) { return !op || op->end >= 0; }

void run(operation& op) {
  double start = op.enqueued;
  for (const operation_ptr& earlier : op.after) start = std::max(start, earlier ? earlier->end : 0);
  op.end = start + op.run(start);
  op.after.clear();
  op.run = nullptr;
}

/// Works out when `last` ends. A gate that it waits for and that is still shut times out.
void finish(const operation_ptr& last) {
  std::vector<operation_ptr> waiting{last};
  while (!waiting.empty()) {
    const operation_ptr op = waiting.back();
    if (ended(op)) {
      waiting.pop_back();
    } else if (const auto open = std::find_if_not(op->after.begin(), op->after.end(), ended);
               open != op->after.end()) {
      waiting.push_back(*open);
    } else {
      run(*op);
    }
  }
}

bool breaks_blocking_captures(device& on) {
  bool any = false;
  for (CUstream_st* other : all_streams(on)) {
    if (other->blocking && other->capture) any = other->capture->broken = true;
  }
  return any;
}

}  // namespace

CUstream_st& resolve(device& on, cudaStream_t stream, bool per_thread) {
  if (stream == cudaStreamPerThread || (stream == nullptr && per_thread)) {
    return on.per_thread.try_emplace(std::this_thread::get_id(), CUstream_st{&on}).first->second;
  }
  return stream == nullptr || stream == cudaStreamLegacy ? on.legacy : *stream;
}

std::vector<CUstream_st*> all_streams(device& on) {
  std::vector<CUstream_st*> all(on.streams.begin(), on.streams.end());
  all.push_back(&on.legacy);
  for (auto& entry : on.per_thread) all.push_back(&entry.second);
  return all;
}

cudaError_t enqueue(CUstream_st& stream, const task& run_it, const operation_ptr& after) {
  constexpr int queue_depth = 1021;
  device& on = *stream.owner;
  pass(2);
  if (&on != current_context()) return cudaErrorInvalidResourceHandle;
  if (stream.capture) {
    if (stream.capture->broken) return cudaErrorStreamCaptureInvalidated;
    stream.capture->nodes.push_back({run_it, stream.last_nodes});
    stream.last_nodes = {stream.capture->nodes.size() - 1};
    stream.unjoined = true;
    return cudaSuccess;
  }
  const bool legacy = &stream == &on.legacy;
  if (legacy && breaks_blocking_captures(on)) return cudaErrorStreamCaptureImplicit;

  auto op = std::make_shared<operation>(operation{{stream.tail, on.barrier, after}, now(), run_it});
  if (stream.blocking) op->after.push_back(on.legacy.tail);
  if (stream.blocking && !legacy) on.legacy.ends_in_copy = false;
  if (legacy) {
    for (const CUstream_st* other : all_streams(on)) {
      if (other->blocking) op->after.push_back(other->tail);
    }
  }
  stream.tail = op;
  (*stream.given)[stream.engine] = now();
  if (state().gates.empty()) {
    on.queued = 0;
    finish(op);
  } else if (++on.queued > queue_depth) {
    wait_for(op);
  }
  return cudaSuccess;
}

task change_engine(CUstream_st& stream, cudaMemcpyKind engine) {
  if (stream.capture || std::exchange(stream.engine, engine) == engine)
    return [](double) { return 0.0; };
  double least = stream.owner->engine_change;
  if (least > 0 && engine != cudaMemcpyDefault)
    least = std::uniform_real_distribution(0.0, 2 * least)(state().random);
  return [least, poll = stream.owner->engine_poll, given = stream.given, engine](double ready) {
    return least + (poll > 0 ? poll - std::fmod(ready - given->at(engine), poll) : 0);
  };
}

cudaError_t enqueue_launched(CUstream_st& stream, const task& run_it) {
  const bool in_graph = stream.capture != nullptr;
  const double jitter = std::uniform_real_distribution(-0.1, 0.1)(state().random);
  device& on = *stream.owner;
  const task change = change_engine(stream, cudaMemcpyDefault);
  const double usual = in_graph ? 0 : launch_gap + jitter + (now() < on.flush_ends ? 1 : 0);
  const cudaError_t status = enqueue(stream, [run_it, usual, change, in_graph, &on](double start) {
    const double gap = usual + change(start);
    constexpr double slice = 2000;
    // A graph meets the bursts as a whole.
    const double held = in_graph ? 0 : on.rest_of_burst(start + gap);
    const double length = empty_kernel + run_it(start + gap + held);
    const double lost = in_graph ? 0 : held + on.lost_to_bursts(start + gap + held, length);
    on.note_use(start + gap + held, length);
    state().longest_kernel = std::max(state().longest_kernel, length);
    if (on.watchdog > 0 && length > on.watchdog) on.sticky = cudaErrorLaunchTimeout;
    const bool watched = gap > 0 && !ended(on.watcher);
    return gap + (watched ? 1.1 : 0) + length + lost +
           (on.time_sliced ? slice * static_cast<int>(length / slice) : 0);
  });
  stream.ends_in_copy = false;
  return status;
}

cudaError_t enqueue_kernel(CUstream_st& stream, const task& run_it) {
  const cudaError_t status = enqueue_launched(stream, run_it);
  if (status == cudaSuccess && state().launches_block && !stream.capture) wait_for(stream.tail);
  return status;
}

bool wait_for(const operation_ptr& last, double patience) {
  constexpr double wake_up = 3;
  finish(last);
  if (last && last->end > now()) pass(std::min(last->end - now() + wake_up, patience));
  return !last || last->end <= now();
}

cudaError_t drain(device& on) {
  for (const CUstream_st* stream : all_streams(on)) wait_for(stream->tail);
  wait_for(on.barrier);
  wait_for(on.watcher);
  wait_for(on.orphans);
  if (on.slow_wait > 0) pass(on.slow_wait);
  on.queued = 0;
  on.trim_pool(on.pool_threshold);
  return on.sticky;
}

bool breaks_capture(device& on) {
  bool any = false;
  for (CUstream_st* stream : all_streams(on)) {
    if (stream->capture && stream->capture->thread == std::this_thread::get_id()) {
      any = stream->capture->broken = true;
    }
  }
  return any;
}

}  // namespace sim
