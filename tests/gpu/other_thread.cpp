#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "support/workloads.hpp"

namespace workload {

using std::chrono::steady_clock;

/// It polls, since waking from a sleep can take longer than the delays that it is asked for.
struct other_thread::state {
  std::mutex lock;
  std::deque<std::pair<steady_clock::time_point, std::function<void()>>> agenda;
  std::atomic<int> waiting{0};
  std::atomic<bool> over{false};
  std::thread worker{[this] { work(); }};

  void work() {
    while (!over) {
      if (waiting == 0) continue;
      std::unique_lock held(lock);
      const auto [due, act] = std::move(agenda.front());
      agenda.pop_front();
      --waiting;
      held.unlock();
      while (steady_clock::now() < due) {
      }
      act();
    }
  }
};

other_thread::other_thread() : state_(std::make_unique<state>()) {}

other_thread::~other_thread() {
  state_->over = true;
  state_->worker.join();
}

void other_thread::soon(double microseconds, const std::function<void()>& act) {
  const std::chrono::nanoseconds delay(static_cast<std::int64_t>(microseconds * 1e3));
  const std::lock_guard held(state_->lock);
  state_->agenda.emplace_back(steady_clock::now() + delay, act);
  ++state_->waiting;
}

}  // namespace workload
