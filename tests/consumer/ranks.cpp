// The least that a user of tare::mpi compiles and links.

#include <tare/mpi_group.hpp>

int main() {
  MPI_Init(nullptr, nullptr);
  const tare::mpi::group all = MPI_COMM_WORLD;
  MPI_Barrier(all.communicator);
  MPI_Finalize();
}
