#pragma once

#include <cuda_runtime.h>

#include <tare/detail/kernels.hpp>
#include <tare/detail/mapped.hpp>

namespace tare::detail {

/// What a kernel saw while it watched the GPU's timer. Times are in seconds.
struct sighting {
  double length = 0;
  /// The SM clock in hertz; 0 if the kernel was interrupted, and may have changed SM.
  double clock = 0;
  double tick = 0;
  /// Time that passed while the kernel wasn't running, because another process had the GPU.
  double lost = 0;
};

/// Reads the SM clock, the timer's tick and the loss of time slices from inside the GPU.
class watch {
 public:
  /// Long enough to give the clock to about 0.5%.
  static constexpr double glance = 4e-6;

  explicit watch(const kernels& code) : code_(code) {}

  void enqueue(cudaStream_t stream, double length) {
    code_.launch(kernel::watch, stream, {report_.device_address(), nanoseconds(length)});
  }

  /// The stream must have been drained.
  [[nodiscard]] sighting read() noexcept {
    const auto seconds = [&](std::size_t word) {
      return static_cast<double>(report_[word]) * 1e-9;
    };
    sighting seen{seconds(1), 0, seconds(2), seconds(3)};
    if (seen.lost == 0 && seen.length > 0)
      seen.clock = static_cast<double>(report_[0]) / seen.length;
    return seen;
  }

 private:
  const kernels& code_;
  mapped_words report_;
};

}  // namespace tare::detail
