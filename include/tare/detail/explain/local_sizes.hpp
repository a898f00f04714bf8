#pragma once

#include <tare/detail/explain/feed.hpp>
#include <tare/detail/watch/look_ups.hpp>

namespace tare::detail {

/// Each kernel's local memory, which a trace gives as 0. The driver knows it, given the handle that
/// a launch passes.
class local_sizes final : listener {
 public:
  /// While an `activity_feed` lives.
  void start() {
    stop();
    driver_.emplace();
    subscription_.emplace(static_cast<listener*>(this));
  }

  void stop() noexcept { subscription_.reset(); }

  /// For each thread; empty for a kernel that wasn't launched while this watched.
  [[nodiscard]] std::optional<std::uint64_t> bytes(const std::string& demangled_name) const {
    const std::lock_guard guard(lock_);
    const auto found = bytes_.find(demangled_name);
    return found == bytes_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  void on_call(unsigned /*id*/, const callback_data& call, double /*time*/) noexcept override {
    const driver_call* function = classify(call.function_name);
    if (function == nullptr || function->effect != effect::kernel || call.site == 0 ||
        call.symbol_name == nullptr || *static_cast<const int*>(call.returned) != 0)
      return;
    call_arguments launch;
    read_arguments(function->layout, call.parameters, launch);
    note(call.symbol_name, launch.handle);
  }

  void note(const char* name, void* kernel) {
    const auto device = static_cast<int>(process_wide::mailbox().device);
    const auto size = attribute_of(*driver_, kernel, kernel_attribute::local_bytes, device);
    const std::lock_guard guard(lock_);
    if (size) bytes_[demangled(name)] = static_cast<std::uint64_t>(*size);
  }

  std::optional<driver> driver_;
  mutable std::mutex lock_;
  std::map<std::string, std::uint64_t> bytes_;
  std::optional<subscription> subscription_;
};

}  // namespace tare::detail
