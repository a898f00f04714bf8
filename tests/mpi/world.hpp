#pragma once

#include <tare/mpi.hpp>

#include "support/testing.hpp"

// All ranks run the same tests. They use CHECK, since one that left a test early would be out of
// step.

namespace testing {

/// MPI starts with the first test that asks for it.
class world {
 public:
  static const world& get() {
    static const world only;
    return only;
  }
  world(const world&) = delete;
  world& operator=(const world&) = delete;

  int rank = 0;
  int size = 0;

 private:
  world() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  ~world() { MPI_Finalize(); }
};

struct among_ranks : prepared {
  const int rank = world::get().rank;
  const int size = world::get().size;
  const int last = size - 1;

  /// For a message's "rank 3 of 4".
  [[nodiscard]] std::string named(int which) const {
    return "rank " + std::to_string(which) + " of " + std::to_string(size);
  }
};

#define RANKS_TEST(...) TEST_CASE_METHOD(testing::among_ranks, __VA_ARGS__)

inline bool is_the_same_on_all(double mine) {
  std::array ends{mine, -mine};
  MPI_Allreduce(MPI_IN_PLACE, ends.data(), 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return ends[0] == -ends[1];
}

template <class Body>
tare::mpi::rank_error failure_of(const tare::mpi::group& all, const Body& body,
                                 const tare::options& given = with_samples(3)) {
  return thrown_by<tare::mpi::rank_error>([&] { tare::mpi::measure(all, body, given); });
}

}  // namespace testing
