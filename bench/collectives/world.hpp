#pragma once

#include <mpi.h>
#include <nccl.h>

#include <string>

namespace collectives {

/// All ranks of the job, each on its node-local GPU.
class world {
 public:
  /// After `MPI_Init`. It needs no GPU, but throws on all ranks if only some have one.
  world();

  /// Made at the first call, which all ranks make.
  ncclComm_t nccl();
  /// Ends any collective in flight. No more can follow.
  void abort() noexcept;
  void finish() noexcept;
  [[nodiscard]] bool is_aborted() const noexcept { return is_aborted_; }

  int rank = 0;
  int size = 0;
  int nodes = 0;
  bool shares_cards = false;

 private:
  ncclComm_t nccl_ = nullptr;
  bool is_aborted_ = false;
};

/// As "2.28.3".
std::string nccl_version();

/// Registers the rows. They borrow `all`.
void add_rows(world& all);

}  // namespace collectives
