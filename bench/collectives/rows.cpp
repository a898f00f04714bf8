// Sizes and bandwidths are as nccl-tests defines them.

#include <tare/gbench.hpp>
#include <tare/mpi.hpp>

#include "world.hpp"

namespace collectives {
namespace {

/// Small whole numbers, so that a sum is exact in any order.
std::size_t of_place(std::size_t index) { return 1 + index % 251; }
std::size_t of_rank(std::size_t rank) { return rank % 61; }

/// One collective of one size, as one rank sees it.
struct call {
  std::size_t sent = 0;
  std::size_t received = 0;
  /// The bus bandwidth over the algorithm's.
  double bus_factor = 1;
  std::function<std::size_t(std::size_t)> expected;
  std::function<ncclResult_t(const float*, float*, ncclComm_t, cudaStream_t)> enqueue;
};

/// `count` is that of the larger of its two buffers.
call call_of(const std::string& op, std::size_t count, const world& all) {
  const auto ranks = static_cast<std::size_t>(all.size);
  const std::size_t part = count / ranks;
  const double others = static_cast<double>(ranks - 1) / static_cast<double>(ranks);
  std::size_t of_all_ranks = 0;
  for (std::size_t rank = 0; rank < ranks; ++rank) of_all_ranks += of_rank(rank);
  const auto sums_from = [=](std::size_t first) {
    return [=](std::size_t i) { return ranks * of_place(first + i) + of_all_ranks; };
  };
  if (op == "all_reduce") {
    return {count, count, 2 * others, sums_from(0), [=](auto in, auto out, auto comm, auto s) {
              return ncclAllReduce(in, out, count, ncclFloat, ncclSum, comm, s);
            }};
  }
  if (op == "all_gather") {
    return {part, part * ranks, others,
            [=](std::size_t i) { return of_place(i % part) + of_rank(i / part); },
            [=](auto in, auto out, auto comm, auto s) {
              return ncclAllGather(in, out, part, ncclFloat, comm, s);
            }};
  }
  if (op == "reduce_scatter") {
    return {part * ranks, part, others, sums_from(part * static_cast<std::size_t>(all.rank)),
            [=](auto in, auto out, auto comm, auto s) {
              return ncclReduceScatter(in, out, part, ncclFloat, ncclSum, comm, s);
            }};
  }
  if (op == "broadcast") {
    return {count, count, 1, of_place, [=](auto in, auto out, auto comm, auto s) {
              return ncclBroadcast(in, out, count, ncclFloat, 0, comm, s);
            }};
  }
  throw std::invalid_argument("op must be all_reduce, all_gather, reduce_scatter or broadcast.");
}

std::vector<float> values(std::size_t count, const std::function<std::size_t(std::size_t)>& at) {
  std::vector<float> all(count);
  for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<float>(at(i));
  return all;
}

struct buffers {
  tare::device_buffer<float> in;
  tare::device_buffer<float> out;
  std::vector<float> expected;
};

/// Empty on all ranks if one has no room.
std::optional<buffers> buffers_for(const call& made, const world& all) {
  std::optional<buffers> own;
  try {
    const std::size_t mine = of_rank(static_cast<std::size_t>(all.rank));
    tare::device_buffer<float> out(made.received);  // first, since a host may promise too much
    tare::device_buffer<float> in(
        values(made.sent, [=](std::size_t i) { return of_place(i) + mine; }));
    own = {std::move(in), std::move(out), values(made.received, made.expected)};
  } catch (const tare::out_of_memory&) {
  } catch (const std::bad_alloc&) {
  }
  int fits = own ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return fits != 0 ? std::move(own) : std::nullopt;
}

void run_row(benchmark::State& state, world& all, const std::string& op, std::int64_t bytes) {
  if (all.is_aborted()) return tare::gbench::skip(state, "NCCL was aborted in an earlier row.");
  const call made =
      call_of(op, static_cast<std::size_t>(std::max<std::int64_t>(bytes, 0)) / sizeof(float), all);
  if (made.sent == 0) return tare::gbench::skip(state, "that is less than a float for each rank.");
  ncclComm_t comm = all.nccl();
  std::optional<buffers> data = buffers_for(made, all);
  if (!data) return tare::gbench::skip(state, "doesn't fit on every rank.");

  tare::mpi::group ranks = MPI_COMM_WORLD;
  ranks.on_failure = [&] { all.abort(); };
  tare::options given;
  given.bytes = std::max(made.sent, made.received) * sizeof(float);
  given.max_time = tare::duration(0.5);
  if (op == "broadcast") given.accept = tare::pitfall::slow_rank;  // the last to get it always is
  const auto body = [&](cudaStream_t s) {
    TARE_CHECK(made.enqueue(data->in.data(), data->out.data(), comm, s));
  };
  const tare::operands checked{tare::output(data->out).expect(data->expected).tolerance(0)};
  tare::mpi::result r;
  tare::gbench::measure_with(
      state,
      [&](const tare::options& flagged) {
        return r = tare::mpi::measure(ranks, body, flagged, checked);
      },
      given);
  if (!r.valid()) return;
  state.counters["bus_bytes_per_second"] = r.bytes_per_second().value_or(0) * made.bus_factor;
  state.counters["skew"] = r.skew().count();
}

}  // namespace

void add_rows(world& all) {
  tare::gbench::sweep(
      "collectives",
      tare::strings("op", {"all_reduce", "all_gather", "reduce_scatter", "broadcast"}),
      tare::integers("ranks", {all.size}), tare::powers_of_two("bytes", 1 << 10, 1 << 28),
      [&all](benchmark::State& state, const std::string& op, std::int64_t ranks,
             std::int64_t bytes) {
        if (ranks != all.size)
          throw std::invalid_argument("mpirun or srun sets the number of ranks.");
        run_row(state, all, op, bytes);
      });
}

}  // namespace collectives
