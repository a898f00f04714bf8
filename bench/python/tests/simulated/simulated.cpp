// The double's GPU, for the tests. The same library holds a tare._engine that runs on it.

#include <nanobind/nanobind.h>

#include <tare/check.hpp>

#include "double/machine.hpp"
#include "support/workloads.hpp"

namespace {

cudaStream_t stream_at(std::uintptr_t handle) { return reinterpret_cast<cudaStream_t>(handle); }

std::uintptr_t allocate(std::size_t bytes) {
  void* memory = nullptr;
  TARE_CHECK(cudaMalloc(&memory, bytes));
  return reinterpret_cast<std::uintptr_t>(memory);
}

}  // namespace

NB_MODULE(simulated, made) {
  made.def("spin", [](std::uintptr_t stream, double microseconds) {
    workload::spin(stream_at(stream), microseconds);
  });
  made.def("read", [](std::uintptr_t stream, std::uintptr_t data, std::size_t bytes) {
    workload::read(stream_at(stream), reinterpret_cast<void*>(data), bytes);
  });
  made.def("begin_capture", [](std::uintptr_t stream) {
    TARE_CHECK(cudaStreamBeginCapture(stream_at(stream), cudaStreamCaptureModeThreadLocal));
  });
  made.def("end_capture", [](std::uintptr_t stream) {
    cudaGraph_t graph = nullptr;
    TARE_CHECK(cudaStreamEndCapture(stream_at(stream), &graph));
    TARE_CHECK(cudaGraphDestroy(graph));
  });
  made.def("synchronize", [] { TARE_CHECK(cudaDeviceSynchronize()); });
  made.def("busy_host", sim::pass);
  made.def("allocate", allocate);
  made.def("free",
           [](std::uintptr_t data) { TARE_CHECK(cudaFree(reinterpret_cast<void*>(data))); });
  made.def("free_bytes", [] { return sim::state().devices[0].free_bytes(); });
  made.def("streams", [] { return sim::state().devices[0].streams.size(); });
}
