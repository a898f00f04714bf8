#include "double/threads.hpp"

#include "double/kernels.hpp"

namespace sim {
namespace {

constexpr std::size_t chore_bytes = 4096;

thread_local bool is_simulated = false;

}  // namespace

bool on_borrowed_time() { return is_simulated; }

thread::~thread() {
  const std::lock_guard guard(lock());
  auto& agenda = state().agenda;
  for (auto each = agenda.begin(); each != agenda.end();)
    each = each->second.who == this ? agenda.erase(each) : std::next(each);
  run([this] { over_ = true; });
  worker_.join();
}

void thread::soon(double microseconds, const std::function<void()>& act) {
  const std::lock_guard guard(lock());
  const auto in_context = [act, context = current_context()] {
    current_context() = context;
    act();
  };
  state().agenda.emplace(now() + microseconds, errand{this, in_context});
}

void thread::run(const std::function<void()>& act) {
  std::unique_lock held(turn_);
  act_ = &act;
  changed_.notify_one();
  changed_.wait(held, [this] { return act_ == nullptr; });
}

void thread::work() {
  is_simulated = true;
  std::unique_lock held(turn_);
  while (!over_) {
    changed_.wait(held, [this] { return act_ != nullptr; });
    (*act_)();
    act_ = nullptr;
    changed_.notify_one();
  }
}

unrelated_thread::unrelated_thread(chore what, double microseconds) {
  cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
  cudaHostAlloc(&host_, chore_bytes, 0);
  cudaMalloc(&device_, chore_bytes);
  plan(what, microseconds);
}

unrelated_thread::~unrelated_thread() {
  thread_.reset();
  cudaFree(device_);
  cudaFreeHost(host_);
  cudaStreamDestroy(stream_);
}

void unrelated_thread::plan(chore what, double microseconds) {
  thread_->soon(microseconds, [this, what, microseconds] {
    if (what == chore::upload) {
      cudaMemcpyAsync(device_, host_, chore_bytes, cudaMemcpyHostToDevice, stream_);
    } else {
      static const kernel code{"_Z16unrelated_kernelv"};
      reported_launch(code, {}, stream_, nullptr,
                      [this] { return enqueue_kernel(*stream_, [](double) { return 2; }); });
    }
    ++chores_;
    plan(what, microseconds);
  });
}

}  // namespace sim
