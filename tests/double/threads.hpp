#pragma once

#include <condition_variable>
#include <optional>

#include "double/machine.hpp"

namespace sim {

/// A real thread that acts by the simulated clock. It runs only while the thread whose time is
/// passing waits for it, so runs are repeatable. That one must hold no lock that a callback takes.
class thread {
 public:
  thread() = default;
  thread(const thread&) = delete;
  thread& operator=(const thread&) = delete;
  /// Drops what it has yet to do.
  ~thread();

  /// `act` runs in the context that is current now.
  void soon(double microseconds, const std::function<void()>& act);
  /// Returns when `act` has. The caller holds the machine's lock.
  void run(const std::function<void()>& act);
  [[nodiscard]] std::thread::id id() const { return worker_.get_id(); }

 private:
  void work();

  std::mutex turn_;
  std::condition_variable changed_;
  const std::function<void()>* act_ = nullptr;
  bool over_ = false;
  std::thread worker_{[this] { work(); }};
};

/// Whether the caller is a `sim::thread`.
bool on_borrowed_time();

enum class chore { kernel, upload };

/// A thread that has nothing to do with any body. While this lives, it enqueues a 2 µs kernel or a
/// 4 KiB upload on a non-blocking stream of its own, with a pause of `microseconds` before each.
/// It must not outlast a reset of the machine or the device.
class unrelated_thread {
 public:
  unrelated_thread(chore what, double microseconds);
  unrelated_thread(const unrelated_thread&) = delete;
  unrelated_thread& operator=(const unrelated_thread&) = delete;
  ~unrelated_thread();

  [[nodiscard]] std::thread::id id() const { return thread_->id(); }
  /// How many it has enqueued.
  [[nodiscard]] long chores() const { return chores_; }

 private:
  void plan(chore what, double microseconds);

  cudaStream_t stream_ = nullptr;
  void* host_ = nullptr;
  void* device_ = nullptr;
  long chores_ = 0;
  std::optional<thread> thread_{std::in_place};
};

}  // namespace sim
