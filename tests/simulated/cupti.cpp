// The CUPTI timer against scripted records. The few CUPTI calls that it makes are defined here.

#include <cstring>
#include <tare/cupti.hpp>
#include <vector>

#include "support/testing.hpp"

using namespace testing;

namespace {

struct script {
  CUptiResult attaching = CUPTI_SUCCESS;
  std::size_t dropped = 0;
  bool silent = false;
  int enabled = 0;
  std::vector<CUpti_ActivityKernel9> pending;
  CUpti_BuffersCallbackRequestFunc lend = nullptr;
  CUpti_BuffersCallbackCompleteFunc receive = nullptr;
} cupti;

void ran(const char* name, std::uint64_t start, std::uint64_t end) {
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = name;
  record.start = start;
  record.end = end;
  cupti.pending.push_back(record);
}

/// Two overlapping kernels, a gap, and the first again.
void three_kernels(cudaStream_t stream) {
  workload::spin(stream, 1);
  ran("_Z5scaleIfEvPT_", 9000, 10'000);
  ran("_Z5scaleIfEvPT_", 1000, 3000);
  ran("f", 2000, 6000);
}

struct scripted : prepared {
  scripted() { cupti = {}; }
};

}  // namespace

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** str) {
  *str = "CUPTI_ERROR_SCRIPTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  cupti.lend = funcBufferRequested;
  cupti.receive = funcBufferCompleted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind /*kind*/) {
  if (cupti.enabled > 0 && cupti.attaching != CUPTI_SUCCESS) return cupti.attaching;
  ++cupti.enabled;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind /*kind*/) {
  --cupti.enabled;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flag*/) {
  ran("tare_read_clock", 50'000, 54'000);
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most = 0;
  cupti.lend(&buffer, &size, &most);
  const std::size_t used = cupti.silent ? 0 : cupti.pending.size() * sizeof(CUpti_ActivityKernel9);
  std::memcpy(buffer, cupti.pending.data(), used);
  cupti.pending.clear();
  cupti.receive(nullptr, 0, buffer, size, used);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer
                         : reinterpret_cast<std::uint8_t*>(*record) + sizeof(CUpti_ActivityKernel9);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*streamId*/,
                                              size_t* dropped) {
  *dropped = cupti.dropped;
  return CUPTI_SUCCESS;
}

TEST_CASE_METHOD(scripted, "a trace spans the timed work, and has a row for each name") {
  const tare::cupti::trace traced = tare::cupti::measure([](tare::iteration& it) {
    ran("untimed", 100, 200);
    if (it.index() == 0) it.time("work", [](cudaStream_t) { ran("only at first", 100, 200); });
    it.time("work", three_kernels);
  });
  CHECK(pitfalls(traced).empty());
  CHECK(traced.method().timer == tare::timer::cupti);
  CHECK(us(traced.median()) == near{9, 1e-9});
  CHECK(traced.tare().count() == 0);
  CHECK(to_string(traced) == containing{"by CUPTI"});
  CHECK(to_string(traced) ==
        containing{"\n    count       time gap before"
                   "\n        2       3 µs       3 µs  work: void scale<float>(float*)"
                   "\n        1       4 µs       0 ns  work: f"});
  CHECK(traced.activities().size() == 2);
  CHECK(cupti.enabled == 0);
}

TEST_CASE_METHOD(scripted, "an empty trace is no_work") {
  CHECK(pitfalls(tare::cupti::measure([](cudaStream_t) {})) == "no_work");
}

TEST_CASE_METHOD(scripted, "when CUPTI fails, that is said, and no other timer steps in") {
  const auto failure = [] { return complaint([] { tare::cupti::measure(three_kernels); }); };
  cupti.attaching = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  CHECK(failure() == containing{"cuptiActivityEnable failed with CUPTI_ERROR_SCRIPTED"});
  CHECK(cupti.enabled == 0);
  cupti = {};
  cupti.dropped = 3;
  CHECK(failure() == containing{"3 records were dropped"});
  cupti = {};
  cupti.silent = true;
  CHECK(failure() == containing{"delivers no records"});
  cupti = {};
  CHECK(complaint([] { tare::cupti::measure([](cudaStream_t) { ran("no room", 0, 0); }); }) ==
        containing{"dropped"});
  const auto nested = [](tare::iteration&) { tare::cupti::measure(three_kernels); };
  CHECK(complaint([&] { tare::cupti::measure(nested); }) ==
        containing{"one cupti::measure at a time"});
  CHECK(tare::cupti::measure(three_kernels).valid());
}
