#pragma once

#include <tare/detail/watch/call_log.hpp>

namespace tare::detail {

/// Reads the values that launches pass, for kernels whose parameters' sizes it has been told.
class kernel_values {
 public:
  [[nodiscard]] bool lacks(void* kernel) const {
    return !has_unloaded_ && sizes_.count(kernel) == 0;
  }
  void learn(void* kernel, std::vector<std::size_t> sizes) { sizes_[kernel] = std::move(sizes); }

  /// After a module is unloaded, a kernel's handle may be void, or another kernel's.
  void forget() noexcept {
    sizes_.clear();
    has_unloaded_ = true;
  }

  /// While the launch's arguments live. It is 0 for a kernel that isn't known.
  [[nodiscard]] std::uint64_t digest_of(const logged_call& launch) const {
    const auto sizes = sizes_.find(launch.handle);
    if (sizes == sizes_.end() || launch.kernel_arguments == nullptr) return 0;
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < sizes->second.size(); ++i) {
      const auto* bytes = static_cast<const char*>(launch.kernel_arguments[i]);
      sum = digest(sum, std::hash<std::string_view>()({bytes, sizes->second[i]}));
    }
    return sum;
  }

 private:
  std::unordered_map<void*, std::vector<std::size_t>> sizes_;
  bool has_unloaded_ = false;
};

}  // namespace tare::detail
