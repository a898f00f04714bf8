#pragma once

#include <tare/detail/watch/call_log.hpp>

namespace tare::detail {

/// What the body's calls have allocated, less what they have released.
struct allocations {
  std::int64_t bytes = 0;
  /// Their size isn't known.
  std::int64_t modules = 0;
  /// The call that made one which is still held; null if none is.
  const driver_call* held_from = nullptr;
  /// This process may also have taken device memory that isn't counted here.
  bool may_lack_some = false;
};

/// Keeps track of what a body allocates. Anyone may release it.
class ledger {
 public:
  void note(const logged_call& call, bool is_bodys) {
    const effect what = call.function->effect;
    if (what == effect::load_module || what == effect::create ||
        (what == effect::allocate && !is_bodys))
      net_[nullptr].may_lack_some = true;
    if (what >= effect::allocate && what <= effect::load_module && is_bodys) {
      held_[call.handle] = {call.function, static_cast<std::int64_t>(call.bytes)};
      count(held_[call.handle], 1);
      made_.push_back(call.handle);
    } else if (what == effect::release || what == effect::unload_module) {
      if (const auto gone = held_.extract(call.handle)) {
        count(gone.mapped(), -1);
      } else if (is_bodys && call.handle != nullptr) {
        --more_held_;
      }
    }
  }

  [[nodiscard]] bool is_from_pool(void* block) const {
    const auto found = held_.find(block);
    return found != held_.end() && std::strstr(found->second.function->name, "Async") != nullptr;
  }

  /// What has been made since the last time is this `body`'s. It also gets what has been released
  /// of all that it ever made.
  allocations take(const void* body) {
    allocations net = std::exchange(net_[nullptr], {});
    // It may only replace blocks from before the measurement, whose size isn't known.
    if (std::exchange(more_held_, 0) <= 0) {
      net.bytes = std::min<std::int64_t>(net.bytes, 0);
      net.modules = std::min<std::int64_t>(net.modules, 0);
    }
    for (void* made : std::exchange(made_, {})) {
      const auto found = held_.find(made);
      if (found == held_.end()) continue;
      found->second.owner = body;
      net.held_from = found->second.function;
    }
    const allocations released = std::exchange(net_[body], {});
    return {net.bytes + released.bytes, net.modules + released.modules, net.held_from,
            net.may_lack_some};
  }

 private:
  struct allocation {
    const driver_call* function;
    std::int64_t bytes;
    /// Null until it is taken.
    const void* owner = nullptr;
  };

  void count(const allocation& one, int sign) {
    allocations& net = net_[one.owner];
    net.bytes += sign * one.bytes;
    if (one.function->effect == effect::load_module) net.modules += sign;
    if (one.owner == nullptr) more_held_ += sign;
  }

  std::unordered_map<void*, allocation> held_;
  std::vector<void*> made_;
  std::unordered_map<const void*, allocations> net_;
  std::int64_t more_held_ = 0;
};

}  // namespace tare::detail
