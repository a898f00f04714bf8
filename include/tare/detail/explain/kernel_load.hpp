#pragma once

#include <tare/detail/explain/metrics.hpp>
#include <tare/detail/judge/ceilings.hpp>

namespace tare::detail {

/// The card as a body found it. Clocks are in hertz.
struct card_state : ceilings {
  double sm_clock = 0;
  double memory_clock = 0;
};

/// A part of the GPU that can be a kernel's limit.
struct unit {
  /// With its verb.
  const char* name;
  tare::limit kind;
  /// Null for DRAM, whose share is by its bytes.
  const char* percentage;
  /// Decides between units that are all busy. L2 is busy with whatever DRAM moves, shared memory
  /// with feeding the tensor cores, and issue with whatever any unit does.
  double weight = 1;
};

inline constexpr std::array units{
    unit{"DRAM is", limit::memory, nullptr},
    unit{"L2 is", limit::memory, metric::l2, 0.75},
    unit{"the paths from L1 to L2 are", limit::memory, metric::l1_to_l2},
    unit{"L1 and shared memory are", limit::memory, metric::l1},
    unit{"one of L2's atomic units is", limit::memory, metric::most_atomics},
    unit{"the tensor cores are", limit::compute, metric::tensor, 1.25},
    unit{"the FP32 units are", limit::compute, metric::fp32},
    unit{"the FP64 units are", limit::compute, metric::fp64},
    unit{"the integer and logic units are", limit::compute, metric::logic},
    unit{"the units for special functions are", limit::compute, metric::special},
    unit{"the issue of instructions is", limit::compute, metric::issue, 0.8},
};

/// A unit is the limit from the first share up, and is far from it below the second.
inline constexpr double busy_share = 0.6;
inline constexpr double idle_share = 0.4;
/// Seconds. An empty kernel takes 1 µs, and one trip to DRAM and back as much again.
inline constexpr double short_launch = 3.5e-6;

/// How hard one kernel works each unit, and what limits it.
struct kernel_load {
  kernel_load(const cupti::kernel_facts& facts, const card_state& state)
      : kernel(facts), card(state) {
    for (const unit& each : units) {
      if (rank(each) > rank(*busiest)) busiest = &each;
    }
    share = share_at(*busiest);
    // The counters can't see the wait for a block that runs alone at the end.
    const bool sms_wait = counted() && active_sms() < 0.75;
    if (share >= busy_share) {
      limit = busiest->kind;
    } else if (seconds() / kernel.count < short_launch) {
      limit = limit::launch;
    } else if (counted() && (share < idle_share || sms_wait)) {
      limit = limit::latency;
    }
  }

  [[nodiscard]] bool counted() const noexcept { return !kernel.metrics.empty(); }
  [[nodiscard]] double seconds() const noexcept { return kernel.time.count(); }
  [[nodiscard]] double count(const char* name) const { return count_of(kernel, name); }
  [[nodiscard]] double share_at(const char* percentage) const {
    return share_of(kernel, percentage, card.sm_clock);
  }
  [[nodiscard]] double dram_share() const {
    return card.memory > 0 ? count(metric::dram_bytes) / seconds() / card.memory : 0;
  }
  [[nodiscard]] double blocks() const noexcept {
    return 1.0 * kernel.grid[0] * kernel.grid[1] * kernel.grid[2];
  }
  /// Of all SMs together.
  [[nodiscard]] double cycles() const noexcept { return card.sm_count * card.sm_clock * seconds(); }
  /// The average SM's time with a block, over the longest one's.
  [[nodiscard]] double active_sms() const {
    const double longest = count(metric::longest_sm);
    return longest > 0 ? count(metric::sms_active) / longest : 1;
  }

  const cupti::kernel_facts& kernel;
  const card_state& card;
  const unit* busiest = units.data();
  double share = 0;
  tare::limit limit = tare::limit::unknown;

 private:
  [[nodiscard]] double share_at(const unit& part) const {
    return part.percentage != nullptr ? share_at(part.percentage) : dram_share();
  }

  /// A unit that is busy comes before any that isn't, whatever their weights.
  [[nodiscard]] double rank(const unit& part) const {
    const double own = share_at(part);
    return own >= busy_share ? 1 + own * part.weight : own;
  }
};

}  // namespace tare::detail
