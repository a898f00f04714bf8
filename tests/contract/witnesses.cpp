// A time is held against the mean, the first call, the card's ceilings and an empty kernel.

#include <vector>

#include "support/testing.hpp"

using namespace testing;
using tare::mode;
using tare::pitfall;
using tare::verdict;

namespace {

/// Leaves a word of device memory such that later calls have less to do.
struct used_up_work {
  void operator()(cudaStream_t s) { workload::spin_for(s, left.data(), later); }

  tare::device_buffer<std::int64_t> left;
  std::int64_t later;
};

used_up_work first_and_later(std::int64_t first, std::int64_t later) {
  return {tare::device_buffer<std::int64_t>(std::vector{first}), later};
}

}  // namespace

GPU_TEST("rare slow calls are named with their share, and the mean has them") {
  const tare::result r = tare::measure(slow_once_in(8, 50, 500), {GENERATE(mode::cold, mode::hot)});
  CHECK(pitfalls(r) == "uneven");
  CHECK(us(r.median()) == spin_of(50));
  CHECK(us(r.mean()) == near{107, 15});
  // A usual call that the machine held up is a slow one too.
  const std::vector<std::size_t> named = finding_of(r, pitfall::uneven).samples;
  for (std::size_t i = 0; i < r.samples().size(); ++i) {
    const double took = us(r.samples()[i]);
    const bool is_named = std::count(named.begin(), named.end(), i) > 0;
    if (took > 500 || took < 60) CHECK(is_named == (took > 500));
  }
}

GPU_TEST("two clusters of samples are uneven, though the median's interval spans both") {
  CHECK(pitfalls(tare::measure(slow_once_in(3, 40, 120), with_samples(21))) ==
        containing{"uneven"});
}

GPU_TEST("calls that are only a few microseconds slower are named if they come regularly") {
  CHECK(pitfalls(tare::measure(slow_once_in(GENERATE(4, 7), 3, 12))) == "uneven");
}

GPU_TEST("batches and graphs don't hide a rare slow call") {
  const mode how = GENERATE(mode::batch, mode::graph);
  const int period = GENERATE(8, 50);
  auto body = slow_once_in(period, 50, 50 + 55 * period);
  CHECK(pitfalls(tare::measure(body, {how})) == containing{"uneven"});
  CHECK(tare::compare(spinning(60), body, {how}).verdict() != verdict::faster);
}

GPU_TEST("a phase that runs only now and then is in the mean, and makes the body uneven") {
  const auto body = [](tare::iteration& it) {
    it.time("step", spinning(500));
    if (it.index() % 8 == 0) it.time("rebuild", spinning(4000));
  };
  const tare::comparison c = tare::compare(spinning(600), body);
  CHECK(pitfalls(c.candidate()) == containing{"uneven"});
  CHECK(us(c.candidate().mean()) == near{1000, 200});
  CHECK(c.verdict() == verdict::unsure);
}

GPU_TEST("rare slow calls are named though the body waits for the GPU, in all calls or in those") {
  const bool always_waits = GENERATE(false, true);
  const int period = always_waits ? 8 : GENERATE(8, 110);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    const bool slow = ++calls % period == 0;
    workload::spin(s, slow ? 5000 : 250);
    if (slow || always_waits) TARE_CHECK(cudaStreamSynchronize(s));
  };
  const tare::options given = period == 8 ? tare::options{} : with_samples(400);
  const tare::comparison c = tare::compare(spinning(280), body, given);
  CHECK(pitfalls(c.candidate()) == containing{"uneven"});
  // Unwatched, the samples lack the calls that wait, and the loop may be too short for them.
  CHECK((c.verdict() == verdict::slower || (!is_watched() && c.verdict() == verdict::unsure)));
}

GPU_TEST("a graph that holds a rare slow call, or lacks it, passes for no steady body") {
  tare::options given{mode::graph};
  given.batch_size = 16;
  int calls = 0;
  const auto late = [&](cudaStream_t s) {
    cudaStreamCaptureStatus capturing = cudaStreamCaptureStatusNone;
    TARE_CHECK(cudaStreamIsCapturing(s, &capturing));
    const bool slow = capturing == cudaStreamCaptureStatusActive && ++calls % 16 == 0;
    workload::spin(s, slow ? 2000 : 50);
  };
  CHECK(pitfalls(tare::measure(late, given)) == "uneven");
  given.batch_size = 2;
  CHECK(tare::compare(spinning(50), slow_once_in(25, 50, 2000), given).verdict() != verdict::same);
  calls = 0;
  const auto early = [&](cudaStream_t s) { workload::spin(s, calls++ % 8 == 0 ? 500 : 50); };
  CHECK(pitfalls(tare::measure(early, given)) == "uneven");
}

GPU_TEST("amounts of work that differ a little hide no slow calls") {
  auto work = slow_once_in(8, 50, 500);
  const tare::result r = tare::measure([&](tare::iteration& it) {
    it.time("step", tare::work{0, 0, static_cast<std::uint64_t>(1000 + it.index() % 3)}, work);
  });
  CHECK(pitfalls(r) == "uneven");
}

GPU_TEST("calls that are slow on the host at regular intervals are host_bound") {
  int calls = 0;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    if (++calls % 4 == 0) sleep_us(3000);
    workload::spin(s, 50);
  });
  CHECK(pitfalls(r) == "host_bound");
}

GPU_TEST("one preempted sample is no alarm, and a steady body's mean is its median") {
  int calls = 0;
  const double stall = GENERATE(50.0, 500.0, 20'000.0);
  const tare::result r =
      tare::measure([&](cudaStream_t s) { workload::spin(s, ++calls == 20 ? stall : 50); });
  CHECK(pitfalls(r).empty());
  if (stall == 50) CHECK(us(tare::measure(spinning(50), with_samples(60)).mean()) == spin_of(50));
}

GPU_TEST("there is no verdict that the means contradict") {
  const tare::options given{GENERATE(mode::cold, mode::hot, mode::batch)};
  const tare::comparison c = tare::compare(spinning(60), slow_once_in(8, 50, 500), given);
  CAPTURE(c);
  CHECK((c.verdict() == verdict::unsure || c.verdict() == verdict::slower));
  CHECK(tare::compare(spinning(50), slow_once_in(8, 50, 500), given).verdict() != verdict::same);
  CHECK(tare::compare(spinning(200), slow_once_in(8, 50, 500), given).verdict() == verdict::faster);
}

GPU_TEST("a body whose first call did more work is flagged, and can't win") {
  const tare::options given{GENERATE(mode::cold, mode::hot, mode::batch, mode::graph)};
  const std::int64_t later = GENERATE(0, 55);
  CHECK(pitfalls(tare::measure(first_and_later(617, later), given)) == containing{"less_work"});
  const tare::comparison c = tare::compare(spinning(600), first_and_later(617, later), given);
  CAPTURE(c);
  CHECK(c.verdict() == verdict::unsure);
}

GPU_TEST("no candidate wins on data that the baseline's first call has changed") {
  used_up_work baseline = first_and_later(617, 100);
  for (const tare::comparison& c : tare::compare(baseline, std::vector(2, spinning(20)))) {
    CHECK(pitfalls(c.baseline()) == "less_work");
    CHECK(c.verdict() == verdict::unsure);
    CHECK(to_string(c) == containing{"no verdict, as the baseline's first call"});
  }
}

GPU_TEST("where the body waits for the GPU, a long first call is mentioned") {
  used_up_work work = first_and_later(617, 55);
  const tare::result r = tare::measure([&](cudaStream_t s) {
    work(s);
    TARE_CHECK(cudaStreamSynchronize(s));
  });
  CHECK(finding_of(r, pitfall::synchronizes).evidence == containing{"work that later calls skip"});
}

GPU_TEST("restoring the data as the remedy says gives the first call's time") {
  used_up_work body = first_and_later(617, 55);
  const tare::result r = tare::measure(body, {}, {tare::in_out(body.left)});
  CHECK(pitfalls(r).empty());
  CHECK(us(r.median()) == spin_of(617, 1.5));
}

GPU_TEST("a first call that loads or compiles code is no alarm") {
  bool first = true;
  const tare::result r = tare::measure([&](cudaStream_t s) {
    workload::spin(s, 10);
    if (!std::exchange(first, false)) return;
    sleep_us(50'000);
    workload::unloaded_kernel(s);
  });
  CHECK(pitfalls(r).empty());
  CHECK(us(r.first_call()) > 50'000);
}

GPU_TEST("a rate far beyond a ceiling is flagged in every mode, and can't win") {
  tare::options given{GENERATE(mode::cold, mode::hot, mode::batch, mode::graph)};
  if (GENERATE(false, true)) {
    given.bytes = 10'000'000'000;
  } else {
    given.flops = 1e13;
  }
  const tare::comparison c = tare::compare(spinning(100), spinning(50), given);
  CHECK(pitfalls(c.candidate()) == "above_peak");
  CHECK(c.verdict() == verdict::unsure);
}

GPU_TEST("bytes that are counted three times are flagged, and a true count is not") {
  const tare::device_buffer<char> data(10 * l2_bytes());
  const auto body = reading_all(data);
  tare::options given{GENERATE(mode::cold, mode::hot, mode::batch, mode::graph)};
  given.bytes = data.size();
  const tare::result honest = tare::measure(body, given);
  CHECK(pitfalls(honest).empty());
  if (is_integrated()) return;
  CHECK(honest.share_of_peak_bandwidth().value() == near{0.75, 0.25});
  given.bytes *= 3;
  CHECK(pitfalls(tare::measure(body, given)) == "above_peak");
}

GPU_TEST("data that stays in L2 has no share of the memory's peak") {
  const tare::device_buffer<char> data(l2_bytes() / 3);
  tare::options given{GENERATE(mode::hot, mode::graph)};
  given.bytes = data.size();
  const tare::result r = tare::measure(reading_all(data), given);
  CHECK(pitfalls(r).empty());
  CHECK(r.bytes_per_second().has_value());
  CHECK_FALSE(r.share_of_peak_bandwidth().has_value());
}

GPU_TEST("the write-back of a call's stores is reported and counted") {
  tare::device_buffer<char> data(l2_bytes() / 2);
  tare::options given;
  given.bytes = data.size();
  const auto writing = [&](cudaStream_t s) { workload::write(s, data.data(), data.size()); };
  const tare::result wrote = tare::measure(writing, given);
  CHECK(pitfalls(wrote).empty());
  CHECK(wrote.write_back().value() > wrote.median() / 4);
  CHECK(to_string(wrote) == containing{"write back"});

  const tare::result read = tare::measure(reading_all(data), given);
  CHECK(us(read.write_back().value()) < 0.5);
  CHECK(to_string(read).find("write back") == std::string::npos);
  CHECK_FALSE(tare::measure(writing, {mode::hot}).write_back().has_value());

  const tare::result in_turns = tare::measure([&](tare::iteration& it) {
    for (const int turn : {0, 1}) it.index() % 2 == turn ? it.time(writing) : it.time(spinning(5));
  });
  CHECK(in_turns.write_back().value() > wrote.write_back().value() / 2);
}

GPU_TEST("a kernel that only reads has no write-back") {
  const tare::device_buffer<char> data(4 * MiB);
  for (int i = 0; i < 30; ++i)
    CHECK(us(tare::measure(reading_all(data), with_samples(12)).write_back().value()) == 0);
}

GPU_TEST("a winner as quick as an empty kernel is flagged, unless it is checked") {
  const tare::options given{GENERATE(mode::cold, mode::hot, mode::batch, mode::graph)};
  CHECK(pitfalls(tare::compare(spinning(20), spinning(0), given).candidate()) ==
        containing{"empty_kernel"});
  CHECK(tare::compare(spinning(0), spinning(20), given).baseline().has(pitfall::empty_kernel));
  CHECK_FALSE(
      tare::compare(spinning(20), spinning(3), given).candidate().has(pitfall::empty_kernel));
  CHECK_FALSE(tare::measure(spinning(0), given).has(pitfall::empty_kernel));

  const auto stubs = [](tare::iteration& it) {
    it.time("one", spinning(0));
    it.time("two", spinning(0));
  };
  CHECK(pitfalls(tare::compare(spinning(20), stubs).candidate()) == "empty_kernel");

  const auto checked = [](tare::iteration& it) {
    it.time(spinning(0));
    it.check(true, "the answer");
  };
  CHECK(pitfalls(tare::compare(spinning(20), checked).candidate()).empty());
}

GPU_TEST("an accepted pitfall is recorded, not printed, and no bar to winning") {
  tare::options given;
  given.accept = {pitfall::less_work, pitfall::synchronizes};
  const tare::comparison c = tare::compare(spinning(600), first_and_later(617, 55), given);
  CHECK(c.verdict() == verdict::faster);
  CHECK(finding_of(c.candidate(), pitfall::less_work).accepted);
  CHECK((to_string(c) + to_string(c.candidate())).find("less_work") == std::string::npos);

  given.accept = pitfall::no_work;
  CHECK(complaint([&] { tare::measure(spinning(1), given); }) == containing{"options.accept"});
}

GPU_TEST("the remedy for drift under sustained load doesn't ask for sustained load") {
  int calls = 0;
  tare::options given = with_samples(60, mode::hot);
  given.load = tare::load::sustained;
  const tare::result r =
      tare::measure([&](cudaStream_t s) { workload::spin(s, 1000 + calls++); }, given);
  CHECK(finding_of(r, pitfall::drift).remedy.find("load::sustained") == std::string::npos);
}
