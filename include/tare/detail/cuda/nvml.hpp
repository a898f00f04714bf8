#pragma once

#include <tare/detail/cuda/device.hpp>

namespace tare::detail {

/// One card in NVIDIA's management library, which comes with the driver. It is loaded at run time,
/// so that nothing links it. A reading is empty where the library or the card can't give it.
class nvml {
 public:
  /// NVML numbers cards in its own way, and ignores CUDA_VISIBLE_DEVICES.
  explicit nvml(int device) {
    cudaDeviceProp card{};
    TARE_CHECK(cudaGetDeviceProperties(&card, device));
    if (start()) call("nvmlDeviceGetHandleByUUID", uuid_text(card.uuid).c_str(), &handle_);
  }

  [[nodiscard]] bool has_card() const noexcept { return handle_ != nullptr; }

  /// The energy used since the driver was loaded. The total moves in steps, and reading it takes
  /// milliseconds.
  [[nodiscard]] std::optional<double> joules() const noexcept {
    unsigned long long total = 0;
    if (!read("nvmlDeviceGetTotalEnergyConsumption", &total)) return std::nullopt;
    return 1e-3 * static_cast<double>(total);
  }

  /// Newer cards give the mean over the last second.
  [[nodiscard]] std::optional<double> watts() const noexcept {
    unsigned milliwatts = 0;
    if (!read("nvmlDeviceGetPowerUsage", &milliwatts)) return std::nullopt;
    return 1e-3 * milliwatts;
  }

  /// The share of the last fraction of a second in which a kernel ran.
  [[nodiscard]] std::optional<double> utilization() const noexcept {
    std::array<unsigned, 2> gpu_and_memory{};
    if (!read("nvmlDeviceGetUtilizationRates", gpu_and_memory.data())) return std::nullopt;
    return gpu_and_memory[0] / 100.0;
  }

  /// How many have a context on the card, this one included; 0 if that isn't known.
  [[nodiscard]] unsigned processes() const noexcept {
    unsigned count = 0;  // with no room for their list, the call fails but counts them
    if (has_card())
      call("nvmlDeviceGetComputeRunningProcesses_v3", handle_, &count, static_cast<void*>(nullptr));
    return count;
  }

  /// Among the `clock_reasons`: the heat limit, and the hardware's three emergency slowdowns.
  static constexpr std::uint64_t heat_reasons = 0x20 | 0x08 | 0x40 | 0x80;

  /// NVML's bits for what holds the clock down now; 0 for nothing that it knows.
  [[nodiscard]] std::uint64_t clock_reasons() const noexcept {
    unsigned long long bits = 0;
    return read("nvmlDeviceGetCurrentClocksThrottleReasons", &bits) ? bits : 0;
  }

  [[nodiscard]] static bool is_confidential() noexcept {
    struct {
      unsigned environment, is_on, for_developers;
    } mode{};
    return start() && call("nvmlSystemGetConfComputeState", &mode) && mode.is_on != 0;
  }

 private:
  /// Starting NVML takes 20 ms, so it is never shut down.
  static bool start() noexcept {
    static const bool started = call("nvmlInit_v2");
    return started;
  }

  template <class... Args>
  static bool call(const char* name, Args... args) noexcept {
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(args...) == 0;
  }

  template <class Value>
  bool read(const char* name, Value* value) const noexcept {
    return has_card() && call(name, handle_, value);
  }

  void* handle_ = nullptr;
};

/// Asking NVML takes longer than a measurement, so this is called only on a sign of that mode.
inline void refuse_confidential_computing() {
  if (!nvml::is_confidential()) return;
  misuse(
      "this GPU is in confidential computing mode, in which CUDA's events give wrong and even "
      "negative times. Measure on one with that mode off; nvidia-smi conf-compute -f shows it.");
}

}  // namespace tare::detail
