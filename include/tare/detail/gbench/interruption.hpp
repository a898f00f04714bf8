#pragma once

#include <csignal>
#include <ctime>
#include <tare/detail/base/linkage.hpp>
#include <tare/detail/base/standard.hpp>

namespace tare::detail::process_wide {
TARE_DETAIL_PROCESS_WIDE inline std::atomic<int> signal_received{0};
}

namespace tare::detail::gbench {

/// Thrown through a body to end its measurement. It is no `std::exception`, so that a user's
/// handler for errors lets it pass.
struct interrupted {};

/// While one lives, SIGINT and SIGTERM only ask the run to wind up, and a closed pipe is only a
/// failed write.
class interruption {
 public:
  interruption() noexcept
      : on_int_(std::signal(SIGINT, handle)),
        on_term_(std::signal(SIGTERM, handle)),
        on_pipe_(std::signal(SIGPIPE, SIG_IGN)) {}
  interruption(const interruption&) = delete;
  interruption& operator=(const interruption&) = delete;
  ~interruption() {
    std::signal(SIGINT, on_int_);
    std::signal(SIGTERM, on_term_);
    std::signal(SIGPIPE, on_pipe_);
  }

  /// The signal that has arrived, or 0.
  static int signal() noexcept {
    return process_wide::signal_received.load(std::memory_order_relaxed);
  }

 private:
  /// A kernel that hangs never lets the run wind up, so a later signal ends the process. One that
  /// follows at once doesn't: `timeout` signals both its child and the process group.
  static void handle(int number) {
    const std::time_t now = std::time(nullptr);
    if (process_wide::signal_received == 0) {
      first_ = now;
      process_wide::signal_received = number;
    } else if (now > first_ + 1) {
      std::signal(number, SIG_DFL);
      std::raise(number);
    }
  }

  static inline std::atomic<std::time_t> first_{0};
  void (*on_int_)(int);
  void (*on_term_)(int);
  void (*on_pipe_)(int);
};

}  // namespace tare::detail::gbench
