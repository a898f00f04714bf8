#include "generated/schedule.hpp"

#include <algorithm>
#include <array>

namespace generated {
namespace {

range later(range a, range b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }

/// When each stream and the host are next free, at the earliest and the latest.
class timeline {
 public:
  timeline(const timed_call& call, mode how, const costs& machine)
      : call_(call), machine_(machine), in_graph_(how == mode::graph) {}

  void add_call(std::int64_t number) {
    for (const step& each : call_.steps) {
      if (each.is_in(number)) add(each, static_cast<double>(call_.amount_of(each, number)));
    }
  }

  [[nodiscard]] range end() const {
    const range own = later(streams_[given].free, host_);
    const range all = later(own, later(streams_[side].free, streams_[other_side].free));
    // Nothing makes a graph's branches run side by side.
    return {all.low,
            in_graph_ ? std::max(all.high, one_by_one_) + machine_.graph_launch : all.high};
  }

 private:
  struct stream_state {
    range free;
    bool used = false;
    bool after_kernel = false;
  };

  void add(const step& each, double amount) {
    const range hand_over{0, machine_.hand_over};
    // The legacy stream and the given one wait for each other.
    stream_state& stream = streams_[each.stream == legacy ? given : each.stream];
    switch (each.what) {
      case action::wait:
        streams_[each.from].free = streams_[each.from].free + hand_over * 0.25;
        stream.free = later(stream.free + hand_over * 0.75, streams_[each.from].free + hand_over);
        stream.after_kernel = false;
        one_by_one_ += machine_.hand_over;
        return;
      case action::sync:
        host_ = later(host_, stream.free);
        return;
      case action::delay:
        // The clock starts a little after the host has asked for that.
        if (synchronizes(call_)) host_ = host_ + range{std::max(0.0, amount - 3), amount};
        return;
      case action::late_kernel:
        stream.free = later(stream.free, {0, late_by}) + length_of(each, amount);
        return;
      default:
        add_work(stream, each, amount);
    }
  }

  void add_work(stream_state& stream, const step& each, double amount) {
    const bool is_kernel = each.what == action::kernel && each.stream != legacy;
    range gap = in_graph_ ? machine_.gap_in_graph : machine_.gap;
    if (!is_kernel || !stream.after_kernel) gap.low = 0;
    if (!stream.used && each.stream == given && stream.free.high == 0) gap.high = 0;
    if (!stream.used && each.stream != given) gap.high += machine_.hand_over;
    if (each.stream == legacy) gap.high += 2 * machine_.hand_over;
    const range length = length_of(each, amount);
    stream.free = later(stream.free + gap, host_) + length + range{0, rivals_of(each)};
    stream.used = true;
    stream.after_kernel = is_kernel;
    one_by_one_ += gap.high + length.high;
  }

  [[nodiscard]] range length_of(const step& each, double amount) const {
    if (!each.is_transfer()) return machine_.kernel + range{amount, amount};
    const transfer_cost& cost = each.what == action::memset        ? machine_.memset
                                : each.what == action::device_copy ? machine_.device_copy
                                                                   : machine_.over_the_bus;
    return cost.fixed + cost.per_megabyte * (amount / 1e6);
  }

  /// A transfer may have to share its engine with those of other streams.
  [[nodiscard]] double rivals_of(const step& each) const {
    double sum = 0;
    for (const step& other : call_.steps) {
      if (other.is_transfer() && other.what == each.what && other.stream != each.stream)
        sum += length_of(other, static_cast<double>(other.amount)).high;
    }
    return sum;
  }

  const timed_call& call_;
  const costs& machine_;
  bool in_graph_;
  std::array<stream_state, stream_count> streams_{};
  range host_;
  double one_by_one_ = 0;
};

}  // namespace

bool synchronizes(const timed_call& call) {
  return std::any_of(call.steps.begin(), call.steps.end(),
                     [](const step& each) { return each.what == action::sync; });
}

range time_of(const timed_call& call, std::int64_t first, std::int64_t count, mode how,
              const costs& machine) {
  timeline line(call, how, machine);
  for (std::int64_t i = 0; i < count; ++i) line.add_call(first + i);
  return line.end() + range{-machine.timer_error, machine.timer_error};
}

}  // namespace generated
