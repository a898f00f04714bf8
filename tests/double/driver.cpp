// The driver's functions, and models of tare's own kernels.

#include "double/driver.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <tare/detail/cuda/entry_points.hpp>
#include <tare/detail/operands/passes.hpp>
#include <utility>

#include "double/callbacks.hpp"
#include "double/kernels.hpp"
#include "double/machine.hpp"
#include "double/memory.hpp"

namespace sim {
namespace {

using status = tare::detail::driver_status;

status call(const action& body) { return static_cast<status>(driver_call(body)); }

template <class T>
status answer(T* out, T value) {
  return call([&] {
    *out = value;
    return cudaSuccess;
  });
}

status get_proc_address(const char* name, void** function, int version, std::uint64_t, void*) {
  return answer(function, version <= state().driver_version ? driver_function(name) : nullptr);
}

status get_error_name(status, const char** name) { return answer(name, +"CUDA_ERROR_SIMULATED"); }
status device_get(int* handle, int ordinal) { return answer(handle, ordinal); }

status retain(void** context, int ordinal) {
  return answer<void*>(context, &state().devices.at(static_cast<std::size_t>(ordinal)));
}

status release_primary(int) {
  return call([] { return cudaSuccess; });
}

status get_current(void** context) { return answer<void*>(context, current_context()); }

status set_current(void* context) {
  current_context() = static_cast<device*>(context);  // even when the call is made to fail
  return call([] { return cudaSuccess; });
}

status context_id(void* context, unsigned long long* id) {
  *id = static_cast<device*>(context)->context_id;  // even when the call is made to fail
  return call([&] { return static_cast<device*>(context)->sticky; });
}

status green_context(cudaStream_t, void** green) { return answer<void*>(green, nullptr); }

status add_kernel_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                       std::size_t waits, const void*) {
  std::set<std::size_t> after;
  if (waits > 0) after = {graph->nodes.size() - 1};  // tare builds only chains
  graph->nodes.push_back({[](double) { return empty_kernel; }, after});
  return answer(node, reinterpret_cast<cudaGraphNode_t>(graph));
}

status stream_context(cudaStream_t stream, void** context) {
  return answer<void*>(context, stream->owner);
}

status stream_flags(cudaStream_t stream, unsigned* flags) {
  const bool blocking = resolve(current_device(), stream).blocking;
  return answer<unsigned>(flags, blocking ? cudaStreamDefault : cudaStreamNonBlocking);
}

status load_library(void** library, const void* code, void*, void*, unsigned, void*, void*,
                    unsigned) {
  return answer(library, const_cast<void*>(code));
}

/// The PTX must have such an entry. Each parameter of tare's kernels is 64 bits wide.
status get_kernel(void** handle, void* library, const char* name) {
  static std::map<std::string, kernel> loaded;
  std::string_view code = static_cast<char*>(library);
  const std::size_t entry = code.find(std::string(".entry ") + name + "(");
  if (entry == std::string_view::npos) return static_cast<status>(cudaErrorSymbolNotFound);
  code = code.substr(entry, code.find(')', entry) - entry);
  const auto count = code.back() == '(' ? 0 : 1 + std::count(code.begin(), code.end(), ',');
  const kernel found{name, std::vector<std::size_t>(static_cast<std::size_t>(count), 8)};
  const std::lock_guard guard(lock());
  return answer<void*>(handle, &loaded.try_emplace(name, found).first->second);
}

status get_global(void** address, std::size_t*, void*, const char*) {
  return answer<void*>(address, module_data());
}

status get_function(void** function, void* handle) { return answer(function, handle); }

status parameter_info(void* handle, std::size_t index, std::size_t* offset, std::size_t* size) {
  const std::vector<std::size_t>& sizes = static_cast<const kernel*>(handle)->parameter_sizes;
  return call([&] {
    if (index >= sizes.size()) return cudaErrorInvalidValue;
    *offset = *size = 0;
    for (std::size_t i = 0; i <= index; ++i) {
      *offset = (*offset + *size + sizes[i] - 1) / sizes[i] * sizes[i];
      *size = sizes[i];
    }
    return cudaSuccess;
  });
}

/// tare asks only for registers, and for the size of local memory.
status function_attribute(int* value, int which, void* handle) {
  constexpr int registers = 4;
  return answer(value, which == registers ? static_cast<const kernel*>(handle)->registers : 0);
}
status kernel_attribute(int* value, int which, void* handle, int) {
  return function_attribute(value, which, handle);
}

task gate(std::uint64_t* flags, std::uint64_t ticket, double timeout) {
  auto shut = std::make_shared<shut_gate>(shut_gate{flags, ticket});
  state().gates.push_back(shut);
  return [=](double start) {
    if (shut->opened >= 0 && shut->opened <= start + timeout)
      return std::max(0.0, shut->opened - start);
    flags[1] = ticket;
    ++state().gate_timeouts;
    return timeout;
  };
}

task read_clock(device& on, std::uint64_t* report, double length) {
  return [&on, report, length](double start) {
    const auto whole = [](double value) { return static_cast<std::uint64_t>(std::llround(value)); };
    const double lost = on.lost_to_bursts(start, length);
    const double passed = length + lost;
    report[0] = whole(on.clock_at(start) * (passed - (on.droops && length < 10 ? 0.5 : 0)));
    report[1] = whole(passed * 1e3);
    report[2] = whole(on.tick * 1e3);
    report[3] = on.time_sliced && length > 2000 ? report[1] / 2 : whole(lost * 1e3);
    return length;
  };
}

task flush(device& on, std::size_t bytes) {
  return [&on, bytes](double start) {
    const bool stalls =
        on.stalled_flushes > 0 && std::bernoulli_distribution(on.stalled_flushes)(state().random);
    const double length = 35 + (stalls ? 1.4 : 0) +
                          static_cast<double>(std::exchange(on.dirty, 0)) / on.memory_rate();
    ++state().flushes;
    on.bytes_read += bytes;
    on.flush_ends = start + length;
    return length;
  };
}

/// Flattened, or the linker would give it a test's unoptimized copies of the inline functions.
[[gnu::flatten]] void run_at_once(const tare::detail::pass& job,
                                  tare::detail::pass_figures& found) {
  job.run(0, 1, found);
}

/// The first block does all the work. A touch changes nothing, and would only slow the tests.
task pass_over_data(const device& on, void** parameters, unsigned blocks) {
  using tare::detail::pass;
  using tare::detail::pass_figures;
  return [job = *static_cast<pass*>(parameters[0]),
          results = *static_cast<pass_figures**>(parameters[1]), blocks, &on](double) {
    pass_figures found;
    if (job.what != pass::step::touch) run_at_once(job, found);
    for (unsigned i = 0; results != nullptr && i < blocks; ++i)
      results[i] = i == 0 ? found : pass_figures{};
    return static_cast<double>(job.scalars() * job.data.type.bytes) / on.memory_rate();
  };
}

status pointer_attribute(void* value, int which, std::uint64_t address) {
  constexpr int range_start = 11;
  return call([&] {
    const auto [start, bytes] = range_of(reinterpret_cast<const void*>(address));
    *static_cast<std::uint64_t*>(value) =
        which == range_start ? reinterpret_cast<std::uint64_t>(start) : bytes;
    return start != nullptr ? cudaSuccess : cudaErrorInvalidValue;
  });
}

status launch(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
              unsigned block_y, unsigned block_z, unsigned shared_bytes, cudaStream_t stream,
              void** parameters, void**) {
  const kernel& code = *static_cast<const kernel*>(function);
  const std::string& name = code.symbol;
  const auto word = [&](int index) { return *static_cast<std::uint64_t*>(parameters[index]); };
  const auto microseconds = [&](int index) { return static_cast<double>(word(index)) / 1e3; };
  auto* address = *static_cast<std::uint64_t**>(parameters[0]);
  const action start = [&] {
    device& on = *current_context();
    if (on.sticky != cudaSuccess) return on.sticky;
    task run = [](double) { return 0; };
    if (name == "tare_gate") run = gate(address, word(1), microseconds(2));
    if (name == "tare_read_clock") run = read_clock(on, address, microseconds(1));
    if (name == "tare_flush_l2") run = flush(on, word(1));
    if (name == "tare_pass") run = pass_over_data(on, parameters, grid_x);
    return enqueue_kernel(resolve(on, stream), run);
  };
  const launch_shape shape{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
  return static_cast<status>(
      reported_launch(code, shape, stream, parameters, [&] { return driver_call(start); }));
}

status context_wait(void* context, cudaEvent_t event) {
  return call([&] {
    static_cast<device*>(context)->barrier = event->mark;
    return cudaSuccess;
  });
}

status context_record(void* context, cudaEvent_t event) {
  const action record = [&] {
    device& on = *static_cast<device*>(context);
    if (breaks_capture(on)) return cudaErrorStreamCaptureUnsupported;
    event->mark = std::make_shared<operation>(operation{{on.orphans}, now(), nullptr});
    double length = 1.54;
    for (CUstream_st* stream : all_streams(on)) {
      event->mark->after.push_back(stream->tail);
      // The way back from a copy engine, if that copy is recent.
      if (stream->ends_in_copy && stream->tail->end < 0) length = 7.5;
    }
    length += on.bus_delay();
    on.watcher = event->mark;
    event->mark->run = [length](double) { return length; };
    return cudaSuccess;
  };
  return static_cast<status>(
      reported("cuCtxRecordEvent", {context, event}, [&] { return driver_call(record); }));
}

}  // namespace

void* driver_function(const char* name) {
  static const std::map<std::string, void*> functions{
      {"cuGetProcAddress", erased(get_proc_address)},
      {"cuGetErrorName", erased(get_error_name)},
      {"cuDeviceGet", erased(device_get)},
      {"cuDevicePrimaryCtxRetain", erased(retain)},
      {"cuDevicePrimaryCtxRelease", erased(release_primary)},
      {"cuCtxGetCurrent", erased(get_current)},
      {"cuCtxSetCurrent", erased(set_current)},
      {"cuCtxGetId", erased(context_id)},
      {"cuStreamGetGreenCtx", erased(green_context)},
      {"cuGraphAddKernelNode", erased(add_kernel_node)},
      {"cuStreamGetCtx", erased(stream_context)},
      {"cuStreamGetFlags", erased(stream_flags)},
      {"cuLibraryLoadData", erased(load_library)},
      {"cuLibraryGetKernel", erased(get_kernel)},
      {"cuLibraryGetGlobal", erased(get_global)},
      {"cuKernelGetFunction", erased(get_function)},
      {"cuFuncGetParamInfo", erased(parameter_info)},
      {"cuKernelGetParamInfo", erased(parameter_info)},
      {"cuFuncGetAttribute", erased(function_attribute)},
      {"cuKernelGetAttribute", erased(kernel_attribute)},
      {"cuPointerGetAttribute", erased(pointer_attribute)},
      {"cuLaunchKernel", erased(launch)},
      {"cuCtxWaitEvent", erased(context_wait)},
      {"cuCtxRecordEvent", erased(context_record)}};
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

}  // namespace sim
