#include "world.hpp"

#include <cstdlib>
#include <cstring>
#include <set>
#include <tare/mpi.hpp>

namespace collectives {
namespace {

/// Where a rank runs.
struct seat {
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  cudaUUID_t card{};
  bool has_card = false;
};

seat take_seat() {
  seat mine;
  int length = 0;
  MPI_Get_processor_name(mine.host.data(), &length);
  try {
    cudaDeviceProp card{};
    TARE_CHECK(cudaGetDeviceProperties(&card, tare::mpi::use_local_device(MPI_COMM_WORLD)));
    mine.card = card.uuid;
    mine.has_card = true;
  } catch (const tare::error&) {
    // A listing needs no card, and a run says why there is none.
  }
  return mine;
}

}  // namespace

world::world() {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const seat mine = take_seat();
  std::vector<seat> seats(static_cast<std::size_t>(size));
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, seats.data(), sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
  std::set<std::string> hosts;
  std::set<std::string> cards;
  for (const seat& each : seats) {
    hosts.emplace(each.host.data());
    if (each.has_card) cards.emplace(each.card.bytes, sizeof each.card.bytes);
  }
  nodes = static_cast<int>(hosts.size());
  if (cards.empty()) return;
  for (std::size_t i = 0; i < seats.size(); ++i) {
    if (seats[i].has_card) continue;
    throw std::runtime_error("Rank " + std::to_string(i) + ", on " + seats[i].host.data() +
                             ", can't use a GPU. Give each rank one.");
  }
  shares_cards = cards.size() < seats.size();
  if (!shares_cards) return;
  // NCCL lets ranks share a card only if it takes them for different hosts.
  setenv("NCCL_HOSTID", ("rank" + std::to_string(rank)).c_str(), 0);
  if (nodes == 1) setenv("NCCL_SOCKET_IFNAME", "lo", 0);
}

ncclComm_t world::nccl() {
  if (nccl_ != nullptr) return nccl_;
  try {
    ncclUniqueId id{};
    if (rank == 0) TARE_CHECK(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    TARE_CHECK(ncclCommInitRank(&nccl_, size, id, rank));
  } catch (const tare::error& failure) {
    // The others are waiting inside NCCL, where nothing reaches them.
    std::fprintf(stderr, "Rank %d can't set up NCCL. NCCL_DEBUG=WARN says more. %s\n", rank,
                 failure.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return nccl_;
}

void world::abort() noexcept {
  is_aborted_ = true;
  if (nccl_ != nullptr) ncclCommAbort(std::exchange(nccl_, nullptr));
}

void world::finish() noexcept {
  if (nccl_ != nullptr) ncclCommDestroy(std::exchange(nccl_, nullptr));
}

std::string nccl_version() {
  int code = 0;
  TARE_CHECK(ncclGetVersion(&code));
  return std::to_string(code / 10000) + '.' + std::to_string(code / 100 % 100) + '.' +
         std::to_string(code % 100);
}

}  // namespace collectives
