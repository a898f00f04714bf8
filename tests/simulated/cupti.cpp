// The CUPTI timer against scripted records. The few CUPTI calls that it makes are defined here.

#include <cstring>
#include <tare/cupti.hpp>
#include <vector>

#include "double/machine.hpp"
#include "support/testing.hpp"

using namespace testing;

namespace {

struct script {
  CUptiResult attaching = CUPTI_SUCCESS;
  std::size_t dropped = 0;
  bool silent = false;
  CUptiResult after_last_record = CUPTI_ERROR_MAX_LIMIT_REACHED;
  /// What the trace's clock counts in a nanosecond, and the factor on that at every flush.
  double rate = 1;
  double speed_up = 1;
  /// How much longer than it waits, in ns, the next of tare's kernels is traced.
  double launch = 1500;
  double flushed_at = 0;
  bool subscribed = false;
  int enabled = 0;
  std::vector<CUpti_ActivityKernel9> pending;
  CUpti_BuffersCallbackRequestFunc lend = nullptr;
  CUpti_BuffersCallbackCompleteFunc receive = nullptr;
} cupti;

void ran(const char* name, std::uint64_t start, std::uint64_t end) {
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = name;
  record.start = static_cast<std::uint64_t>(static_cast<double>(start) * cupti.rate);
  record.end = static_cast<std::uint64_t>(static_cast<double>(end) * cupti.rate);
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

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc /*callback*/,
                           void* /*userdata*/) {
  return std::exchange(cupti.subscribed, true) ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                               : CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  cupti.subscribed = false;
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
  if (cupti.lend == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  // When tare checks the clock, its kernel is the whole hundreds of µs since the last flush.
  const double waited = 1e5 * std::floor((sim::now() - cupti.flushed_at) / 100);
  const double length = waited + (waited == 2e5 ? std::exchange(cupti.launch, 1500) : 1500);
  cupti.flushed_at = sim::now();
  ran("tare_read_clock", 50'000, 50'000 + static_cast<std::uint64_t>(length));
  cupti.rate *= cupti.speed_up;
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
  return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : cupti.after_last_record;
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
  CHECK_FALSE(cupti.subscribed);
}

TEST_CASE_METHOD(scripted, "a kernel that runs in some calls has its share, and others medians") {
  const tare::cupti::trace traced = tare::cupti::measure(
      [calls = 0](tare::iteration& it) mutable {
        it.time([&](cudaStream_t s) {
          workload::spin(s, 1);
          const bool rare = ++calls % 4 == 0;
          ran("steady", 1000, rare ? 3900 : 3000);
          ran("varies", 4000, 5000);
          if (!rare) return;
          ran("varies", 5000, 6000);
          ran("rare", 8000, 68'000);
        });
      },
      with_samples(60));
  const std::vector<tare::duration>& samples = traced.samples();
  const auto is_long = [](tare::duration sample) { return us(sample) > 60; };
  const double share = static_cast<double>(std::count_if(samples.begin(), samples.end(), is_long)) /
                       static_cast<double>(samples.size());
  REQUIRE(share == near{0.25, 0.1});
  const std::vector<tare::cupti::activity>& rows = traced.activities();
  REQUIRE(rows.size() == 3);
  CHECK(rows[0].count == 1);
  CHECK(us(rows[0].time) == near{2, 1e-9});
  CHECK(rows[1].count == near{1 + share, 1e-9});
  CHECK(us(rows[1].time) == near{1 + share, 1e-9});
  CHECK(rows[2].count == near{share, 1e-9});
  CHECK(us(rows[2].time) == near{60 * share, 1e-9});
  CHECK(us(rows[2].gap) == near{2 * share, 1e-9});
}

TEST_CASE_METHOD(scripted, "a tool that has CUPTI keeps it, and tare works once it has left") {
  cupti.subscribed = true;
  const tare::error refused = thrown_by([] { tare::cupti::measure(three_kernels); });
  CHECK(refused.call() == "cuptiSubscribe");
  CHECK(std::string(refused.what()) == containing{"Another profiler"});
  CHECK(cupti.subscribed);
  CHECK(cupti.lend == nullptr);
  cupti.subscribed = false;
  CHECK(tare::cupti::measure(three_kernels).valid());
}

TEST_CASE_METHOD(scripted, "a buffer that an earlier tool lent to CUPTI goes back to that tool") {
  static std::array<CUpti_ActivityKernel9, 2> theirs;
  static bool returned = false;
  cupti.lend = [](std::uint8_t** buffer, std::size_t*, std::size_t*) {
    *buffer = reinterpret_cast<std::uint8_t*>(theirs.data());
  };
  cupti.receive = [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {
    returned = true;
  };
  CHECK(tare::cupti::measure(three_kernels).valid());
  CHECK(returned);
}

TEST_CASE_METHOD(scripted, "a trace is in seconds, whichever clock an earlier tool gave CUPTI") {
  cupti.rate = GENERATE(2.1, 1.02, 0.1);
  const tare::cupti::trace traced = tare::cupti::measure(three_kernels);
  CHECK(us(traced.median()) == near{9, 0.02});
  CHECK(us(traced.activities().at(0).time) == near{3, 0.02});
  CHECK(us(traced.activities().at(0).gap) == near{3, 0.02});
}

TEST_CASE_METHOD(scripted, "one delayed launch isn't taken for another clock") {
  cupti.launch = 30'000;
  CHECK(us(tare::cupti::measure(three_kernels).median()) == near{9, 1e-9});
}

TEST_CASE_METHOD(scripted, "a clock that is coarse or unsteady is refused") {
  cupti.rate = GENERATE(1e-3, 1e-4, 2.0);
  if (cupti.rate > 1) cupti.speed_up = 1.01;
  CHECK(complaint([] { tare::cupti::measure(three_kernels); }) ==
        containing{"cuptiActivityRegisterTimestampCallback"});
  CHECK(cupti.enabled == 0);
  CHECK_FALSE(cupti.subscribed);
}

TEST_CASE_METHOD(scripted, "an empty trace is no_work") {
  CHECK(pitfalls(tare::cupti::measure([](cudaStream_t) {})) == "no_work");
}

TEST_CASE_METHOD(scripted, "when CUPTI fails, that is said, and no other timer steps in") {
  const auto failure = [] { return complaint([] { tare::cupti::measure(three_kernels); }); };
  cupti.attaching = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  CHECK(failure() == containing{"cuptiActivityEnable failed with CUPTI_ERROR_SCRIPTED"});
  CHECK(cupti.enabled == 0);
  CHECK_FALSE(cupti.subscribed);
  cupti = {};
  cupti.after_last_record = CUPTI_ERROR_INVALID_KIND;
  CHECK(failure() == containing{"incomplete"});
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
