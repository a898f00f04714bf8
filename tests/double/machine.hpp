#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "double/cards.hpp"

/// A test double of the CUDA runtime and driver: asynchronous streams on a simulated clock, a
/// memory account, and failures on demand. Times are in microseconds. The host's clock and its
/// sleep are simulated too, so tests are exact, and none of their figures is a measurement.
namespace sim {

constexpr std::size_t page = std::size_t{2} << 20U;
constexpr double empty_kernel = 0.9;
constexpr double launch_gap = 0.9;
/// A long wait goes by in steps this large, so that polling is quick.
constexpr double poll_step = 1000;

/// Given its start, does the work and returns its length.
using task = std::function<double(double)>;

struct operation {
  std::vector<std::shared_ptr<operation>> after;
  double enqueued = 0;
  task run;
  double end = -1;
};
using operation_ptr = std::shared_ptr<operation>;

/// Part of a graph.
struct node {
  task run;
  /// The places of the nodes that it waits for.
  std::set<std::size_t> after;
};

struct capture {
  std::vector<node> nodes;
  std::thread::id thread;
  bool broken = false;
};

struct device;
class thread;

}  // namespace sim

struct CUstream_st {
  sim::device* owner = nullptr;
  bool blocking = true;
  sim::operation_ptr tail{};
  bool ends_in_copy = false;
  /// The direction of the copy engine that it last used; `cudaMemcpyDefault` after a kernel.
  cudaMemcpyKind engine = cudaMemcpyDefault;
  /// When each engine was last given something.
  std::shared_ptr<std::map<cudaMemcpyKind, double>> given =
      std::make_shared<std::map<cudaMemcpyKind, double>>();
  std::shared_ptr<sim::capture> capture{};
  bool unjoined = false;
  /// The stream whose event it last waited for. That may have been destroyed since.
  CUstream_st* follows = nullptr;
  /// What its next captured node waits for.
  std::set<std::size_t> last_nodes{};
};

struct CUevent_st {
  sim::device* owner = nullptr;
  bool timed = true;
  sim::operation_ptr mark{};
  CUstream_st* recorded_on = nullptr;
  CUstream_st* captured_on = nullptr;
  std::set<std::size_t> last_nodes{};
};

struct CUgraph_st {
  std::vector<sim::node> nodes;
};

struct CUgraphExec_st {
  std::shared_ptr<const std::vector<sim::node>> nodes;
};

namespace sim {

struct device : card {
  bool has_context = false;
  /// Rises with each reset.
  unsigned long long context_id = 1;
  cudaError_t sticky = cudaSuccess;
  CUstream_st legacy{this};
  std::map<std::thread::id, CUstream_st> per_thread;
  std::set<CUstream_st*> streams;
  std::set<CUevent_st*> events;
  operation_ptr barrier;
  /// The latest record of the whole context. Kernels are slower while it waits for them.
  operation_ptr watcher;
  double copy_latency = 4;
  /// What a stream loses when its next kernel or copy is for another engine than its last.
  /// For a copy it is anything from none to twice this.
  double engine_change = 0;
  /// If not 0, that engine then looks for its turn only this often, from when the stream last
  /// gave it work or an event.
  double engine_poll = 0;
  /// Work of streams that have been destroyed.
  operation_ptr orphans;
  int queued = 0;

  /// What other processes hold, by the time.
  std::function<std::size_t(double)> foreign = [](double) { return 0; };
  std::size_t large_bytes = 0;
  std::map<std::size_t, std::size_t> small_blocks;
  std::size_t pool_used = 0;
  std::size_t pool_reserved = 0;
  /// A synchronization gives back the pool's free pages beyond this.
  std::uint64_t pool_threshold = 0;
  /// For each buffer in L2, how many bytes had been read when it last was.
  std::map<const void*, std::size_t> cached;
  std::size_t bytes_read = 0;
  /// Stores that are still in L2, and that the next flush must write back.
  std::size_t dirty = 0;
  /// A launch that is queued before this is slower, as the flush evicts what was prepared for it.
  double flush_ends = 0;
  /// The share of flushes that meet a stall of the memory.
  double stalled_flushes = 0;

  /// Recent work that draws power; the clock falls while there is much of it.
  double heat = 0;
  double heat_time = 0;
  /// Recent time in which a kernel ran. A card with an `idle_clock` wakes when there is enough of
  /// it.
  double use = 0;
  double use_time = 0;
  bool is_awake = false;
  /// Another process computes all the time.
  bool time_sliced = false;
  /// Another process has the SMs for the first `neighbour_burst` of every `neighbour_period`.
  double neighbour_burst = 0;
  double neighbour_period = 9000;
  /// What a busy host adds to each wait for the whole device.
  double slow_wait = 0;
  /// How late traffic on the bus makes a record of the whole context.
  std::function<double()> bus_delay = [] { return 0; };
  /// The same for any timed event.
  std::function<double()> event_delay = [] { return 0; };
  /// Its cooling has failed, so that no rest brings the clock back.
  bool is_overheated = false;
  /// The clock reads low for a moment after any kernel.
  bool droops = false;

  [[nodiscard]] std::size_t free_bytes() const;
  void trim_pool(std::size_t keep);
  void note_use(double start, double length);
  double clock_at(double time);
  /// What is left at `time` of the neighbour's burst.
  [[nodiscard]] double rest_of_burst(double time) const;
  /// What its bursts add to work that begins between two of them.
  [[nodiscard]] double lost_to_bursts(double start, double length) const;
};

struct shut_gate {
  const volatile std::uint64_t* flag = nullptr;
  std::uint64_t ticket = 0;
  double opened = -1;
};

struct errand {
  thread* who;
  std::function<void()> act;
};

struct machine {
  /// All devices are the card that DOUBLE_MACHINE names.
  machine();
  void install(const card& kind);

  // Knobs for tests.
  int device_count = 1;
  bool has_driver = true;
  int driver_version = 13000;
  bool has_cupti = true;
  /// A profiler is CUPTI's subscriber.
  bool cupti_is_taken = false;
  bool launches_block = false;
  /// Events then give negative times, and pinned memory is managed.
  bool is_confidential = false;
  /// How often the system has taken the thread off its core.
  long preemptions = 0;
  /// The call with this number fails; they are counted from the last reset.
  long fail_at = -1;
  cudaError_t fail_with = cudaErrorUnknown;

  // What tests can observe.
  long calls = 0;
  int gate_timeouts = 0;
  double longest_kernel = 0;
  int nvml_calls = 0;
  int flushes = 0;
  int persisting_resets = 0;
  int mallocs = 0;
  int captures = 0;
  /// Streams, events, graphs and allocations that have not been released.
  long live = 0;

  std::array<device, 3> devices;
  std::vector<std::shared_ptr<shut_gate>> gates;
  /// What other threads will do, by the time.
  std::multimap<double, errand> agenda;
  std::mt19937 random{7};
};

machine& state();
/// A new machine. The clock runs on.
void reset();
std::recursive_mutex& lock();

double now();
/// Lets the host's time pass, except in a callback of CUPTI's.
void pass(double microseconds);

/// This thread's state. The context is null until one is bound.
device*& current_context();
int& selected_device();
cudaError_t& last_error();
/// That of its context, or else the one on which the runtime would bind a context.
device& current_device();

/// Every entry point runs through one of these: the lock, the time, and any injected failure.
using action = std::function<cudaError_t()>;
cudaError_t driver_call(const action& body);
cudaError_t runtime_call(const action& body);
/// Also binds a context, making one if need be, and reports a lost one.
cudaError_t context_call(const std::function<cudaError_t(device&)>& body);
/// Releases even when it is made to fail.
cudaError_t release_call(const std::function<void()>& body);

CUstream_st& resolve(device& on, cudaStream_t stream, bool per_thread = false);
std::vector<CUstream_st*> all_streams(device& on);
/// Queues `run` on the stream, or adds it to the stream's capture.
cudaError_t enqueue(CUstream_st& stream, const task& run, const operation_ptr& after = nullptr);
/// Moves the stream to an engine, and returns what that takes if the last one is done at some time.
task change_engine(CUstream_st& stream, cudaMemcpyKind engine);
/// Queues work for the SMs, behind a launch's overhead. It takes `empty_kernel` more than `run`
/// says.
cudaError_t enqueue_launched(CUstream_st& stream, const task& run);
/// The same, and waits if launches block.
cudaError_t enqueue_kernel(CUstream_st& stream, const task& run);
/// The same as a call of the driver's, for a test's own model of a kernel.
cudaError_t launch_kernel(CUstream_st& stream, const task& run);
/// Blocks the host until `last` has ended, and says whether it did within `patience`.
bool wait_for(const operation_ptr& last, double patience = HUGE_VAL);
cudaError_t drain(device& on);
/// For calls that a capture forbids: breaks this thread's, and says whether there was one.
bool breaks_capture(device& on);

/// Of `machine::live`, all but the pinned pages that tare keeps for its next measurement.
long unreleased();

/// A kernel that draws enough power to pull the clock down.
void burn(cudaStream_t stream, double microseconds);

}  // namespace sim
