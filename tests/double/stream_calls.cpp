// The runtime calls that depend on the default-stream mode. This file is compiled once in each
// mode, and the CUDA header renames the second set.

#include <algorithm>
#include <cstring>
#include <utility>

#include "double/callbacks.hpp"
#include "double/driver.hpp"
#include "double/machine.hpp"
#include "double/memory.hpp"

using sim::reported;

namespace {

// The driver's names in this mode, for a call that takes a stream and for one that takes none.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define PTSZ(name) name "_ptsz"
#define PTDS(name) name "_ptds"
constexpr bool per_thread = true;
#else
#define PTSZ(name) name
#define PTDS(name) name
constexpr bool per_thread = false;
#endif

using stream_action = std::function<cudaError_t(CUstream_st&)>;

cudaError_t on_stream(cudaStream_t stream, const stream_action& body) {
  return sim::context_call(
      [&](sim::device& on) { return body(sim::resolve(on, stream, per_thread)); });
}

/// The same, as a call of the driver's function `name`.
cudaError_t on_stream(const char* name, const sim::parameters& given, cudaStream_t stream,
                      const stream_action& body) {
  return reported(name, given, [&] { return on_stream(stream, body); });
}

/// For what the runtime doesn't pass on to the driver.
cudaError_t do_nothing(cudaStream_t stream) {
  return on_stream(stream, [](CUstream_st&) { return cudaSuccess; });
}

cudaError_t synchronize(CUstream_st& stream) {
  if (sim::breaks_capture(*stream.owner)) return cudaErrorStreamCaptureUnsupported;
  sim::wait_for(stream.tail);
  stream.owner->trim_pool(stream.owner->pool_threshold);
  return stream.owner->sticky;
}

/// For a memset or copy that the driver does with a kernel.
cudaError_t launch(CUstream_st& stream, const sim::task& run) {
  return sim::enqueue_launched(stream,
                               [run](double start) { return run(start) - sim::empty_kernel; });
}

cudaMemcpyKind direction_of(const void* to, const void* from, cudaMemcpyKind kind) {
  const auto is_on_host = [](const void* pointer) {
    return sim::space_of(pointer) <= sim::space::pinned;
  };
  if (kind != cudaMemcpyDefault) return kind;
  if (is_on_host(from)) return is_on_host(to) ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return is_on_host(to) ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

cudaError_t copy(CUstream_st& on, void* to, const void* from, std::size_t bytes,
                 cudaMemcpyKind kind) {
  constexpr std::size_t largest_launched_upload = 1024;
  const cudaMemcpyKind direction = direction_of(to, from, kind);
  const bool pageable =
      sim::space_of(to) == sim::space::pageable || sim::space_of(from) == sim::space::pageable;
  const bool launched =
      direction == cudaMemcpyDeviceToDevice ||
      (direction == cudaMemcpyHostToDevice && !pageable && bytes <= largest_launched_upload);
  // Larger transfers take their time, but move no data.
  const std::size_t largest_moved = 2 * on.owner->l2;
  const double latency = on.owner->copy_latency;
  const sim::task change = launched ? nullptr : sim::change_engine(on, direction);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the analyzer loses std::function
  const sim::task run = [=](double start) {
    if (bytes <= largest_moved) std::memcpy(to, from, bytes);
    return latency + (change ? change(start) : 0) + static_cast<double>(bytes) / 50e3;
  };
  const cudaError_t status = launched ? launch(on, run) : sim::enqueue(on, run);
  if (!on.capture) on.ends_in_copy = !launched;
  return status == cudaSuccess && pageable ? synchronize(on) : status;
}

/// The capture ends even if the call is made to fail.
cudaError_t end_capture(cudaStream_t stream, cudaGraph_t* graph) {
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
    *graph = new CUgraph_st{std::move(ended->nodes)};
    ++sim::state().live;
    return cudaSuccess;
  });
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

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return on_stream(PTSZ("cuStreamSynchronize"), {stream}, stream, synchronize);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return on_stream(PTSZ("cuStreamQuery"), {stream}, stream, [](CUstream_st& on) {
    return sim::wait_for(on.tail, sim::poll_step) ? on.owner->sticky : cudaErrorNotReady;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return on_stream(PTSZ("cuLaunchHostFunc"), {stream, fn, userData}, stream, [&](CUstream_st& on) {
    // Telling the host costs the stream that is waited for as much as a timed event does.
    for (CUstream_st* other : sim::all_streams(*on.owner)) {
      if (other == on.follows && !on.capture) sim::enqueue(*other, [](double) { return 1.28; });
    }
    on.follows = nullptr;
    return sim::enqueue(on, [=](double) {
      fn(userData);
      return 20.0;
    });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return on_stream(PTSZ("cuEventRecord"), {event, stream}, stream, [&](CUstream_st& on) {
    if (event->owner != on.owner) return cudaErrorInvalidResourceHandle;
    event->captured_on = on.capture ? &on : nullptr;
    event->last_nodes = on.last_nodes;
    if (on.capture) return cudaSuccess;
    const double length = event->timed ? 1.28 + on.owner->event_delay() : 0;
    const cudaError_t status = sim::enqueue(on, [length](double) { return length; });
    event->mark = on.tail;
    event->recorded_on = &on;
    return status;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return on_stream(PTSZ("cuStreamWaitEvent"), {stream, event, flags}, stream, [&](CUstream_st& on) {
    // An idle stream's last copy is long past when the wait ends.
    if (on.tail && on.tail->end >= 0 && on.tail->end <= sim::now()) on.engine = cudaMemcpyDefault;
    for (CUstream_st* joined : sim::all_streams(*on.owner)) joined->ends_in_copy = false;
    on.follows = event->recorded_on;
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
  constexpr std::size_t largest_direct = 4096;
  if (count == 0) return do_nothing(stream);
  const sim::parameters given{devPtr, static_cast<unsigned char>(value), count, stream};
  return on_stream(PTSZ("cuMemsetD8Async"), given, stream, [&](CUstream_st& on) {
    if (count < sim::page) std::memset(devPtr, value, count);
    const sim::task run = [=](double) { return 1.4 + static_cast<double>(count) / 1e6; };
    return count <= largest_direct ? sim::enqueue(on, run) : launch(on, run);
  });
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  if (count == 0) return do_nothing(nullptr);
  return reported(PTDS("cuMemsetD8_v2"), {devPtr, static_cast<unsigned char>(value), count},
                  [&] { return cudaMemsetAsync(devPtr, value, count, nullptr); });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (count == 0) return do_nothing(stream);
  const char* name = kind == cudaMemcpyHostToDevice     ? PTSZ("cuMemcpyHtoDAsync_v2")
                     : kind == cudaMemcpyDeviceToHost   ? PTSZ("cuMemcpyDtoHAsync_v2")
                     : kind == cudaMemcpyDeviceToDevice ? PTSZ("cuMemcpyDtoDAsync_v2")
                                                        : PTSZ("cuMemcpyAsync");
  return on_stream(name, {dst, src, count, stream}, stream,
                   [&](CUstream_st& on) { return copy(on, dst, src, count, kind); });
}

/// The host doesn't wait for a copy within the device.
cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  if (count == 0) return do_nothing(nullptr);
  const char* name = kind == cudaMemcpyHostToDevice     ? PTDS("cuMemcpyHtoD_v2")
                     : kind == cudaMemcpyDeviceToHost   ? PTDS("cuMemcpyDtoH_v2")
                     : kind == cudaMemcpyDeviceToDevice ? PTDS("cuMemcpyDtoD_v2")
                                                        : PTDS("cuMemcpy");
  return reported(name, {dst, src, count}, [&] {
    const cudaError_t status = cudaMemcpyAsync(dst, src, count, kind, nullptr);
    const bool waits = direction_of(dst, src, kind) != cudaMemcpyDeviceToDevice;
    return status == cudaSuccess && waits ? cudaStreamSynchronize(nullptr) : status;
  });
}

cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t hStream) {
  return on_stream(PTSZ("cuMemAllocAsync"), {devPtr, size, hStream}, hStream, [&](CUstream_st& on) {
    *devPtr = sim::allocate(*on.owner, sim::space::pool, size);
    return *devPtr == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
  });
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  return reported(PTSZ("cuMemFreeAsync"), {devPtr, hStream},
                  [&] { return sim::release_call([&] { sim::release(devPtr); }); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return on_stream(stream, [&](CUstream_st& on) {
    *pCaptureStatus = on.capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return on_stream(PTSZ("cuStreamBeginCapture_v2"), {stream, mode}, stream, [](CUstream_st& on) {
    if (&on == &on.owner->legacy) return cudaErrorStreamCaptureUnsupported;
    ++sim::state().captures;
    on.last_nodes.clear();
    on.capture = std::make_shared<sim::capture>(sim::capture{{}, std::this_thread::get_id()});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return reported(PTSZ("cuStreamEndCapture"), {stream, pGraph},
                  [&] { return end_capture(stream, pGraph); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t /*graphExec*/, cudaStream_t stream) {
  return do_nothing(stream);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return on_stream(PTSZ("cuGraphLaunch"), {graphExec, stream}, stream,
                   [nodes = graphExec->nodes](CUstream_st& on) {
                     return sim::enqueue_kernel(on, [nodes](double start) {
                       double length = 0;
                       std::vector<double> ends;
                       for (const sim::node& each : *nodes) {
                         double begin = 0;
                         for (const std::size_t earlier : each.after)
                           begin = std::max(begin, ends[earlier]);
                         length =
                             std::max(length, ends.emplace_back(begin + each.run(start + begin)));
                       }
                       return length - sim::empty_kernel;
                     });
                   });
}
