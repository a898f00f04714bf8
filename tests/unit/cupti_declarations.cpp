// What tare declares of CUPTI and of the driver's arguments, against the toolkit's own headers.

#include <cupti.h>

#include <map>
#include <tare/detail/watch/look_ups.hpp>
#include <tare/detail/watch/subscription.hpp>
#include <typeinfo>

#include "support/catch.hpp"

using tare::detail::call_arguments;
using tare::detail::callback_data;
using tare::detail::classify;
using tare::detail::cupti_driver_domain;
using tare::detail::cupti_has_a_subscriber;
using tare::detail::digest;
using tare::detail::driver_call;
using tare::detail::effect;
using tare::detail::read_arguments;

namespace {

using e = effect;

static_assert(offsetof(callback_data, site) == offsetof(CUpti_CallbackData, callbackSite));
static_assert(offsetof(callback_data, function_name) == offsetof(CUpti_CallbackData, functionName));
static_assert(offsetof(callback_data, parameters) == offsetof(CUpti_CallbackData, functionParams));
static_assert(offsetof(callback_data, returned) ==
              offsetof(CUpti_CallbackData, functionReturnValue));
static_assert(offsetof(callback_data, symbol_name) == offsetof(CUpti_CallbackData, symbolName));
static_assert(offsetof(callback_data, context) == offsetof(CUpti_CallbackData, context));
static_assert(sizeof(callback_data::site) == sizeof(CUpti_ApiCallbackSite));
static_assert(sizeof(unsigned) == sizeof(CUpti_CallbackId) && sizeof(int) == sizeof(CUptiResult));
static_assert(CUPTI_API_ENTER == 0 && CUPTI_API_EXIT == 1 && CUPTI_SUCCESS == 0);
static_assert(cupti_driver_domain == CUPTI_CB_DOMAIN_DRIVER_API);
static_assert(cupti_has_a_subscriber == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);

/// A pointer, a device address or a size.
struct word {
  word(std::uint64_t number = 0) : value(number) {}
  template <class T>
  word(T* pointer) : value(reinterpret_cast<std::uintptr_t>(pointer)) {}
  std::uint64_t value;
};

enum field { stream, handle, made, to, from, bytes, shape, arguments };
/// One that is left out must be read as 0.
using fields = std::map<field, word>;

/// No two of its bytes are alike.
template <class T>
T distinct() {
  std::array<unsigned char, sizeof(T)> pattern{};
  for (std::size_t i = 0; i < sizeof(T); ++i) pattern[i] = static_cast<unsigned char>(i + 1);
  T filled;
  std::memcpy(&filled, pattern.data(), sizeof filled);
  return filled;
}

template <class Params, class Wanted>
void read_one(effect kind, Wanted wanted_of) {
  // A callback's name is in that of its struct, as in "18cuMemcpy_params_st".
  const std::string type = typeid(Params).name();
  const std::string name = type.substr(0, type.find("_params")).substr(type.find("cu"));
  auto params = distinct<Params>();
  fields wanted = wanted_of(params);
  const driver_call* call = classify(name);
  CAPTURE(name);
  REQUIRE((call != nullptr && call->layout != nullptr));
  CHECK(call->effect == kind);
  call_arguments a;
  CHECK(*read_arguments(call->layout, &params, a) == '\0');
  const fields got{
      {stream, a.stream}, {handle, a.handle}, {made, a.made},   {to, a.to},
      {from, a.from},     {bytes, a.bytes},   {shape, a.shape}, {arguments, a.kernel_arguments}};
  for (const auto& each : got) {
    CAPTURE(each.first);
    CHECK(each.second.value == wanted[each.first].value);
  }
}

/// `wanted_of` takes a call's struct, and may point it to another.
template <class... Params, class Wanted>
void reads(effect kind, Wanted wanted_of) {
  (read_one<Params>(kind, wanted_of), ...);
}

/// For a call and its twin with a stream.
template <class Params, class... AsyncParams, class Wanted>
void reads_twins(effect kind, Wanted wanted_of) {
  reads<Params>(kind, wanted_of);
  reads<AsyncParams...>(kind, [&](auto& p) {
    fields wanted = wanted_of(p);
    wanted[stream] = p.hStream;
    return wanted;
  });
}

template <class Params, class Config>
fields launch(const Params& p, const Config& c) {
  std::uint64_t sides = 0;
  for (auto side : {c.gridDimX, c.gridDimY, c.gridDimZ, c.blockDimX, c.blockDimY, c.blockDimZ})
    sides = digest(sides, side);
  return {{stream, c.hStream}, {handle, p.f}, {shape, sides}, {arguments, p.kernelParams}};
}

const auto on_stream = [](auto& p) { return fields{{stream, p.hStream}}; };
const auto with_event = [](auto& p) { return fields{{stream, p.hStream}, {handle, p.hEvent}}; };
const auto of_event = [](auto& p) { return fields{{handle, p.hEvent}}; };
const auto no_fields = [](auto&) { return fields{}; };

}  // namespace

TEST_CASE("the arguments of launches and other work are read") {
  reads<cuLaunchKernel_params, cuLaunchKernel_ptsz_params, cuLaunchCooperativeKernel_params>(
      e::kernel, [](auto& p) { return launch(p, p); });
  auto config = distinct<CUlaunchConfig>();
  config.numAttrs = 0;
  reads<cuLaunchKernelEx_params>(e::kernel,
                                 [&](auto& p) { return launch(p, *(p.config = &config)); });
  reads<cuGraphLaunch_params>(e::graph_launch, [](auto& p) {
    return fields{{stream, p.hStream}, {handle, p.hGraph}};
  });
  reads<cuLaunchHostFunc_params, cuStreamAddCallback_params, cuMemPrefetchAsync_params>(
      e::other_work, on_stream);
  reads<cuStreamWaitValue32_v2_params, cuStreamWaitValue64_v2_params,
        cuStreamWriteValue32_v2_params, cuStreamWriteValue64_v2_params,
        cuStreamBatchMemOp_v2_params, cuSignalExternalSemaphoresAsync_params,
        cuWaitExternalSemaphoresAsync_params>(e::other_work, [](auto& p) {
    return fields{{stream, p.stream}};
  });
#if CUDA_VERSION >= 12020
  reads<cuMemPrefetchAsync_v2_params, cuMemPrefetchAsync_v2_ptsz_params>(e::other_work, on_stream);
#endif
}

TEST_CASE("the arguments of copies and memsets are read") {
  reads_twins<cuMemcpy_params, cuMemcpyAsync_params>(e::copy, [](auto& p) {
    return fields{{to, p.dst}, {from, p.src}, {bytes, p.ByteCount}};
  });
  reads_twins<cuMemcpyHtoD_v2_params, cuMemcpyHtoDAsync_v2_params>(e::copy, [](auto& p) {
    return fields{{from, p.srcHost}, {bytes, p.ByteCount}};
  });
  reads_twins<cuMemcpyDtoH_v2_params, cuMemcpyDtoHAsync_v2_ptsz_params>(e::copy, [](auto& p) {
    return fields{{to, p.dstHost}, {bytes, p.ByteCount}};
  });
  const auto on_device = [](auto& p) { return fields{{bytes, p.ByteCount}}; };
  reads_twins<cuMemcpyDtoD_v2_params, cuMemcpyDtoDAsync_v2_params>(e::copy, on_device);
  reads_twins<cuMemcpyPeer_params, cuMemcpyPeerAsync_params>(e::copy, on_device);

  // The driver reads only the field that an end's memory type names, whatever the other holds.
  auto flat = distinct<CUDA_MEMCPY2D>();
  auto deep = distinct<CUDA_MEMCPY3D>();
  for (const CUmemorytype type :
       {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_UNIFIED}) {
    const auto box = [&](auto& p, auto& c, std::size_t depth) {
      p.pCopy = &c;
      c.srcMemoryType = c.dstMemoryType = type;
      fields wanted;
      if (type == CU_MEMORYTYPE_HOST) wanted = {{to, c.dstHost}, {from, c.srcHost}};
      if (type == CU_MEMORYTYPE_UNIFIED) wanted = {{to, c.dstDevice}, {from, c.srcDevice}};
      wanted[bytes] = c.WidthInBytes * c.Height * depth;
      return wanted;
    };
    const auto rows = [&](auto& p) { return box(p, flat, 1); };
    reads<cuMemcpy2DUnaligned_v2_params>(e::copy, rows);
    reads_twins<cuMemcpy2D_v2_params, cuMemcpy2DAsync_v2_params>(e::copy, rows);
    reads_twins<cuMemcpy3D_v2_params, cuMemcpy3DAsync_v2_params>(
        e::copy, [&](auto& p) { return box(p, deep, deep.Depth); });
  }

  const auto of = [](std::size_t size) {
    return [=](auto& p) { return fields{{bytes, size * p.N}}; };
  };
  reads_twins<cuMemsetD8_v2_ptds_params, cuMemsetD8Async_params>(e::memset, of(1));
  reads_twins<cuMemsetD16_v2_params, cuMemsetD16Async_params>(e::memset, of(2));
  reads_twins<cuMemsetD32_v2_params, cuMemsetD32Async_params>(e::memset, of(4));
  reads_twins<cuMemsetD2D8_v2_params, cuMemsetD2D8Async_params>(e::memset, [](auto& p) {
    return fields{{bytes, p.Width * p.Height}};
  });
}

TEST_CASE("the arguments of calls that order work are read") {
  reads<cuEventRecord_params, cuEventRecordWithFlags_ptsz_params>(e::record, with_event);
  reads<cuStreamWaitEvent_params>(e::stream_waits, with_event);
  reads<cuStreamSynchronize_params>(e::host_waits, on_stream);
  reads<cuEventSynchronize_params>(e::host_waits, of_event);
  reads<cuStreamQuery_params>(e::host_polls, on_stream);
  reads<cuEventQuery_params>(e::host_polls, of_event);
  reads<cuStreamBeginCapture_v2_params>(e::begin_capture, on_stream);
  reads<cuStreamEndCapture_params>(e::end_capture, on_stream);
#if CUDA_VERSION >= 12030
  reads<cuStreamBeginCaptureToGraph_params>(e::begin_capture, on_stream);
#endif
  for (const char* name : {"cuCtxSynchronize", "cuCtxSynchronize_v2"}) {
    const driver_call* call = classify(name);
    call_arguments unread;
    REQUIRE((call != nullptr && call->effect == e::host_waits_for_all));
    CHECK(*read_arguments(call->layout, nullptr, unread) == '\0');  // the first has no struct
  }
}

TEST_CASE("the arguments of calls that own things are read") {
  reads<cuMemAlloc_v2_params, cuMemAllocManaged_params, cuMemAllocAsync_params,
        cuMemAllocFromPoolAsync_params>(e::allocate, [](auto& p) {
    return fields{{made, p.dptr}, {bytes, p.bytesize}};
  });
  reads<cuMemAllocPitch_v2_params>(e::allocate, [](auto& p) {
    return fields{{made, p.dptr}, {bytes, p.WidthInBytes * p.Height}};
  });
  reads<cuMemHostAlloc_params, cuMemAllocHost_v2_params>(e::allocate_pinned, [](auto& p) {
    return fields{{made, p.pp}, {bytes, p.bytesize}};
  });
  reads<cuMemHostRegister_v2_params>(e::allocate_pinned, [](auto& p) {
    return fields{{handle, p.p}, {bytes, p.bytesize}};
  });
  reads<cuModuleLoad_params, cuModuleLoadData_params, cuModuleLoadDataEx_params,
        cuModuleLoadFatBinary_params>(e::load_module, [](auto& p) {
    return fields{{made, p.module}};
  });
  reads<cuMemFree_v2_params, cuMemFreeAsync_params>(e::release, [](auto& p) {
    return fields{{handle, p.dptr}};
  });
  reads<cuMemFreeHost_params, cuMemHostUnregister_params>(e::release, [](auto& p) {
    return fields{{handle, p.p}};
  });
  reads<cuModuleUnload_params>(e::unload_module, [](auto& p) { return fields{{handle, p.hmod}}; });
  reads<cuLibraryUnload_params>(e::unload_module, [](auto& p) {
    return fields{{handle, p.library}};
  });
  reads<cuStreamDestroy_v2_params>(e::destroy_stream, on_stream);
  reads<cuCtxDestroy_v2_params, cuDevicePrimaryCtxReset_v2_params>(e::destroy_context, no_fields);
#if CUDA_VERSION >= 12040
  reads<cuGreenCtxDestroy_params>(e::destroy_context, no_fields);
#endif
}

TEST_CASE("an unknown call is work by the start of its name, and others have no bearing") {
  for (const char* name : {"cuMemcpyBatchAsync", "cuMemcpy3DBatchAsync_v2_ptsz", "cuMemcpy3DPeer",
                           "cuMemcpyHtoAAsync_v2", "cuMemsetD2D32_v2", "cuLaunchGridAsync",
                           "cuLaunchCooperativeKernelMultiDevice", "cuMemPrefetchBatchAsync",
                           "cuMemBatchDecompressAsync", "cuMemDiscardAndPrefetchBatchAsync"}) {
    CAPTURE(name);
    const driver_call* call = classify(name);
    CHECK((call != nullptr && call->is_work() && call->layout == nullptr));
  }
  for (const char* name : {"cuEventElapsedTime", "cuMemGetInfo_v2", "cuMemHostGetDevicePointer_v2",
                           "cuMemSetAccess", "cuGraphAddMemcpyNode", "cuStreamIsCapturing_ptsz",
                           "cuModuleGetFunction", "cuCtxGetCurrent", ""}) {
    CAPTURE(name);
    CHECK(classify(name) == nullptr);
  }
}

TEST_CASE("a dependent launch is told by its attribute, and its blocks by its grid") {
  std::array<CUlaunchAttribute, 2> attributes{};
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
  attributes[0].value.priority = 1;
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  const int allowed = attributes[1].value.programmaticStreamSerializationAllowed = GENERATE(0, 1);
  const CUlaunchConfig config{2, 3, 5, 7, 1, 1, 0, nullptr, attributes.data(), 2};
  const cuLaunchKernelEx_params launch{&config, nullptr, nullptr, nullptr};
  tare::detail::call_arguments read;
  tare::detail::read_arguments(tare::detail::classify("cuLaunchKernelEx")->layout, &launch, read);
  CHECK(read.starts_early == (allowed == 1));
  CHECK(read.blocks == 30);
  using tare::detail::kernel_attribute;
  CHECK(static_cast<int>(kernel_attribute::registers) == CU_FUNC_ATTRIBUTE_NUM_REGS);
  CHECK(static_cast<int>(kernel_attribute::local_bytes) == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
}
