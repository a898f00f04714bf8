// The runtime calls that depend on the default-stream mode. This file is compiled once in each
// mode, and the CUDA header renames the second set.

#include <algorithm>
#include <cstring>
#include <utility>

#include "double/driver.hpp"
#include "double/machine.hpp"
#include "double/memory.hpp"

namespace {

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool per_thread = true;
#else
constexpr bool per_thread = false;
#endif

/// Larger transfers take their time, but move no data.
constexpr std::size_t largest_moved = 4 * sim::page;

cudaError_t on_stream(cudaStream_t stream, const std::function<cudaError_t(CUstream_st&)>& body) {
  return sim::context_call(
      [&](sim::device& on) { return body(sim::resolve(on, stream, per_thread)); });
}

cudaError_t synchronize(CUstream_st& stream) {
  if (sim::breaks_capture(*stream.owner)) return cudaErrorStreamCaptureUnsupported;
  sim::wait_for(stream.tail);
  stream.owner->trim_pool(stream.owner->pool_threshold);
  return stream.owner->sticky;
}

}  // namespace

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*version*/,
#else
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** funcPtr,
#endif
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  return sim::runtime_call([&] {
    *funcPtr = sim::driver_function(symbol);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return on_stream(stream, synchronize); }

/// A long wait goes by in large steps, so that polling is quick.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return on_stream(stream, [](CUstream_st& on) {
    return sim::wait_for(on.tail, 1000) ? on.owner->sticky : cudaErrorNotReady;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return on_stream(stream, [&](CUstream_st& on) {
    return sim::enqueue(on, [=](double) {
      fn(userData);
      return 20.0;
    });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return on_stream(stream, [&](CUstream_st& on) {
    if (event->owner != on.owner) return cudaErrorInvalidResourceHandle;
    event->captured_on = on.capture ? &on : nullptr;
    event->last_nodes = on.last_nodes;
    if (on.capture) return cudaSuccess;
    const double length = event->timed ? 1.28 + on.owner->event_delay() : 0;
    const cudaError_t status = sim::enqueue(on, [length](double) { return length; });
    event->mark = on.tail;
    return status;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return on_stream(stream, [&](CUstream_st& on) {
    for (CUstream_st* joined : sim::all_streams(*on.owner)) joined->ends_in_copy = false;
    if (event->captured_on == nullptr)
      return sim::enqueue(
          on, [](double) { return 0.3; }, event->mark);
    event->captured_on->unjoined = false;
    if (!on.capture) on.last_nodes.clear();
    on.capture = event->captured_on->capture;
    on.last_nodes.insert(event->last_nodes.begin(), event->last_nodes.end());
    return cudaSuccess;
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return on_stream(stream, [&](CUstream_st& on) {
    if (count == 0) return cudaSuccess;
    if (count < largest_moved / 4) std::memset(devPtr, value, count);
    const double gap =
        count >= sim::page / 8 && !on.capture ? sim::launch_gap : 0;  // a large one is a kernel
    return sim::enqueue(on, [=](double) { return gap + 0.74 + static_cast<double>(count) / 1e6; });
  });
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return cudaMemsetAsync(devPtr, value, count, nullptr);
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return on_stream(stream, [&](CUstream_st& on) {
    const double latency = on.owner->copy_latency + sim::change_engine(on, kind);
    const cudaError_t status = sim::enqueue(on, [=](double) {
      if (count <= largest_moved) std::memcpy(dst, src, count);
      return latency + static_cast<double>(count) / 50e3;
    });
    if (!on.capture) on.ends_in_copy = true;
    const bool pageable =
        sim::space_of(dst) == sim::space::pageable || sim::space_of(src) == sim::space::pageable;
    return status == cudaSuccess && pageable ? synchronize(on) : status;
  });
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(dst, src, count, kind, nullptr);
  return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}

cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t hStream) {
  return on_stream(hStream, [&](CUstream_st& on) {
    *devPtr = sim::allocate(*on.owner, sim::space::pool, size);
    return *devPtr == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
  });
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t /*hStream*/) {
  return sim::release_call([&] { sim::release(devPtr); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return on_stream(stream, [&](CUstream_st& on) {
    *pCaptureStatus = on.capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return on_stream(stream, [](CUstream_st& on) {
    if (&on == &on.owner->legacy) return cudaErrorStreamCaptureUnsupported;
    ++sim::state().captures;
    on.last_nodes.clear();
    on.capture = std::make_shared<sim::capture>(sim::capture{{}, std::this_thread::get_id()});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  // The capture ends even if the call is made to fail.
  const std::lock_guard guard(sim::lock());
  CUstream_st& origin = sim::resolve(*sim::current_context(), stream, per_thread);
  const std::shared_ptr<sim::capture> ended = std::exchange(origin.capture, nullptr);
  bool unjoined = false;
  for (CUstream_st* other : sim::all_streams(*origin.owner)) {
    if (other->capture != ended) continue;
    unjoined = unjoined || other->unjoined;
    other->capture = nullptr;
  }
  return sim::runtime_call([&] {
    if (ended->broken) return cudaErrorStreamCaptureInvalidated;
    if (unjoined) return cudaErrorStreamCaptureUnjoined;
    *pGraph = new CUgraph_st{std::move(ended->nodes)};
    ++sim::state().live;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t /*graphExec*/, cudaStream_t stream) {
  return on_stream(stream, [](CUstream_st&) { return cudaSuccess; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return on_stream(stream, [nodes = graphExec->nodes](CUstream_st& on) {
    return sim::launch_kernel(on, [nodes](double start) {
      double length = 0;
      std::vector<double> ends;
      for (const sim::node& each : *nodes) {
        double begin = 0;
        for (const std::size_t earlier : each.after) begin = std::max(begin, ends[earlier]);
        length = std::max(length, ends.emplace_back(begin + each.run(start + begin)));
      }
      return length - sim::empty_kernel;
    });
  });
}
