#pragma once

#include <tare/detail/base/linkage.hpp>
#include <tare/detail/base/misuse.hpp>
#include <tare/detail/base/portable_random.hpp>
#include <tare/detail/judge/ceilings.hpp>

namespace tare::detail {

/// What all measurements on one device share.
struct device_state {
  /// Recursive, since a body's untimed code may build a graph or measure something else.
  std::recursive_timed_mutex mutex;
  /// Rises whenever the lock's holder begins or ends a wait for the GPU.
  std::atomic<std::uint64_t> progress{0};
  /// What it waits for; null while it is on the host.
  std::atomic<const char*> waits_for{nullptr};
  /// After so many seconds without progress, a message says what the wait is for.
  std::atomic<double> patience{10};
  /// The clock, in hertz, that the card holds when it is rested; 0 until it is known.
  double rested_clock = 0;
  /// The same when no heat holds it down.
  double healthy_clock = 0;
  /// It holds that clock only while a kernel runs.
  bool clock_needs_load = false;
  /// The seconds that one more empty kernel adds to a graph, and the host's time until which that
  /// needn't be measured again.
  double chain_step = 0;
  double chain_step_expires = -HUGE_VAL;
  /// Left at 0 until a body has given an amount of work, since asking takes a millisecond.
  ceilings card;
  /// The `pinned_page`s that are not in use, each with the id of its context.
  std::vector<std::pair<unsigned long long, void*>> spare_pages;
  /// Goes on from one measurement to the next, so that they don't repeat each other's chance
  /// errors.
  portable_random random;
};

namespace process_wide {

TARE_DETAIL_PROCESS_WIDE inline device_state& state_of(int device) noexcept {
  static std::array<device_state, 64> states;
  return states[static_cast<std::size_t>(device) % states.size()];
}

}  // namespace process_wide

/// Lets one measurement at a time use a device. A CUDA wait can't time out, so a thread of its own
/// says what a long one is for. That thread makes no CUDA call.
class device_lock {
 public:
  explicit device_lock(int device)
      : device_(device),
        state_(process_wide::state_of(device)),
        held_(take(), std::adopt_lock),
        watching_(done_),
        watcher_([this] { watch(); }) {}
  device_lock(const device_lock&) = delete;
  device_lock& operator=(const device_lock&) = delete;
  ~device_lock() {
    watching_.unlock();
    watcher_.join();
  }

  [[nodiscard]] device_state& state() const noexcept { return state_; }

  /// `what` is null when the wait is over.
  void waits_for(const char* what) const noexcept {
    state_.waits_for = what;
    ++state_.progress;
  }

 private:
  static constexpr int looks_in_patience = 10;

  /// Tries for `lock` until it has it, and returns true; or until the lock's holder has made no
  /// progress for a whole patience.
  bool wait_while_progress(std::recursive_timed_mutex& lock) const {
    std::uint64_t seen = state_.progress;
    for (int still = 0; still < looks_in_patience; ++still) {
      const std::chrono::microseconds look(
          static_cast<std::int64_t>(1e6 * state_.patience / looks_in_patience));
      if (lock.try_lock_until(std::chrono::system_clock::now() + look)) return true;
      if (seen != state_.progress) still = -1;
      seen = state_.progress;
    }
    return false;
  }

  /// A holder that stays on the host is in its body's code, which may be waiting for this thread.
  std::recursive_timed_mutex& take() const {
    constexpr int patiences = 3;
    for (int on_host = 0; on_host < patiences;) {
      const std::uint64_t before = state_.progress;
      if (wait_while_progress(state_.mutex)) return state_.mutex;
      on_host = state_.waits_for != nullptr ? 0 : (before == state_.progress ? on_host + 1 : 1);
    }
    misuse(
        "another thread is measuring on device %d, and its body has not returned for %g s. If that "
        "body waits for this thread, neither can go on: measure or build the graph before it, or "
        "on the body's own thread.",
        device_, patiences * state_.patience);
  }

  void watch() {
    for (std::uint64_t told = UINT64_MAX; !wait_while_progress(done_);) {
      if (std::exchange(told, state_.progress) == state_.progress) continue;
      const char* what = state_.waits_for;
      std::fprintf(stderr, "tare: still waiting after %g s, on device %d, for %s.\n",
                   state_.patience.load(), device_,
                   what != nullptr ? what : "the body to return on the host");
    }
    done_.unlock();
  }

  int device_;
  device_state& state_;
  std::lock_guard<std::recursive_timed_mutex> held_;
  std::recursive_timed_mutex done_;
  std::unique_lock<std::recursive_timed_mutex> watching_;
  std::thread watcher_;
};

}  // namespace tare::detail
