// What holds for ranks on the double and on a card, even one that they share.

#include "mpi/world.hpp"

using namespace testing;

RANKS_TEST("all ranks make the same calls, and get the slowest one's samples", "[.ranks]") {
  int calls = 0;
  const auto body = [&](cudaStream_t s) { workload::spin(s, 30 + (++calls + rank) % 3); };
  tare::options given;
  given.max_time = tare::duration(0.2);
  const tare::mpi::result r = tare::mpi::measure(MPI_COMM_WORLD, body, given);
  CHECK(is_the_same_on_all(calls));
  CHECK(is_the_same_on_all(r.median().count()));
  CHECK(r.ranks().size() == static_cast<std::size_t>(size));
  std::vector<tare::duration> slowest(r.samples().size());
  for (const tare::result& own : r.ranks()) {
    for (std::size_t i = 0; i < slowest.size(); ++i)
      slowest[i] = std::max(slowest[i], own.samples().at(i));
  }
  CHECK(r.samples() == slowest);
  CHECK(to_string(r) == containing{std::to_string(size) + " ranks, from "});
}

RANKS_TEST("an exception on one rank ends all, and the next measurement works", "[.ranks]") {
  const int when = GENERATE(0, 5);
  int calls = 0;
  int told = 0;
  tare::mpi::group all = MPI_COMM_WORLD;
  all.on_failure = [&] { ++told; };
  const auto body = [&](cudaStream_t s) {
    if (calls++ == when && rank == last) throw std::logic_error("a bug");
    workload::spin(s, 20);
  };
  try {
    tare::mpi::measure(all, body, with_samples(10));
    FAIL_CHECK("nothing was thrown");
  } catch (const tare::mpi::rank_error& failure) {
    CHECK(failure.rank() == last);
    CHECK(failure.what() == containing{named(last)});
    CHECK(failure.what() == containing{"failed: a bug"});
    if (rank == last) CHECK_THROWS_AS(std::rethrow_if_nested(failure), std::logic_error);
  }
  CHECK(told == 1);
  CHECK(tare::mpi::measure(all, spinning(20), with_samples(1)).valid());
}

RANKS_TEST("a wrong output on one rank leaves none with a time", "[.ranks]") {
  tare::device_buffer<std::int64_t> sum(std::vector<std::int64_t>{0});
  const auto body = [&](cudaStream_t s) { workload::add(s, sum.data(), rank == last ? 2 : 1); };
  const tare::mpi::result r = tare::mpi::measure(
      MPI_COMM_WORLD, body, {}, {tare::in_out(sum).expect(std::vector<std::int64_t>{1})});
  CHECK_FALSE(r.valid());
  CHECK(finding_of(r, tare::pitfall::wrong_result).evidence ==
        containing{"on rank " + std::to_string(last) + ", "});
  CHECK_FALSE(r.has(tare::pitfall::no_work));
}

RANKS_TEST("options that differ are refused on all ranks", "[.ranks]") {
  const tare::mpi::rank_error failure =
      failure_of(MPI_COMM_WORLD, spinning(20), with_samples(rank == last ? 4 : 3));
  CHECK(failure.what() ==
        containing{named(last) + " has options.samples 4, where rank 0 has options.samples 3"});
}
