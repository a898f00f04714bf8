// NCCL's collectives by size. All ranks run the same rows, and rank 0 reports.

#include <cstdlib>
#include <iostream>
#include <tare/gbench.hpp>

#include "world.hpp"

namespace {

constexpr int exit_usage = 2;

constexpr const char* help =
    R"(Times NCCL's all-reduce, all-gather, reduce-scatter and broadcast. Start it with mpirun or srun,
with one rank for each GPU. --tare_axis=bytes=2^20:2^30 sets the sizes, and --tare_axis=op=all_reduce
the collectives.)";

/// For the adapter. Throws for a flag that would take the ranks apart.
std::vector<char*> arguments_for(int rank, int argc, char** argv) {
  std::vector<char*> kept{argv[0]};
  for (int i = 1; i < argc; ++i) {
    const std::string name(argv[i], std::strcspn(argv[i], "="));
    for (const char* refused :
         {"--tare_device", "--tare_devices", "--tare_explain", "--tare_metrics", "--tare_energy",
          "--benchmark_enable_random_interleaving"}) {
      if (name == refused)
        throw std::invalid_argument(
            "The collectives suite can't take " + name +
            ". Each rank uses its node-local GPU, and all make the same calls.");
    }
    if (rank == 0 || (name != "--benchmark_out" && name != "--tare_samples_out"))
      kept.push_back(argv[i]);
  }
  unsetenv("BENCHMARK_ENABLE_RANDOM_INTERLEAVING");
  if (rank != 0) unsetenv("BENCHMARK_OUT");
  return kept;
}

int run(int rank, int argc, char** argv) try {
  std::vector<char*> arguments = arguments_for(rank, argc, argv);
  collectives::world all;
  benchmark::AddCustomContext("collectives_nccl_version", collectives::nccl_version());
  benchmark::AddCustomContext("collectives_nodes", std::to_string(all.nodes));
  benchmark::AddCustomContext("collectives_shared_cards", all.shares_cards ? "true" : "false");
  if (all.shares_cards)
    std::cerr << "Ranks share a GPU and take turns on it, so these times are no measurement of a "
                 "collective.\n";
  collectives::add_rows(all);
  const int status = tare::gbench::run(static_cast<int>(arguments.size()), arguments.data(), help);
  // Rank 0 may have failed alone, as when it can't write its file, and the others would wait for
  // it.
  if (rank == 0 && status != 0 && status != exit_usage) MPI_Abort(MPI_COMM_WORLD, status);
  all.finish();
  return status;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return exit_usage;
}

/// Takes all that it is given.
class sink final : public std::streambuf {
  int overflow(int letter) override { return traits_type::not_eof(letter); }
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  sink nowhere;
  std::streambuf* const out = std::cout.rdbuf(rank == 0 ? std::cout.rdbuf() : &nowhere);
  std::streambuf* const errors = std::cerr.rdbuf(rank == 0 ? std::cerr.rdbuf() : &nowhere);
  const int status = run(rank, argc, argv);
  std::cout.rdbuf(out);
  std::cerr.rdbuf(errors);
  MPI_Finalize();  // so that no rank's exit ends the job before rank 0 has written its file
  return status;
}
