#include "support/workloads.hpp"

#include <poll.h>

#include <string_view>
#include <tare/detail/sample/event_timer.hpp>

#include "double/kernels.hpp"
#include "double/machine.hpp"
#include "double/threads.hpp"
#include "support/formula.hpp"

namespace {

using model = std::function<double(sim::device&, double)>;

constexpr sim::launch_shape one_thread;
constexpr sim::launch_shape wide{{1024}, {256}};

cudaError_t enqueue(cudaStream_t stream, const model& run) {
  return sim::context_call([&](sim::device& on) {
    return sim::enqueue_kernel(sim::resolve(on, stream),
                               [&on, run](double start) { return run(on, start); });
  });
}

/// `symbol` is the kernel's mangled name, and `body` is what the driver does for its launch.
template <class... Arguments>
void call_driver(const char* symbol, const sim::launch_shape& shape, cudaStream_t stream,
                 const sim::action& body, Arguments... arguments) {
  static std::map<std::string_view, sim::kernel> loaded;
  const std::lock_guard guard(sim::lock());
  sim::kernel& code = loaded[symbol];
  if (code.symbol.empty()) code = {symbol, {sizeof(Arguments)...}};
  std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
  sim::reported_launch(code, shape, stream, pointers.data(), body);
}

template <class... Arguments>
void launch(const char* symbol, const sim::launch_shape& shape, cudaStream_t stream,
            const model& run, Arguments... arguments) {
  call_driver(
      symbol, shape, stream, [&] { return enqueue(stream, run); }, arguments...);
}

void end_context(const char* symbol, cudaStream_t stream, cudaError_t cause) {
  launch(symbol, one_thread, stream, [=](sim::device& on, double) {
    on.sticky = cause;
    return 0;
  });
}

}  // namespace

void sim::burn(cudaStream_t stream, double microseconds) {
  const model run = [=](device& on, double start) {
    const double length = microseconds * on.top_clock / on.clock_at(start);
    on.heat += length;
    on.heat_time = start + length;
    return length;
  };
  launch("_Z11burn_kerneld", wide, stream, run, microseconds);
}

long sim::unreleased() {
  long kept = 0;
  for (int i = 0; i < state().device_count; ++i)
    kept += static_cast<long>(tare::detail::process_wide::state_of(i).spare_pages.size());
  return state().live - kept;
}

namespace workload {

const char* unavailable() { return nullptr; }

void prepare() {
  sim::reset();
  tare::detail::device_state& known = tare::detail::process_wide::state_of(0);
  known.rested_clock = 0;  // it is a new card
  known.clock_needs_load = false;
  known.chain_step_expires = -HUGE_VAL;
  known.random = {};
  for (std::size_t i = 0; i < sim::state().devices.size(); ++i) {
    tare::detail::device_state& each = tare::detail::process_wide::state_of(static_cast<int>(i));
    each.card = {};
    each.spare_pages.clear();
  }
  if (std::getenv("DOUBLE_NOISE") == nullptr) return;
  // As on a shared machine: every event jitters, and one in fifty is late for traffic on the bus.
  sim::device& card = sim::state().devices[0];
  card.stalled_flushes = 0.3;
  card.bus_delay = card.event_delay = [] {
    std::mt19937& random = sim::state().random;
    const double jitter = std::uniform_real_distribution(0.0, 0.06)(random);
    return jitter + (random() % 50 == 0 ? std::uniform_real_distribution(1.0, 8.0)(random) : 0);
  };
}

double coarse_tick() {
  const double tick = sim::state().devices[0].tick;
  return tick > sim::card{}.tick ? tick : 0;
}

void keep_host_busy(double microseconds) { sim::pass(microseconds); }

void spin(cudaStream_t stream, double microseconds) {
  const model run = [=](sim::device&, double) { return microseconds; };
  launch("_Z11spin_kerneld", one_thread, stream, run, microseconds);
}

void empty(cudaStream_t stream, unsigned blocks) {
  static const sim::kernel code{"_Z12empty_kernelv", {}, 4};
  sim::reported_launch(code, {{blocks}, {256}}, stream, nullptr, [&] {
    return enqueue(stream, [=](sim::device&, double) { return 0.6e-3 * blocks; });
  });
}

void read(cudaStream_t stream, const void* data, std::size_t bytes) {
  const model run = [=](sim::device& on, double) {
    const auto last = on.cached.find(data);
    const bool hit = last != on.cached.end() && on.bytes_read - last->second + bytes <= on.l2;
    on.cached[data] = on.bytes_read += bytes;
    return static_cast<double>(bytes) / (hit ? on.l2_rate() : on.memory_rate());
  };
  launch("_Z11read_kernelPKvm", wide, stream, run, data, bytes);
}

void write(cudaStream_t stream, void* data, std::size_t bytes) {
  const model run = [=](sim::device& on, double) {
    const std::size_t kept = std::min(bytes, on.l2 / 2 - on.dirty);
    on.dirty += kept;
    return static_cast<double>(kept) / on.l2_rate() +
           static_cast<double>(bytes - kept) / on.memory_rate();
  };
  launch("_Z12write_kernelPvm", wide, stream, run, data, bytes);
}

void spin_for(cudaStream_t stream, std::int64_t* microseconds, std::int64_t next_time) {
  const model run = [=](sim::device&, double) {
    return static_cast<double>(std::exchange(*microseconds, next_time));
  };
  launch("_Z15spin_for_kernelPll", one_thread, stream, run, microseconds, next_time);
}

struct other_thread::state : sim::thread {};
other_thread::other_thread() : state_(std::make_unique<state>()) {}
other_thread::~other_thread() = default;

void other_thread::soon(double microseconds, const std::function<void()>& act) {
  state_->soon(microseconds, act);
}

void add(cudaStream_t stream, std::int64_t* counter, std::int64_t amount) {
  const model run = [=](sim::device&, double) {
    *counter += amount;
    return 0;
  };
  launch("_Z10add_kernelPll", one_thread, stream, run, counter, amount);
}

void compute(cudaStream_t stream, const formula& what) {
  const model run = [=](sim::device&, double) {
    for (std::size_t i = 0; i < what.count; ++i) what.compute(i);
    return 5;
  };
  launch("_Z14compute_kernel7formula", wide, stream, run, what.y, what.x);
}

/// The double's own time would pass at once.
void hang(cudaStream_t /*stream*/) {
  constexpr int half_a_minute = 30;
  for (int i = 0; i < half_a_minute; ++i) poll(nullptr, 0, 1000);
}

void bad_launch(cudaStream_t stream) {
  call_driver("_Z14refused_kernelv", {{1}, {4096}}, stream,
              [] { return sim::runtime_call([] { return cudaErrorInvalidValue; }); });
}

void fault(cudaStream_t stream) {
  end_context("_Z12fault_kernelv", stream, cudaErrorIllegalAddress);
}

void failed_assertion(cudaStream_t stream) {
  end_context("_Z13assert_kernelv", stream, cudaErrorAssert);
}

void unloaded_kernel(cudaStream_t stream) {
  call_driver("_Z11late_kernelv", one_thread, stream, [&] {
    cudaDeviceSynchronize();  // as lazy loading does
    return enqueue(stream, [](sim::device&, double) { return 0; });
  });
}

}  // namespace workload
