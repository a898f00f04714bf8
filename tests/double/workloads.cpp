#include "support/workloads.hpp"

#include <tare/detail/sample/event_timer.hpp>

#include "double/machine.hpp"

namespace {

void launch(cudaStream_t stream, const std::function<double(sim::device&, double)>& run) {
  sim::context_call([&](sim::device& on) {
    return sim::launch_kernel(sim::resolve(on, stream),
                              [&on, run](double start) { return run(on, start); });
  });
}

void end_context(cudaStream_t stream, cudaError_t cause) {
  launch(stream, [=](sim::device& on, double) {
    on.sticky = cause;
    return 0;
  });
}

}  // namespace

void sim::burn(cudaStream_t stream, double microseconds) {
  launch(stream, [=](device& on, double start) {
    const double length = microseconds * on.top_clock / on.clock_at(start);
    on.heat += length;
    on.heat_time = start + length;
    return length;
  });
}

namespace workload {

const char* unavailable() { return nullptr; }

void prepare() {
  sim::reset();
  tare::detail::device_state& known = tare::detail::process_wide::state_of(0);
  known.rested_clock = 0;  // it is a new card
  known.chain_step_expires = -HUGE_VAL;
  known.random = {};
}

void spin(cudaStream_t stream, double microseconds) {
  launch(stream, [=](sim::device&, double) { return microseconds; });
}

void read(cudaStream_t stream, const void* data, std::size_t bytes) {
  launch(stream, [=](sim::device& on, double) {
    const auto last = on.cached.find(data);
    const bool hit = last != on.cached.end() && on.bytes_read - last->second + bytes <= on.l2;
    on.cached[data] = on.bytes_read += bytes;
    return static_cast<double>(bytes) / (hit ? sim::l2_rate : sim::memory_rate);
  });
}

void write(cudaStream_t stream, void* /*data*/, std::size_t bytes) {
  launch(stream, [=](sim::device& on, double) {
    const std::size_t kept = std::min(bytes, on.l2 / 2 - on.dirty);
    on.dirty += kept;
    return static_cast<double>(kept) / sim::l2_rate +
           static_cast<double>(bytes - kept) / sim::memory_rate;
  });
}

void spin_for(cudaStream_t stream, std::int64_t* microseconds, std::int64_t next_time) {
  launch(stream, [=](sim::device&, double) {
    return static_cast<double>(std::exchange(*microseconds, next_time));
  });
}

struct other_thread::state {};
other_thread::other_thread() = default;
other_thread::~other_thread() { sim::state().agenda.clear(); }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): on a card it has state
void other_thread::soon(double microseconds, const std::function<void()>& act) {
  sim::state().agenda.emplace(sim::now() + microseconds, act);
}

void add(cudaStream_t stream, std::int64_t* counter, std::int64_t amount) {
  launch(stream, [=](sim::device&, double) {
    *counter += amount;
    return 0;
  });
}

void bad_launch(cudaStream_t /*stream*/) {
  sim::runtime_call([] { return cudaErrorInvalidValue; });
}

void fault(cudaStream_t stream) { end_context(stream, cudaErrorIllegalAddress); }

void failed_assertion(cudaStream_t stream) { end_context(stream, cudaErrorAssert); }

void unloaded_kernel(cudaStream_t stream) {
  cudaDeviceSynchronize();  // as lazy loading does
  spin(stream, 0);
}

}  // namespace workload
