#pragma once

#include <tare/detail/base/standard.hpp>
#include <tare/detail/cuda/driver.hpp>
#include <tare/detail/cuda/ptx_kernel.hpp>
#include <tare/detail/timing/ptx.hpp>

namespace tare::detail {

enum class kernel : std::size_t { empty, gate, read_clock, flush_l2 };

inline constexpr std::array kernel_names{"tare_empty", "tare_gate", "tare_read_clock",
                                         "tare_flush_l2"};

inline std::uint64_t nanoseconds(double seconds) noexcept {
  return static_cast<std::uint64_t>(seconds * 1e9);
}

/// The PTX, loaded into the current context now, since a lazy load would block behind the gate.
class kernels {
 public:
  explicit kernels(const driver& api) {
    static void* const library = load_library(api, ptx);
    for (std::size_t i = 0; i < all_.size(); ++i) all_[i] = {api, library, kernel_names[i]};
  }

  void launch(kernel which, cudaStream_t stream, const kernel_arguments& arguments = {},
              unsigned blocks = 1, unsigned threads = 1) const {
    all_[static_cast<std::size_t>(which)].launch(stream, arguments, blocks, threads);
  }

 private:
  std::array<ptx_kernel, kernel_names.size()> all_;
};

}  // namespace tare::detail
