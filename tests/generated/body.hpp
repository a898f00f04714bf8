#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Bodies made from a seed, whose true time follows from their description. Times are in
/// microseconds.
namespace generated {

enum class mode { cold, hot, batch, graph };

/// The stream that tare passes in, two non-blocking ones, and the legacy default stream.
enum stream_id : unsigned { given, side, other_side, legacy, stream_count };

enum class action {
  kernel,
  upload,
  download,
  device_copy,
  memset,
  /// The stream waits for an event on `step::from`: a fork or a join.
  wait,
  /// The host waits for the stream.
  sync,
  /// The host is busy.
  delay,
  /// Another thread launches a kernel, `late_by` after this step.
  late_kernel,
};

constexpr std::int64_t late_by = 30;
constexpr std::int64_t largest_transfer = 1 << 20;

struct step {
  action what = action::kernel;
  stream_id stream = given;
  /// Microseconds, or bytes.
  std::int64_t amount = 0;
  stream_id from = given;
  /// It is part of the calls whose number leaves `offset` when divided by `period`.
  std::int64_t period = 1;
  std::int64_t offset = 0;
  /// If not 0, the amount in the first call. A kernel gets it from data that it then changes.
  std::int64_t first_amount = 0;

  [[nodiscard]] bool is_in(std::int64_t call) const { return call % period == offset; }
  [[nodiscard]] bool is_transfer() const {
    return what >= action::upload && what <= action::memset;
  }
  [[nodiscard]] bool is_work() const { return what == action::kernel || is_transfer(); }
};

/// One call of `iteration::time`, or all of a body that takes a stream.
struct timed_call {
  std::string phase{};
  std::vector<step> steps{};
  /// A kernel that is launched before it, off the clock.
  std::int64_t untimed_kernel = 0;
  std::int64_t declared_bytes = 0;
  /// From call to call, its kernels and declared bytes are 1, 2, ... `sizes` times as large.
  std::int64_t sizes = 1;

  [[nodiscard]] std::int64_t size_in(std::int64_t call) const { return 1 + call % sizes; }

  [[nodiscard]] std::int64_t amount_of(const step& each, std::int64_t call) const {
    if (call == 0 && each.first_amount > 0) return each.first_amount;
    return each.amount * (each.what == action::kernel ? size_in(call) : 1);
  }
};

struct body {
  generated::mode mode = generated::mode::cold;
  std::vector<timed_call> calls{};
  /// 0 leaves each to tare.
  std::int64_t samples = 0;
  std::int64_t batch_size = 0;

  [[nodiscard]] bool has_phases() const { return !calls.front().phase.empty(); }
};

/// The same body for the same seed, with any compiler and standard library.
body generate(std::uint64_t seed);

/// On one line.
std::string describe(const body& described);

}  // namespace generated
