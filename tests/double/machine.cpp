#include "double/machine.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "double/callbacks.hpp"
#include "double/threads.hpp"

/// The sanitizer's usual settings cost these programs a fifth of their time.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() {
  return "malloc_context_size=5:quarantine_size_mb=16";
}

namespace sim {
namespace {

double host_time = 1e6;

std::unique_ptr<machine>& instance() {
  static auto only = std::make_unique<machine>();
  return only;
}

/// The host opens a gate with a plain store, which is noticed before its time next moves.
void notice_open_gates() {
  auto& gates = state().gates;
  for (const auto& gate : gates) {
    if (*gate->flag >= gate->ticket) gate->opened = host_time;
  }
  const auto open = [](const auto& gate) { return gate->opened >= 0 || gate.use_count() == 1; };
  gates.erase(std::remove_if(gates.begin(), gates.end(), open), gates.end());
}

}  // namespace

machine::machine() {
  if (const char* name = std::getenv("DOUBLE_MACHINE")) install(card_named(name));
}

void machine::install(const card& kind) {
  for (card& each : devices) each = kind;
}

machine& state() { return *instance(); }

void reset() {
  instance() = std::make_unique<machine>();
  current_context() = nullptr;
  selected_device() = 0;
  last_error() = cudaSuccess;
}

std::recursive_mutex& lock() {
  static std::recursive_mutex mutex;
  // A simulated thread runs under the lock of the thread that waits for it.
  static std::recursive_mutex borrowed;
  return on_borrowed_time() ? borrowed : mutex;
}

double now() { return host_time; }

void pass(double microseconds) {
  const std::lock_guard guard(lock());
  if (in_callback()) {  // whatever falls due waits until that has returned
    host_time += microseconds;
    return;
  }
  notice_open_gates();
  const double end = host_time + microseconds;
  auto& agenda = state().agenda;
  while (!on_borrowed_time() && !agenda.empty() && agenda.begin()->first <= end) {
    auto due = agenda.extract(agenda.begin());
    host_time = std::max(host_time, due.key());
    due.mapped().who->run(due.mapped().act);
  }
  host_time = std::max(host_time, end);
}

device*& current_context() {
  thread_local device* context = nullptr;
  return context;
}

int& selected_device() {
  thread_local int ordinal = 0;
  return ordinal;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

device& current_device() {
  if (current_context() != nullptr) return *current_context();
  return state().devices.at(static_cast<std::size_t>(selected_device()));
}

/// Assumed: it wakes after about 25 ms of kernels, and idles again if they run for under a quarter
/// of the time.
void device::note_use(double start, double length) {
  constexpr double enough = 20'000;
  use = std::max(0.0, use - std::max(0.0, start - use_time) / 4);
  is_awake = use >= enough || (is_awake && use > 0);
  use = std::min(2 * enough, use + length * 3 / 4);
  use_time = std::max(use_time, start + length);
}

double device::clock_at(double time) {
  note_use(time, 0);
  if (idle_clock > 0 && !is_awake) return idle_clock;
  constexpr double cooling = 0.4;
  constexpr double capped_above = 15'000;
  heat = std::clamp(heat - cooling * std::max(0.0, time - heat_time), 0.0, 2 * capped_above);
  heat_time = std::max(heat_time, time);
  return is_overheated || heat > capped_above ? 0.8 * top_clock : top_clock;
}

double device::rest_of_burst(double time) const {
  return std::max(0.0, neighbour_burst - std::fmod(time, neighbour_period));
}

double device::lost_to_bursts(double start, double length) const {
  const double since_burst = std::max(0.0, std::fmod(start, neighbour_period) - neighbour_burst);
  return neighbour_burst *
         std::floor((since_burst + length) / (neighbour_period - neighbour_burst));
}

cudaError_t driver_call(const action& body) {
  const std::lock_guard guard(lock());
  pass(0.5);
  if (++state().calls == state().fail_at) return state().fail_with;
  return body();
}

cudaError_t runtime_call(const action& body) {
  const cudaError_t status = driver_call([&] {
    if (!state().has_driver) return cudaErrorInsufficientDriver;
    return state().device_count == 0 ? cudaErrorNoDevice : body();
  });
  if (status != cudaSuccess) last_error() = status;
  return status;
}

cudaError_t context_call(const std::function<cudaError_t(device&)>& body) {
  return runtime_call([&] {
    if (current_context() == nullptr) {
      const cudaError_t status = cudaSetDevice(selected_device());
      if (status != cudaSuccess) return status;
    }
    device& on = *current_context();
    return on.sticky != cudaSuccess ? on.sticky : body(on);
  });
}

cudaError_t release_call(const std::function<void()>& body) {
  const std::lock_guard guard(lock());
  const cudaError_t status = runtime_call([] { return cudaSuccess; });
  body();
  --state().live;
  return status;
}

}  // namespace sim

// The linker sends the host's clock, sleep, count of preemptions and sort here (--wrap).
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" std::int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
  const std::lock_guard guard(sim::lock());
  sim::pass(0.02);
  return static_cast<std::int64_t>(sim::now() * 1e3);
}

extern "C" int __wrap_nanosleep(const timespec* length, timespec* /*remaining*/) {
  sim::pass(static_cast<double>(length->tv_sec) * 1e6 + static_cast<double>(length->tv_nsec) / 1e3);
  return 0;
}

extern "C" int __wrap_getrusage(int /*who*/, rusage* used) {
  const std::lock_guard guard(sim::lock());
  used->ru_nivcsw = sim::state().preemptions;
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier)
