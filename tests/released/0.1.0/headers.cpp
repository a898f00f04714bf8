// Each header of the core, included alone, gives these names. One ALONE_* macro chooses the header.

template <class... Types>
constexpr bool complete = ((alignof(Types) > 0) && ...);

#if defined(ALONE_buffer)
#include <tare/buffer.hpp>
using tare::device_buffer, tare::pinned_buffer, tare::checked_size;
static_assert(complete<device_buffer<int>, pinned_buffer<int>>);

#elif defined(ALONE_check)
#include <tare/check.hpp>
using tare::error;
static_assert(complete<error>);
void use() { TARE_CHECK(cudaSuccess); }

#elif defined(ALONE_compare)
#include <tare/compare.hpp>
using tare::compare, tare::comparison, tare::verdict, tare::device_buffer, tare::pinned_buffer,
    tare::checked_size, tare::stream, tare::event, tare::rotation, tare::scope_guard,
    tare::iteration, tare::options, tare::result;
static_assert(complete<comparison, verdict, device_buffer<int>, pinned_buffer<int>, stream, event,
                       rotation<int>, scope_guard<void (*)()>, iteration, options, result>);
comparison use(void (&body)(cudaStream_t)) { return compare(body, body); }

#elif defined(ALONE_comparison)
#include <tare/comparison.hpp>
using tare::comparison, tare::verdict, tare::to_string, tare::operator<<;
static_assert(complete<comparison, verdict>);
auto use(const comparison& c) { return to_string(c) + to_string(c.verdict()); }

#elif defined(ALONE_duration)
#include <tare/duration.hpp>
using tare::duration;
static_assert(complete<duration>);

#elif defined(ALONE_error)
#include <tare/error.hpp>
using tare::error, tare::out_of_memory, tare::no_device, tare::context_lost;
static_assert(complete<error, out_of_memory, no_device, context_lost>);

#elif defined(ALONE_event)
#include <tare/event.hpp>
using tare::event;
static_assert(complete<event>);

#elif defined(ALONE_finding)
#include <tare/finding.hpp>
using tare::finding, tare::pitfall, tare::to_string;
static_assert(complete<finding, pitfall>);

#elif defined(ALONE_graph)
#include <tare/graph.hpp>
using tare::repeated_graph, tare::run_in_chunks;
static_assert(complete<repeated_graph>);

#elif defined(ALONE_iteration)
#include <tare/iteration.hpp>
using tare::iteration, tare::work;
static_assert(complete<iteration, work>);

#elif defined(ALONE_measure)
#include <tare/measure.hpp>
using tare::measure, tare::device_buffer, tare::pinned_buffer, tare::checked_size, tare::stream,
    tare::event, tare::rotation, tare::scope_guard, tare::iteration, tare::options, tare::result;
static_assert(complete<device_buffer<int>, pinned_buffer<int>, stream, event, rotation<int>,
                       scope_guard<void (*)()>, iteration, options, result>);
result use() {
  return measure([](iteration&) {});
}

#elif defined(ALONE_memory)
#include <tare/memory.hpp>
using tare::snapshot_memory, tare::how_many_fit, tare::memory_snapshot;
static_assert(complete<memory_snapshot>);

#elif defined(ALONE_memory_snapshot)
#include <tare/memory_snapshot.hpp>
using tare::memory_snapshot;
static_assert(complete<memory_snapshot>);

#elif defined(ALONE_options)
#include <tare/options.hpp>
using tare::options, tare::mode, tare::load, tare::work, tare::to_string;
static_assert(complete<options, mode, load, work>);

#elif defined(ALONE_print)
#include <tare/print.hpp>
using tare::to_string, tare::operator<<;
auto use(const tare::result& r, const tare::finding& f) { return to_string(r) + to_string(f); }

#elif defined(ALONE_result)
#include <tare/result.hpp>
using tare::result, tare::bounds, tare::timer, tare::stop_reason, tare::method, tare::to_string;
static_assert(complete<result, bounds<int>, timer, stop_reason, method>);

#elif defined(ALONE_rotation)
#include <tare/rotation.hpp>
using tare::rotation;
static_assert(complete<rotation<int>>);

#elif defined(ALONE_scope_guard)
#include <tare/scope_guard.hpp>
using tare::scope_guard;
static_assert(complete<scope_guard<void (*)()>>);

#elif defined(ALONE_stopwatch)
#include <tare/stopwatch.hpp>
using tare::stopwatch;
static_assert(complete<stopwatch>);

#elif defined(ALONE_stream)
#include <tare/stream.hpp>
using tare::stream;
static_assert(complete<stream>);

#elif defined(ALONE_version)
#include <tare/version.hpp>
static_assert(sizeof TARE_VERSION > 1);
#endif
