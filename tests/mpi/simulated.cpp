// Four processes, each with a double of its own. Their simulated clocks are tied together here.

#include "double/machine.hpp"
#include "mpi/world.hpp"

using namespace testing;

namespace {

/// An all-reduce ends when the last rank has come, and a little later on each rank.
struct tie {
  double last_arrival = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  double stagger = 1;
  bool own_hosts = false;
  long all_reduces = 0;
  /// By how much this rank's clock is ahead.
  double offset = 0;
} clocks;

/// It ends on all ranks so long after it has begun on the last.
void collective(cudaStream_t stream, double microseconds) {
  sim::launch_kernel(*stream, [microseconds](double start) {
    double last = start;
    MPI_Allreduce(MPI_IN_PLACE, &last, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return last - start + microseconds;
  });
}

/// As if each rank had a node of its own.
auto on_own_hosts(double stagger) {
  clocks.own_hosts = true;
  clocks.stagger = stagger;
  return tare::scope_guard([] { clocks = {}; });
}

constexpr double for_ever = 1e15;

}  // namespace

// MPI's profiling interface lets a program put its own functions first.

int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  sim::pass(0);  // notices a gate that has just opened
  clocks.last_arrival = sim::now() - clocks.offset;
  ++clocks.all_reduces;
  PMPI_Iallreduce(MPI_IN_PLACE, &clocks.last_arrival, 1, MPI_DOUBLE, MPI_MAX, comm,
                  &clocks.request);
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  if (clocks.request != MPI_REQUEST_NULL) {
    PMPI_Test(&clocks.request, flag, status);
    if (*flag == 0) return MPI_SUCCESS;
    sim::pass(clocks.last_arrival + clocks.offset - sim::now() + 2 +
              clocks.stagger * world::get().rank);
  }
  return PMPI_Test(request, flag, status);
}

int MPI_Get_processor_name(char* name, int* resultlen) {
  *resultlen = std::snprintf(name, 16, "node%d", clocks.own_hosts ? world::get().rank : 0);
  return MPI_SUCCESS;
}

RANKS_TEST("a rank that is late on the host doesn't move a collective's time", "[.ranks]") {
  const int from = GENERATE(0, 6);
  const int every = GENERATE(1, 7);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    ++calls;
    if (calls > from && calls % every == 0 && rank == 2) sleep_us(40'000);
    collective(s, 100);
  };
  tare::options given;
  given.max_time = tare::duration(10);
  given.accept = tare::pitfall::host_bound;
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, body, given);
  CHECK(us(r.median()) == spin_of(100));
  CHECK(us(r.mean()) == spin_of(100));
  CHECK(r.method().gated);
  CHECK(r.stop_reason() == tare::stop_reason::precision);
  CHECK(us(r.skew()) < 0.1);
  CHECK(pitfalls(r) == "host_bound");
  CHECK(r.findings().at(0).evidence == containing{"on rank 2, "});
}

RANKS_TEST("a rank that gets later and later keeps its gate", "[.ranks]") {
  const auto [first, later] = GENERATE(std::pair(12, 40), std::pair(15, 50), std::pair(20, 45));
  int calls = 0;
  const auto body = [&, first = first, later = later](cudaStream_t s) {
    if (++calls >= 8 && rank == last) sleep_us(1000 * (calls == 8 ? first : later));
    collective(s, 100);
  };
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, body, with_samples(20));
  CHECK(r.method().gated);
  CHECK(us(r.mean()) == spin_of(100));
}

RANKS_TEST("a first call that does more work is flagged, and one that waits for a rank is not",
           "[.ranks]") {
  tare::device_buffer<std::int64_t> left(std::vector<std::int64_t>{rank == 1 ? 6000 : 10});
  const auto uses_up = [&](cudaStream_t s) { workload::spin_for(s, left.data(), 10); };
  const tare::mpi::comparison c = tare::mpi::compare(MPI_COMM_WORLD, spinning(100), uses_up);
  CHECK(c.candidate().has(tare::pitfall::less_work));
  CHECK(c.verdict() == tare::verdict::unsure);

  bool first = true;
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, [&](cudaStream_t s) {
    if (std::exchange(first, false) && rank == 1) sleep_us(6000);
    collective(s, 10);
  });
  CHECK(pitfalls(r).empty());
}

RANKS_TEST("the loop is the slowest rank's, and all make the same calls", "[.ranks]") {
  int calls = 0;
  const auto hooked = [&](cudaStream_t s) {
    ++calls;
    if (rank == last) keep_host_busy(50);
    workload::spin(s, 20);
  };
  const tare::mpi::comparison c = tare::mpi::compare(MPI_COMM_WORLD, spinning(20), hooked);
  CHECK(us(c.candidate().loop().value()) == near{53, 2});
  CHECK(c.verdict() == tare::verdict::slower);
  CHECK(is_the_same_on_all(calls));
}

RANKS_TEST("hosts of one name need not share a clock", "[.ranks]") {
  const tare::scope_guard restore([] { clocks = {}; });
  clocks.offset = 1e6 * rank;
  sim::pass(clocks.offset);
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, spinning(rank == 1 ? 150 : 100));
  CHECK(us(r.skew()) < 10);
  CHECK(pitfalls(r) == "slow_rank");
}

RANKS_TEST("the slowest rank's samples are audited, and no other's precision", "[.ranks]") {
  int calls = 0;
  const auto slow_in = [&](int period, double microseconds) {
    const auto body = [&](cudaStream_t s) {
      workload::spin(s, ++calls % period == rank ? microseconds : 100);
    };
    return tare::mpi::measure(MPI_COMM_WORLD, body, with_samples(200));
  };
  const tare::mpi::result two_levels = slow_in(8, 106);
  CHECK(pitfalls(two_levels.ranks().at(0)) == "");
  CHECK(pitfalls(two_levels) == "imprecise");
  const tare::mpi::result rare = slow_in(16, 150);
  CHECK(pitfalls(rare.ranks().at(0)) == "");
  CHECK(pitfalls(rare) == "uneven");

  const auto noisy = [&](cudaStream_t s) { workload::spin(s, rank == 1 ? 20 + ++calls % 9 : 100); };
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, noisy, with_samples(20));
  CHECK(pitfalls(r.ranks().at(1)) == "imprecise");
  CHECK(pitfalls(r) == "");
}

RANKS_TEST("copies that the bus delays are no more uneven on many ranks than on one", "[.ranks]") {
  const tare::pinned_buffer<char> from(4096);
  tare::device_buffer<char> to(4096);
  sim::device& card = sim::state().devices[0];
  std::mt19937 random(static_cast<unsigned>(rank));
  const auto upload = [&, usual = card.copy_latency](cudaStream_t s) {
    card.copy_latency = usual + (random() % 16 == 0 ? 15 : 0);
    TARE_CHECK(cudaMemcpyAsync(to.data(), from.data(), to.size(), cudaMemcpyDefault, s));
  };
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, upload, with_samples(200));
  CHECK(us(r.mean() - r.median()) > 2);
  CHECK(pitfalls(r) == "");
}

RANKS_TEST("across hosts the skew is a bound, and a wide one is a finding", "[.ranks]") {
  const double stagger = GENERATE(1.0, 20.0);
  const auto nodes = on_own_hosts(stagger);
  const tare::mpi::result r =
      tare::mpi::measure(MPI_COMM_WORLD, [](auto s) { collective(s, 100); });
  CHECK(us(r.median()) == spin_of(100 + 3 * stagger));
  CHECK(us(r.skew()) >= 3 * stagger);
  CHECK(us(r.skew()) <= 6 * stagger + 3);
  CHECK(pitfalls(r) == (stagger > 1 ? "degraded" : ""));
}

RANKS_TEST("a sample costs the all-reduces that docs/api.md counts", "[.ranks]") {
  const auto cost_of = [](int samples) {
    clocks.all_reduces = 0;
    tare::mpi::measure(MPI_COMM_WORLD, spinning(20), with_samples(samples));
    return clocks.all_reduces;
  };
  CHECK(std::lround(static_cast<double>(cost_of(120) - cost_of(20)) / 100) == 12);
}

RANKS_TEST("a rank that is always slower is named, in every mode and load", "[.ranks]") {
  tare::options given{
      GENERATE(tare::mode::cold, tare::mode::hot, tare::mode::batch, tare::mode::graph)};
  if (given.mode == tare::mode::hot) given.load = tare::load::sustained;
  const double scale = given.mode == tare::mode::hot ? 100 : 1;
  const tare::mpi::result r =
      tare::mpi::measure(MPI_COMM_WORLD, spinning(scale * (rank == 1 ? 120 : 100)), given);
  CHECK(us(r.median()) == spin_of(120 * scale, 1.5));
  CHECK(us(r.ranks().at(0).median()) == spin_of(100 * scale, 1.5));
  CHECK(pitfalls(r) == "slow_rank");
  CHECK(r.findings().at(0).evidence == containing{"rank 1 takes"});
}

RANKS_TEST("ranks that take turns at being slow are precise together, and none is named",
           "[.ranks]") {
  int calls = 0;
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, [&](cudaStream_t s) {
    workload::spin(s, ++calls % 2 == rank % 2 ? 200 : 100);
  });
  CHECK(us(r.median()) == spin_of(200));
  CHECK(r.stop_reason() == tare::stop_reason::precision);
  CHECK_FALSE(r.has(tare::pitfall::slow_rank));
}

RANKS_TEST("each phase has its slowest rank, on the host too", "[.ranks]") {
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, [&](tare::iteration& it) {
    sleep_us(rank * 5000);
    it.time_host("plan", [&] { sleep_us(rank == 0 ? 900 : 300); });
    it.time("compute", spinning(rank >= 2 ? 80 : 50));
    it.time("exchange", [](cudaStream_t s) { collective(s, 30); });
  });
  CHECK(us(r.phase("exchange").median()) == spin_of(30));
  CHECK(us(r.phase("compute").median()) == spin_of(80));
  CHECK(us(r.ranks().at(1).phase("plan").median()) == near{300, 10});
  CHECK(pitfalls(r) == "slow_rank slow_rank");
  CHECK(to_string(r.findings().at(0)) == containing{"in \"plan\": rank 0 takes"});
  CHECK(to_string(r.findings().at(1)) == containing{"in \"compute\": ranks 2 and 3 take"});
}

RANKS_TEST("a stream that only follows the collective is no stray work, and any work on it is",
           "[.ranks]") {
  const tare::stream side(cudaStreamNonBlocking);
  const tare::event done;
  for (const bool works : {false, true}) {
    const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, [&](cudaStream_t s) {
      collective(s, 20);
      TARE_CHECK(cudaEventRecord(done, s));
      TARE_CHECK(cudaStreamWaitEvent(side, done, 0));
      if (works && rank == 1) workload::spin(side, 4);
    });
    CHECK(pitfalls(r) == (works ? "stray_work slow_rank" : ""));
  }
}

RANKS_TEST("a fault on some ranks is a finding on all", "[.ranks]") {
  const tare::stream side(cudaStreamNonBlocking);
  std::vector<tare::device_buffer<char>> leaked;
  const std::string fault = GENERATE("leak", "stray_work", "synchronizes", "no_work");
  const auto body = [&](cudaStream_t s) {
    const std::string own = rank % 2 == 1 ? fault : "";
    if (own != "no_work") workload::spin(s, 50);
    if (own == "leak") leaked.emplace_back(4 * MiB);
    if (own == "stray_work") workload::spin(side, 300);
    if (own == "synchronizes") TARE_CHECK(cudaStreamSynchronize(s));
  };
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, body);
  CHECK(to_string(r) == containing{fault + ": on ranks 1 and 3."});
  if (fault == "synchronizes") CHECK(pitfalls(r) == fault);
  CHECK(is_the_same_on_all(static_cast<double>(r.findings().size())));
}

RANKS_TEST("a comparison's verdict is on the slowest rank", "[.ranks]") {
  const tare::mpi::comparison c =
      tare::mpi::compare(MPI_COMM_WORLD, spinning(100), spinning(rank == 3 ? 150 : 50));
  CHECK(c.verdict() == tare::verdict::slower);
  CHECK(c.ratio() == near{1.5, 0.02});
  CHECK(us(c.candidate().ranks().at(0).median()) == spin_of(50));
  CHECK(is_the_same_on_all(c.ratio()));

  const auto checked = [&](tare::iteration& it) {
    it.time(spinning(50));
    it.check(rank != 1 || it.index() < 20, "the sum");
  };
  const tare::mpi::comparison wrong = tare::mpi::compare(MPI_COMM_WORLD, spinning(100), checked);
  CHECK(wrong.verdict() == tare::verdict::unsure);
  CHECK(to_string(wrong) == containing{"wrong_result: on rank 1, the check \"the sum\""});
}

RANKS_TEST("a rank whose options are wrong, or whose phases differ, is named", "[.ranks]") {
  tare::options given = with_samples(3);
  given.device = rank == 2 ? 5 : 0;
  CHECK(failure_of(MPI_COMM_WORLD, spinning(5), given).what() ==
        containing{"rank 2 of 4 (on node0) failed: tare: options.device is 5"});
  given = {};
  given.mode = rank == 0 ? tare::mode::hot : tare::mode::cold;
  CHECK(failure_of(MPI_COMM_WORLD, spinning(5), given).rank() == 0);
  const auto body = [&](tare::iteration& it) { it.time(rank == 1 ? "send" : "wait", spinning(5)); };
  CHECK(failure_of(MPI_COMM_WORLD, body).what() ==
        containing{"rank 1 of 4 (on node0) has come to a timed call in the phase \"send\""});
}

RANKS_TEST("any CUDA call may fail on one rank, and no gate stays shut", "[.ranks]") {
  const tare::options given = with_samples(2, tare::mode::graph);
  tare::mpi::measure(MPI_COMM_WORLD, spinning(400), given);
  long calls = sim::state().calls;
  MPI_Bcast(&calls, 1, MPI_LONG, 1, MPI_COMM_WORLD);
  int failures = 0;
  for (long at = 1; at < calls; at += 19) {
    workload::prepare();
    if (rank == 1) sim::state().fail_at = at;
    try {
      tare::mpi::measure(MPI_COMM_WORLD, spinning(400), given);
    } catch (const tare::mpi::rank_error& failure) {
      CHECK(failure.rank() == 1);
      ++failures;
    }
    CHECK(sim::state().gate_timeouts == 0);
    CHECK(sim::unreleased() == 0);
  }
  CHECK(is_the_same_on_all(failures));
  CHECK(failures > 20);
}

RANKS_TEST("nothing waits for half of a collective", "[.ranks]") {
  const bool throws = GENERATE(true, false);
  tare::mpi::group all = MPI_COMM_WORLD;
  all.patience = tare::duration(1);
  const double began = sim::now();
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    if (++calls == 6 && rank == 0 && throws) throw std::runtime_error("a bug");
    workload::spin(s, calls == 6 && rank != 0 ? for_ever : 10);
  };
  const tare::mpi::rank_error failure = thrown_by<tare::mpi::rank_error>([&] {
    tare::device_buffer<float> data(std::vector<float>{1, 2});
    tare::mpi::measure(all, body, with_samples(10), {tare::in_out(data)});
  });
  CHECK(failure.rank() == (throws ? 0 : 1));
  CHECK(failure.what() == containing{throws ? "a bug" : "still waiting for its GPU after 1 s"});
  CHECK((failure.what() == containing{"GPU is still busy"}) == (rank != 0));
  CHECK(sim::now() - began < for_ever / 2);
  workload::prepare();
  CHECK(tare::mpi::measure(MPI_COMM_WORLD, spinning(10), with_samples(1)).valid());
  CHECK(sim::unreleased() == 0);
}

RANKS_TEST("nor for one on another stream, once a rank has failed", "[.ranks]") {
  tare::mpi::group all = MPI_COMM_WORLD;
  all.patience = tare::duration(1);
  cudaStream_t side = nullptr;
  TARE_CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  const double began = sim::now();
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    if (++calls == 6 && rank == 0) throw std::runtime_error("a bug");
    workload::spin(calls == 6 ? side : s, calls == 6 ? for_ever : 10);
  };
  CHECK((failure_of(all, body, with_samples(10)).what() == containing{"still busy"}) ==
        (rank != 0));
  CHECK(sim::now() - began < for_ever / 2);
  workload::prepare();
  CHECK(tare::mpi::measure(MPI_COMM_WORLD, spinning(10), with_samples(1)).valid());
}

RANKS_TEST("a rank that never comes is an error after the stated time", "[.absent_rank]") {
  tare::mpi::group all = MPI_COMM_WORLD;
  all.patience = tare::duration(1.5);
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    if (++calls == 6 && rank == 3) MPI_Barrier(MPI_COMM_WORLD);
    workload::spin(s, 10);
  };
  const double began = MPI_Wtime();
  const tare::mpi::rank_error failure = failure_of(all, body, with_samples(10));
  CHECK_FALSE(failure.rank());
  CHECK(failure.what() == containing{"has waited 1.5 s"});
  CHECK(MPI_Wtime() - began >= 1.5);
  CHECK(sim::unreleased() == 0);
  if (rank != 3) MPI_Barrier(MPI_COMM_WORLD);
}
