#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <tare/detail/capture.hpp>
#include <tare/detail/references.hpp>
#include <tare/detail/rig.hpp>
#include <tare/detail/statistics.hpp>
#include <tare/duration.hpp>
#include <tare/stream.hpp>
#include <vector>

namespace tare::detail {

/// Weighs the container: the same bracket as the body's, around nothing and around an empty kernel.
/// It needs no scrub, since a finished one leaves these readings as they were.
class calibration {
 public:
  /// Without `wanted`, it launches nothing and the tare is 0.
  TARE_DETAIL_COLD calibration(rig& scale, bool wanted) : rig_(scale) {
    if (!wanted) return;
    // If a launch doesn't return until its kernel ends, the gate's own launch waits out the gate.
    int timeouts = 0;
    while (timeouts < 3 && weigh_kernel(how_).timed_out) ++timeouts;
    if (timeouts == 3) how_.timeout = 0;

    while (empty_.size() < 4 || kernel_.size() < 4) {
      take_kernel();
      take_empty();
    }
    chain_ = weigh_chain();
    std::vector<double> tails(5);
    for (double& each : tails) each = weigh_tail();
    tail_ = distribution(tails).quantile(0.25);  // a busy bus only adds to it
    tick_ = rig_.look(watch::glance).tick;
    early_ = values();
  }

  /// With CUDA_LAUNCH_BLOCKING=1, and under tools that run one kernel at a time.
  [[nodiscard]] bool launches_block() const noexcept { return how_.timeout == 0; }

  /// From the first few readings: good enough to classify a sample, not to correct it.
  [[nodiscard]] const references& early() const noexcept { return early_; }

  /// What one reference costs the host, waiting included.
  [[nodiscard]] double usual_wall() const { return distribution(wall_).median(); }

  /// Called after each of the body's samples, so that the tare sees the same conditions.
  TARE_DETAIL_COLD void keep_up() {
    constexpr std::uint64_t plenty = 64;
    ++turns_;
    if (turns_ <= plenty || turns_ % 16 == 0) take_kernel();
    if (turns_ <= plenty && turns_ % 8 == 0) take_empty();
  }

  /// Whether events now come late with no stray work at all, as they do on a busy PCIe bus.
  TARE_DETAIL_COLD bool events_run_late() {
    constexpr int tries = 32;
    for (int i = 0; i < tries; ++i) {
      if (early_.is_late(weigh_tail())) return true;
    }
    return false;
  }

  [[nodiscard]] TARE_DETAIL_COLD references values() const {
    references now{distribution(empty_).midmean(),
                   distribution(kernel_).midmean(),
                   0,
                   tail_,
                   distribution(host_tail_).median(),
                   tick_};
    now.kernel_itself = own_share * std::max(0.0, chain_ - now.kernel) / (chain_length - 1);
    return now;
  }

 private:
  static constexpr double timeout = 10e-3;
  static constexpr int chain_length = 64;
  /// The rest of a step in a chain is the hand-over to the next kernel. Against a profiler, the
  /// share that centres the errors of a range of kernels is 0.87 on an H100 and 0.81 on an H200.
  static constexpr double own_share = 0.86;
  static constexpr const char* who = "tare's calibration";

  TARE_DETAIL_COLD reading weigh_kernel(const bracket& how) {
    return rig_.weigh([&](cudaStream_t on) { rig_.code().launch(kernel::empty, on); }, how, who);
  }

  double weigh_tail() { return weigh_kernel({how_.timeout, false, true}).tail; }

  TARE_DETAIL_COLD void take_kernel() {
    const double began = host_now();
    const reading read = weigh_kernel(how_);
    if (read.timed_out) return stalled();
    const double wall = host_now() - began;
    wall_.push_back(wall);
    kernel_.push_back(read.stream);
    host_tail_.push_back(read.host_tail);
  }

  TARE_DETAIL_COLD void take_empty() {
    const reading read = rig_.weigh([](cudaStream_t) {}, how_, who);
    if (read.timed_out) return stalled();
    empty_.push_back(read.stream);
  }

  /// The host was preempted, or is just slow. Growing the time-out ends the constructor's loop.
  void stalled() {
    if (how_.timeout > 5)
      misuse("the gate keeps timing out with nothing but tare's own work behind it.");
    if (chain_ == 0) how_.timeout *= 2;
  }

  /// Each further kernel in a graph adds its own duration and little else.
  TARE_DETAIL_COLD double weigh_chain() {
    const stream side(cudaStreamNonBlocking);
    const auto chain = [&](cudaStream_t on) {
      for (int i = 0; i < chain_length; ++i) rig_.code().launch(kernel::empty, on);
    };
    const executable ready = instantiate(capture(side, chain), rig_.stream());
    const auto replay = [&](cudaStream_t on) { launch(ready, on); };
    std::vector<double> readings(3);
    for (double& each : readings) each = rig_.weigh(replay, how_, who).stream;
    return distribution(readings).median();
  }

  rig& rig_;
  bracket how_{timeout};
  std::vector<double> empty_;
  std::vector<double> kernel_;
  std::vector<double> host_tail_;
  std::vector<double> wall_;
  double chain_ = 0;
  double tail_ = 0;
  double tick_ = 0;
  references early_;
  std::uint64_t turns_ = 0;
};

}  // namespace tare::detail
