// Every public name of <tare/tare.hpp>.

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <tare/tare.hpp>
#include <utility>
#include <vector>

#include "expect.hpp"

namespace {

using tare::duration;
using tare::load;
using tare::mode;
using tare::pitfall;
using tare::stop_reason;
using tare::timer;
using tare::verdict;

constexpr std::size_t MiB = std::size_t{1} << 20U;
constexpr duration zero{};

static_assert(std::is_same_v<duration, std::chrono::duration<double>>);
static_assert(std::string_view("v" TARE_VERSION).size() >= 6);

static_assert(move_only<tare::stream> && move_only<tare::event> && move_only<tare::stopwatch>);
static_assert(move_only<tare::device_buffer<int>> && move_only<tare::pinned_buffer<int>>);
static_assert(move_only<tare::rotation<int>> && move_only<tare::repeated_graph>);
static_assert(copyable<tare::result> && copyable<tare::comparison> && copyable<tare::finding>);
static_assert(movable<tare::result> && movable<tare::comparison> && movable<tare::finding>);
static_assert(copyable<tare::error> && std::is_nothrow_copy_constructible_v<tare::error>);
static_assert(!std::is_move_constructible_v<tare::iteration>);
static_assert(std::is_trivially_copyable_v<tare::options>);
static_assert(std::is_trivially_copyable_v<tare::work>);
static_assert(std::is_trivially_copyable_v<tare::method>);
static_assert(std::is_trivially_copyable_v<tare::memory_snapshot>);
static_assert(std::is_nothrow_default_constructible_v<tare::device_buffer<int>>);
static_assert(std::is_nothrow_default_constructible_v<tare::pinned_buffer<int>>);
static_assert(!std::is_convertible_v<tare::stream, cudaStream_t>);
static_assert(!std::is_convertible_v<tare::event, cudaEvent_t>);
static_assert(std::is_convertible_v<tare::error*, std::runtime_error*>);
static_assert(std::is_convertible_v<tare::out_of_memory*, tare::error*>);
static_assert(std::is_convertible_v<tare::no_device*, tare::error*>);
static_assert(std::is_convertible_v<tare::context_lost*, tare::error*>);

constexpr tare::options usual;
static_assert(usual.mode == mode::cold && usual.load == load::burst && usual.precision == 0.005);
static_assert(usual.max_time == duration(2) && usual.min_effect == 0.005 && !usual.lockstep);
static_assert(usual.bytes == 0 && usual.flops == 0 && usual.items == 0);
static_assert(!usual.samples && !usual.stream && !usual.device && !usual.batch_size);
HAS_TYPE(usual.max_time, duration);
HAS_TYPE(usual.bytes, std::uint64_t);
HAS_TYPE(usual.flops, double);
HAS_TYPE(usual.items, std::uint64_t);
HAS_TYPE(usual.samples, std::optional<std::int64_t>);
HAS_TYPE(usual.stream, std::optional<cudaStream_t>);
HAS_TYPE(usual.device, std::optional<int>);
HAS_TYPE(usual.batch_size, std::optional<std::int64_t>);

constexpr tare::options listed{mode::batch, load::sustained, 0.1, duration(3), 0.2, 4, 5.5, 6,
                               7,           cudaStream_t{},  8,   9,           true};
static_assert(listed.mode == mode::batch && listed.load == load::sustained && listed.lockstep);
static_assert(listed.precision == 0.1 && listed.max_time.count() == 3 && listed.min_effect == 0.2);
static_assert(listed.bytes == 4 && listed.flops == 5.5 && listed.items == 6 && listed.samples == 7);
static_assert(listed.stream && listed.device == 8 && listed.batch_size == 9);

constexpr tare::work amount{16 * MiB, 2.5e6, 3000};
static_assert(amount.bytes == 16 * MiB && amount.flops == 2.5e6 && amount.items == 3000);
static_assert(tare::work{}.bytes == 0 && tare::work{}.flops == 0 && tare::work{}.items == 0);

constexpr tare::method how{mode::graph, load::sustained, timer::cupti, true, 5};
static_assert(how.mode == mode::graph && how.load == load::sustained && how.timer == timer::cupti);
static_assert(how.gated && how.calls_per_sample == 5 && tare::method{}.calls_per_sample == 1);

constexpr tare::memory_snapshot figures{1, 2, 3, 4, 5, 6};
static_assert(figures.device_total == 1 && figures.device_used == 2 && figures.device_free == 3);
static_assert(figures.pool_reserved == 4 && figures.pool_used == 5 && figures.host_resident == 6);

constexpr tare::bounds<int> range{1, 2};
static_assert(range.low == 1 && range.high == 2 && tare::bounds<double>{}.high == 0);

/// A body. Tens of megabytes take long enough to time on any card.
struct clearing {
  char* data;
  std::size_t bytes = 16 * MiB;
  void operator()(cudaStream_t s) const { TARE_CHECK(cudaMemsetAsync(data, 0, bytes, s)); }
};

void nothing(cudaStream_t) {}

tare::options counted(std::int64_t samples, mode chosen = mode::cold) {
  tare::options given{chosen};
  given.samples = samples;
  return given;
}

template <class F>
bool refused(F code) {
  const auto failure = thrown<tare::error>([&] { static_cast<void>(code()); });
  return failure.library() == "tare" && failure.code() == 0;
}

void enumerators() {
  EXPECT(is(mode::cold, 0, "cold") && is(mode::hot, 1, "hot"));
  EXPECT(is(mode::batch, 2, "batch") && is(mode::graph, 3, "graph"));
  EXPECT(is(load::burst, 0, "burst") && is(load::sustained, 1, "sustained"));
  EXPECT(is(timer::events, 0, "events") && is(timer::host_clock, 1, "host_clock"));
  EXPECT(is(timer::cupti, 2, "cupti"));
  EXPECT(is(stop_reason::precision, 0, "precision") && is(stop_reason::count, 1, "count"));
  EXPECT(is(stop_reason::time, 2, "time") && is(stop_reason::finding, 3, "finding"));
  EXPECT(is(verdict::same, 0, "same") && is(verdict::faster, 1, "faster"));
  EXPECT(is(verdict::slower, 2, "slower") && is(verdict::unsure, 3, "unsure"));
  EXPECT(is(pitfall::no_work, 0, "no_work") && is(pitfall::stray_work, 1, "stray_work"));
  EXPECT(is(pitfall::synchronizes, 2, "synchronizes") && is(pitfall::host_bound, 3, "host_bound"));
  EXPECT(is(pitfall::leak, 4, "leak") && is(pitfall::above_peak, 5, "above_peak"));
  EXPECT(is(pitfall::wrong_result, 6, "wrong_result") && is(pitfall::throttled, 7, "throttled"));
  EXPECT(is(pitfall::contended, 8, "contended") && is(pitfall::drift, 9, "drift"));
  EXPECT(is(pitfall::imprecise, 10, "imprecise") && is(pitfall::degraded, 11, "degraded"));
  HAS_TYPE(tare::to_string(mode::cold), const char*);
  HAS_TYPE(tare::to_string(load::burst), const char*);
  HAS_TYPE(tare::to_string(timer::events), const char*);
  HAS_TYPE(tare::to_string(stop_reason::time), const char*);
  HAS_TYPE(tare::to_string(verdict::same), const char*);
  HAS_TYPE(tare::to_string(pitfall::leak), const char*);
}

void values() {
  const tare::finding seen{pitfall::drift, "evidence", "remedy", "phase", {1, 2}};
  EXPECT(seen.pitfall == pitfall::drift && seen.evidence == "evidence" && seen.remedy == "remedy");
  EXPECT(seen.phase == "phase" && seen.samples == std::vector<std::size_t>{1, 2} && prints(seen));
  HAS_TYPE(tare::to_string(seen), std::string);

  const tare::result empty;
  EXPECT(!empty.valid() && empty.samples().empty() && refused([&] { return empty.median(); }));
  const tare::comparison none;
  EXPECT(!none.valid() && none.verdict() == verdict::unsure);
  EXPECT(refused([&] { return none.ratio(); }) && refused([&] { return none.interval(); }));

  EXPECT(tare::checked_size(1 << 20, 1U << 20U, std::int64_t{4}) == std::uint64_t{1} << 42U);
  EXPECT(refused([] { return tare::checked_size(-1, 2); }));
  EXPECT(refused([] { return tare::checked_size(1 << 30, 1 << 30, 1 << 30); }));

  int calls = 0;
  {
    tare::scope_guard guard([&] { return ++calls; });
    const tare::scope_guard moved(std::move(guard));
    static_assert(!std::is_copy_constructible_v<decltype(guard)>);
    static_assert(std::is_nothrow_move_constructible_v<decltype(guard)>);
    EXPECT(calls == 0);
  }
  EXPECT(calls == 1);
}

void owners() {
  const tare::stream plain;
  const tare::stream apart(cudaStreamNonBlocking);
  const tare::event timed;
  const tare::event untimed(cudaEventDisableTiming);
  EXPECT(plain.get() == static_cast<cudaStream_t>(plain) && plain.get() != apart.get());
  EXPECT(timed.get() == static_cast<cudaEvent_t>(timed) && timed.get() != untimed.get());

  const std::vector<int> numbers{1, 2, 3};
  tare::device_buffer<int> device(numbers);
  tare::pinned_buffer<int> host(3);
  TARE_CHECK(cudaMemcpyAsync(host.data(), device.data(), 12, cudaMemcpyDeviceToHost, apart));
  TARE_CHECK(cudaEventRecord(untimed, apart));
  untimed.synchronize();
  plain.synchronize();
  EXPECT(device.size() == 3 && device.size_bytes() == 12 && device.to_host() == numbers);
  EXPECT(host.size() == 3 && host.size_bytes() == 12);
  EXPECT(std::vector<int>(host.begin(), host.end()) == numbers);
  host[1] = 7;
  const auto& fixed = host;
  EXPECT(fixed[1] == 7 && fixed.begin() == fixed.data() && fixed.end() == fixed.data() + 3);
  HAS_TYPE(device.data(), int*);
  HAS_TYPE(std::as_const(device).data(), const int*);
  HAS_TYPE(tare::device_buffer<float>::value_type{}, float);
  HAS_TYPE(tare::pinned_buffer<float>::value_type{}, float);
  EXPECT(tare::device_buffer<int>().size() == 0 && tare::pinned_buffer<int>().data() == nullptr);
  EXPECT(tare::device_buffer(numbers).to_host() == numbers);

  tare::rotation of_buffer(device);
  tare::rotation of_pointer(numbers.data(), numbers.size());
  HAS_TYPE(of_buffer, tare::rotation<int>);
  HAS_TYPE(of_pointer, tare::rotation<int>);
  EXPECT(of_buffer.size() == 3 && of_buffer.copies() > 1);
  const int* first = of_pointer.next();
  for (std::size_t i = 1; i < of_pointer.copies(); ++i) EXPECT(of_pointer.next() != first);
  EXPECT(of_pointer.next() == first);
  TARE_CHECK(cudaMemcpy(host.data(), of_buffer.next(), 12, cudaMemcpyDeviceToHost));
  EXPECT(host[1] == 2);

  const tare::memory_snapshot now = tare::snapshot_memory();
  EXPECT(now.device_free > 0 && now.device_used + now.device_free == now.device_total);
  EXPECT(now.pool_used <= now.pool_reserved && now.host_resident > 0);
  EXPECT(tare::how_many_fit(64 * MiB) > tare::how_many_fit(64 * MiB, 0.5));
  EXPECT(tare::how_many_fit(now.device_total) == 0);
}

void errors() {
  const int line = __LINE__ + 1;
  const auto failure = thrown<tare::error>([] { TARE_CHECK(cudaErrorInvalidValue); });
  EXPECT(failure.library() == "CUDA runtime" && failure.code() == cudaErrorInvalidValue);
  EXPECT(failure.call() == "cudaErrorInvalidValue" && failure.file() == __FILE__);
  EXPECT(failure.line() == line && !failure.earlier() && *failure.what() != 0);
  EXPECT(failure.phase().empty() && !failure.sample() && !failure.requested_bytes());
  HAS_TYPE(failure.library(), std::string);
  HAS_TYPE(failure.file(), std::string);
  HAS_TYPE(failure.device(), std::optional<int>);
  HAS_TYPE(failure.sample(), std::optional<std::int64_t>);
  HAS_TYPE(failure.free_bytes(), std::optional<std::uint64_t>);

  constexpr std::size_t huge = std::size_t{1} << 50U;
  const auto full = thrown<tare::out_of_memory>([] { return tare::device_buffer<char>(huge); });
  EXPECT(full.requested_bytes() == huge && full.free_bytes() > 0U && full.device() == 0);
  thrown<tare::out_of_memory>([] { return tare::pinned_buffer<char>(huge); });
  thrown<tare::no_device>([] { TARE_CHECK(cudaErrorNoDevice); });
  thrown<tare::context_lost>([] { TARE_CHECK(cudaErrorIllegalAddress); });
  EXPECT(tare::error("mine").what() == std::string("mine") && tare::no_device("").code() == 0);
  EXPECT(tare::out_of_memory("").line() == 0 && tare::context_lost("").call().empty());
}

void results() {
  tare::device_buffer<char> data(16 * MiB);
  const clearing body{data.data()};
  tare::options given = counted(12);
  given.bytes = amount.bytes;
  given.flops = amount.flops;
  given.items = amount.items;
  const tare::result r = tare::measure(body, given);
  const tare::bounds<duration> interval = r.interval();
  EXPECT(r.valid() && r.median() > zero && r.median() < duration(0.1) && r.spread() >= zero);
  EXPECT(interval.low <= r.median() && r.median() <= interval.high);
  EXPECT(r.samples().size() == 12 && r.stop_reason() == stop_reason::count);
  EXPECT(r.tare() > zero && close_to((r.gross() - r.tare()).count(), r.median().count()));
  EXPECT(r.enqueue_time() > zero && r.first_call() > zero && r.sm_clock() > 1e8);
  EXPECT(close_to(r.bytes_per_second().value() * r.median().count(), 16 * MiB));
  EXPECT(close_to(r.flops_per_second().value() * r.median().count(), 2.5e6));
  EXPECT(close_to(r.items_per_second().value() * r.median().count(), 3000));
  EXPECT(r.share_of_peak_bandwidth() > 0 && r.peak_memory().device_used >= 16 * MiB);
  EXPECT(r.method().mode == mode::cold && r.method().load == load::burst && r.method().gated);
  EXPECT(r.method().timer == timer::events && r.method().calls_per_sample == 1);
  EXPECT(r.name().empty() && r.phases().empty() && r.dropped_samples() >= 0 && prints(r));
  EXPECT(refused([&] { return r.phase("absent"); }));
  HAS_TYPE(r.median(), duration);
  HAS_TYPE(r.method(), tare::method);
  HAS_TYPE(r.peak_memory(), tare::memory_snapshot);
  HAS_TYPE(r.dropped_samples(), std::int64_t);
  HAS_TYPE(r.bytes_per_second(), std::optional<double>);
  HAS_TYPE(tare::to_string(r), std::string);

  // A temporary gives copies.
  static_assert(std::is_same_v<decltype(r.samples()), const std::vector<duration>&>);
  static_assert(std::is_same_v<decltype(r.findings()), const std::vector<tare::finding>&>);
  static_assert(std::is_same_v<decltype(r.phases()), const std::vector<tare::result>&>);
  static_assert(std::is_same_v<decltype(r.phase("")), const tare::result&>);
  static_assert(std::is_same_v<decltype(tare::result().samples()), std::vector<duration>>);
  static_assert(std::is_same_v<decltype(tare::result().findings()), std::vector<tare::finding>>);
  static_assert(std::is_same_v<decltype(tare::result().phases()), std::vector<tare::result>>);
  static_assert(std::is_same_v<decltype(tare::result().phase("")), tare::result>);

  EXPECT(tare::measure(body).valid() && !tare::measure(body, {}).bytes_per_second());
  EXPECT(tare::measure(body, {mode::hot}).method().mode == mode::hot);
  EXPECT(tare::measure([&](auto s) { body(s); }, counted(3)).valid());
  EXPECT(tare::measure([&, own = std::make_unique<int>()](cudaStream_t s) mutable {
           body(s);
           return std::make_unique<int>(++*own);
         }).valid());
}

void settings() {
  tare::device_buffer<char> data(16 * MiB);
  const clearing body{data.data()};
  for (const mode repeated : {mode::batch, mode::graph}) {
    tare::options given = counted(5, repeated);
    given.batch_size = 4;
    const tare::method used = tare::measure(body, given).method();
    EXPECT(used.mode == repeated && used.calls_per_sample == 4);
    EXPECT(refused([&] { return tare::measure([](tare::iteration&) {}, {repeated}); }));
  }
  EXPECT(tare::measure(body, {mode::hot, load::burst, 0.5}).stop_reason() ==
         stop_reason::precision);
  const tare::options timed{mode::batch, load::sustained, 0, std::chrono::milliseconds(20)};
  const tare::result loaded = tare::measure(body, timed);
  EXPECT(loaded.method().load == load::sustained && loaded.stop_reason() == stop_reason::time);
  EXPECT(refused([&] { return tare::measure(body, counted(0)); }));

  const tare::stream own;
  tare::options given = counted(7);
  given.stream = own;
  given.device = 0;
  given.lockstep = true;
  int calls = 0;
  tare::measure(
      [&](cudaStream_t s) {
        EXPECT(s == own.get());
        ++calls;
        body(s);
      },
      given);
  EXPECT(calls == 4 + 7);
}

void findings() {
  const tare::result idle = tare::measure(nothing);
  EXPECT(!idle.valid() && idle.has(pitfall::no_work) && idle.samples().empty() && prints(idle));
  EXPECT(refused([&] { return idle.median(); }));
  EXPECT(!idle.findings().at(0).evidence.empty() && !idle.findings().at(0).remedy.empty());

  tare::device_buffer<char> data(256 * MiB);
  const clearing body{data.data()};
  const tare::result waits = tare::measure([&](cudaStream_t s) {
    body(s);
    TARE_CHECK(cudaStreamSynchronize(s));
  });
  EXPECT(waits.valid() && waits.has(pitfall::synchronizes) && !waits.method().gated);

  const tare::stream other(cudaStreamNonBlocking);
  EXPECT(tare::measure([&](cudaStream_t) {
           clearing{data.data(), data.size()}(other);
         }).has(pitfall::stray_work));

  tare::options boast = counted(5);
  boast.bytes = std::uint64_t{1} << 40U;
  EXPECT(tare::measure(body, boast).has(pitfall::above_peak));
}

void iterations() {
  tare::device_buffer<char> data(16 * MiB);
  const clearing body{data.data()};
  const auto token = std::make_shared<int>(5);
  std::int64_t calls = 0;
  const tare::result r = tare::measure(
      [&](tare::iteration& it) {
        EXPECT(it.index() == calls++ && token.use_count() == 1);
        std::shared_ptr<int>& kept = it.keep(token);
        EXPECT(kept == token && token.use_count() == 2 && *it.keep(std::make_unique<int>(3)) == 3);
        EXPECT(it.time_host("host", [] { return 4; }) == 4);
        it.time("named", clearing{it.scratch<char>(16 * MiB)});
        const int& same = it.time("rated", amount, [&](cudaStream_t s) -> int& {
          EXPECT(s == it.stream());
          body(s);
          return *token;
        });
        it.time("braced", {16 * MiB, 1, 1}, body);
        it.check(&same == token.get(), "a reference comes back");
      },
      counted(6));
  EXPECT(r.valid() && r.samples().size() == 6 && r.phases().size() == 4 && prints(r));
  EXPECT(r.phases()[0].name() == "host" && r.phase("host").method().timer == timer::host_clock);
  EXPECT(r.phase("named").median() < r.median() && !r.phase("named").bytes_per_second());
  EXPECT(close_to(r.phase("rated").items_per_second().value() * r.phase("rated").median().count(),
                  3000));

  const tare::result wrong = tare::measure([&](tare::iteration& it) {
    it.time(body);
    it.check(it.index() < 2, "on purpose");
  });
  EXPECT(!wrong.valid() && wrong.has(pitfall::wrong_result));
  EXPECT(wrong.stop_reason() == stop_reason::finding);

  const auto failure = thrown<tare::error>([&] {
    tare::measure([&](tare::iteration& it) {
      it.time("failing", [&](cudaStream_t s) {
        body(s);
        TARE_CHECK(it.index() == 2 ? cudaErrorInvalidValue : cudaSuccess);
      });
    });
  });
  EXPECT(failure.phase() == "failing" && failure.sample() == 2 && failure.device() == 0);
  EXPECT(thrown<int>([] { tare::measure([](cudaStream_t) { throw 7; }); }) == 7);
}

void comparisons() {
  tare::device_buffer<char> data(128 * MiB);
  const clearing quick{data.data()};
  const clearing slow{data.data(), data.size()};
  const tare::comparison c = tare::compare(slow, quick);
  const tare::bounds<double> interval = c.interval();
  EXPECT(c.valid() && c.verdict() == verdict::faster && c.failure().empty() && prints(c));
  EXPECT(interval.low <= c.ratio() && c.ratio() <= interval.high && c.ratio() < 0.7);
  EXPECT(c.smallest_effect() >= 0.005 && c.baseline().median() > c.candidate().median());
  HAS_TYPE(tare::to_string(c), std::string);
  EXPECT(tare::compare(quick, slow, {}).verdict() == verdict::slower);
  tare::options lenient;
  lenient.min_effect = 0.25;
  EXPECT(tare::compare(
             slow, [&](tare::iteration& it) { it.time(slow); }, lenient)
             .verdict() == verdict::same);
  EXPECT(!tare::compare(quick, nothing).valid());

  const std::vector<std::function<void(cudaStream_t)>> candidates{
      [](cudaStream_t) { TARE_CHECK(cudaErrorInvalidValue); }, quick};
  const std::vector<tare::comparison> all = tare::compare(slow, candidates, {});
  EXPECT(all.size() == 2 && !all[0].valid() && !all[0].failure().empty());
  EXPECT(all[1].verdict() == verdict::faster);
  EXPECT(tare::compare(quick, std::array{slow}).at(0).verdict() == verdict::slower);
  const clearing raw[] = {quick, slow};
  EXPECT(tare::compare(quick, raw, counted(8)).at(1).candidate().samples().size() == 8);
}

void graphs() {
  // Each run moves the mark one place on.
  std::vector<char> marks(4096);
  marks[1] = 1;
  tare::device_buffer<char> line(marks);
  tare::device_buffer<char> spare(line.size());
  const tare::event moved(cudaEventDisableTiming);
  const auto shift = [&](cudaStream_t s) {
    TARE_CHECK(cudaMemcpyAsync(spare.data(), line.data(), 4095, cudaMemcpyDeviceToDevice, s));
    TARE_CHECK(cudaMemcpyAsync(line.data() + 1, spare.data(), 4095, cudaMemcpyDeviceToDevice, s));
    TARE_CHECK(cudaEventRecord(moved, s));
    TARE_CHECK(cudaStreamWaitEvent(s, moved));
  };
  const tare::stream stream;
  const tare::stream other;
  const tare::repeated_graph graph(stream, 1001, shift);
  EXPECT(graph.count() == 1001 && graph.chunk_size() >= 1 && graph.chunk_size() <= 1001);
  EXPECT(line.to_host()[1] == 1);
  graph.launch();
  EXPECT(line.to_host()[1002] == 1);
  graph.launch(other);
  EXPECT(line.to_host()[2003] == 1);

  std::int64_t next = 0;
  tare::run_in_chunks(stream, 700, [&](cudaStream_t s, std::int64_t index) {
    EXPECT(index == next++);
    shift(s);
  });
  EXPECT(next == 700 && line.to_host()[2703] == 1);
}

void stopwatches() {
  tare::device_buffer<char> data(16 * MiB);
  const tare::stream stream;
  tare::stopwatch on_default;
  tare::stopwatch watch(stream);
  EXPECT(refused([&] { return on_default.elapsed(); }));
  watch.start();
  clearing{data.data()}(stream);
  watch.stop();
  HAS_TYPE(watch.elapsed(), duration);
  EXPECT(watch.elapsed() > zero);
}

void profiled() {
  tare::device_buffer<char> data(16 * MiB);
  int calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    ++calls;
    clearing{data.data()}(s);
  });
  EXPECT(calls == 1 && r.has(pitfall::degraded) && !r.method().gated);
}

}  // namespace

int main() {
  if (std::getenv("TARE_PROFILE") != nullptr) return run_all(profiled);
  return run_all(enumerators, values, owners, results, settings, findings, iterations, comparisons,
                 graphs, stopwatches, errors);
}
