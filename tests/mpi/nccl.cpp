// NCCL ranks that take turns on one card. That shows the logic, and no figure here is a
// collective's.

#include <nccl.h>

#include "mpi/world.hpp"

using namespace testing;

namespace {

class all_reduce : public among_ranks {
 protected:
  all_reduce() {
    // NCCL lets ranks share a card only if it takes them for different hosts.
    setenv("NCCL_HOSTID", ("rank" + std::to_string(rank)).c_str(), 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    ncclUniqueId id{};
    if (rank == 0) TARE_CHECK(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    TARE_CHECK(ncclCommInitRank(&ranks_, size, id, rank));
    all.on_failure = [this] { ncclCommAbort(std::exchange(ranks_, nullptr)); };
  }
  ~all_reduce() {
    if (ranks_ != nullptr) ncclCommDestroy(ranks_);
  }

  void enqueue(cudaStream_t s) {
    TARE_CHECK(ncclAllReduce(sent.data(), sum.data(), sent.size(), ncclFloat, ncclSum, ranks_, s));
  }

  tare::mpi::group all = MPI_COMM_WORLD;
  tare::device_buffer<float> sent{std::vector<float>(256, 1)};
  tare::device_buffer<float> sum{sent.size()};

 private:
  ncclComm_t ranks_ = nullptr;
};

}  // namespace

TEST_CASE_METHOD(all_reduce, "a rank 40 ms late on the host doesn't move the time",
                 "[.nccl][late_rank]") {
  const auto on_time = [&](cudaStream_t s) { enqueue(s); };
  const auto late = [&](cudaStream_t s) {
    if (rank == last) sleep_us(40'000);
    enqueue(s);
  };
  const tare::mpi::comparison c = tare::mpi::compare(
      all, on_time, late, with_samples(15, tare::mode::hot),
      {tare::output(sum).expect(std::vector(sum.size(), static_cast<float>(size)))});
  if (rank == 0) WARN("on time: " << c.baseline() << "\nlate: " << c.candidate());
  CHECK(c.candidate().method().gated);
  CHECK_FALSE(c.baseline().has(tare::pitfall::stray_work));
  // A sample takes a whole number of turns on the card, each of 2.7 ms on an H200.
  constexpr double one_turn = 3000;
  const auto& samples = c.baseline().samples();
  const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
  CHECK(us(c.candidate().median()) >= us(*least) - one_turn);
  CHECK(us(c.candidate().median()) <= us(*most) + one_turn);
  CHECK(us(c.candidate().median() - c.baseline().median()) < 10'000);
}

TEST_CASE_METHOD(all_reduce, "a collective is measured in a batch and from a graph", "[.nccl]") {
  for (const tare::mode mode : {tare::mode::batch, tare::mode::graph}) {
    tare::options given = with_samples(3, mode);
    given.max_time = tare::duration(0.2);
    const tare::mpi::result r = tare::mpi::measure(
        all, [&](auto s) { enqueue(s); }, given);
    CHECK(r.method().gated);
    CHECK(r.samples().size() == 3);
  }
}

TEST_CASE_METHOD(all_reduce, "half of a collective ends when the ranks abort it", "[.nccl]") {
  int calls = 0;
  const auto body = [&](cudaStream_t s) {
    if (++calls == 6 && rank == last) throw std::runtime_error("a bug");
    enqueue(s);
  };
  const tare::mpi::rank_error failure = failure_of(all, body, with_samples(10));
  CHECK(failure.rank() == last);
  CHECK_FALSE(failure.what() == containing{"still busy"});
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}
