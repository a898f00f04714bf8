#pragma once

#include <tare/detail/judge/growth.hpp>
#include <tare/detail/sample/load.hpp>
#include <tare/detail/sample/memory_meter.hpp>

namespace tare::detail {

/// Where the allocator would put small blocks now. It moves with leaks far below a page, so it says
/// when waiting for a page to fill is worth the calls. It is never evidence by itself.
inline std::uint64_t allocator_fingerprint() {
  std::uint64_t sum = 0;
  for (const std::size_t bytes : std::array<std::size_t, 3>{512, 8192, 131072}) {
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    discard(status);
    if (status == cudaSuccess) discard(cudaFree(block));
    sum += address_of(block);
  }
  return sum;
}

/// Tells a body's leak from one-off growth, and from another process's allocations.
class leak_watch {
 public:
  explicit leak_watch(memory_meter& meter) : meter_(meter) {}

  /// After each of the body's calls. What the first one allocates is set-up.
  void observe(bool quick) {
    const std::int64_t change = meter_.change();
    if (calls_++ == 0) {
      if (!quick) fingerprint_ = allocator_fingerprint();
      began_ = host_now();
      first_call_grew_ = change > device_page;
      return;
    }
    growth_.add(change, host_now());
    if (growth_.steps() == 0) controlled_at_ = 0;
    if (growth_.costly(free(), meter_.lost)) run_control();
  }

  /// Memory grows with the calls, stood still without them, and then grew again if there was room.
  [[nodiscard]] bool leaks() const noexcept {
    return controlled_at_ > 0 &&
           (growth_.steps() > controlled_at_ || growth_.critical(free()) || no_more_calls_);
  }
  [[nodiscard]] bool must_stop() const noexcept {
    return leaks() && growth_.costly(free(), meter_.lost);
  }

  /// Once sampling is over: whether one more call would help to decide. If it may `keep_watch`,
  /// that includes some calls with no sign of a leak.
  bool wants_more(bool keep_watch) {
    if (growth_.lasting()) run_control();
    if (leaks()) return false;
    if (calls_ >= next_fingerprint_) {
      const std::uint64_t before = std::exchange(fingerprint_, allocator_fingerprint());
      small_blocks_moving_ = fingerprint_ != before;
      next_fingerprint_ = calls_ + 16;
    }
    return growth_.steps() > 0 || small_blocks_moving_ || (keep_watch && is_too_soon());
  }

  /// Decides on what there is, when no more calls can be made.
  leak_evidence conclude() {
    if (!leaks() && growth_.steps() >= 3 && growth_.current()) {
      run_control();
      no_more_calls_ = true;
    }
    if (!leaks()) return {};
    meter_.lost += growth_.bytes();
    return {growth_.bytes(), growth_.calls(), free()};
  }

  [[nodiscard]] std::uint64_t free() const noexcept { return meter_.last().device_free; }

 private:
  /// A pool grows by 32 MiB at a time, and a body may leak only now and then, so the ten samples of
  /// a long call prove nothing. If the first call took memory, it may have been a pool's first
  /// step.
  [[nodiscard]] bool is_too_soon() const noexcept {
    const double watched = host_now() - began_;
    return first_call_grew_ ? calls_ < 70 && watched < 0.25 : calls_ < 40 && watched < 0.04;
  }

  /// Another process goes on allocating while the body isn't called.
  void run_control() {
    if (controlled_at_ > 0) return;
    const double spacing = growth_.seconds() / static_cast<double>(growth_.steps() - 1);
    const double pause = std::min({growth_.seconds(), std::max(0.1, 2 * spacing), 1.0});
    rest(pause);
    const auto meanwhile = static_cast<double>(meter_.change());
    if (meanwhile * growth_.seconds() > 0.25 * static_cast<double>(growth_.bytes()) * pause) {
      growth_.forget();
    } else {
      controlled_at_ = growth_.steps();
    }
  }

  memory_meter& meter_;
  growth growth_;
  std::int64_t calls_ = 0;
  double began_ = 0;
  bool first_call_grew_ = false;
  std::int64_t controlled_at_ = 0;
  bool no_more_calls_ = false;
  std::uint64_t fingerprint_ = 0;
  std::int64_t next_fingerprint_ = 0;
  bool small_blocks_moving_ = false;
};

}  // namespace tare::detail
