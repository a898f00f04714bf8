#pragma once

#include <cuda_runtime.h>

#include <tare/detail/watch/call_log.hpp>

namespace tare::detail {

/// Which of a call's work waits for which, by its log. Each stream that the log shows is a lane.
class ordering {
 public:
  /// For each lane, how many of its operations come first.
  using position = std::vector<std::size_t>;

  struct lane {
    void* stream = nullptr;
    bool blocking = false;
    bool reachable = true;
    /// Unless it is 0, what the lane enqueues goes into the graph of this number, and doesn't run.
    int capture = 0;
    std::size_t stream_life = 0;
    /// What its next operation would wait for.
    position now{};
    /// What its last operation waited for, and that operation.
    position at_last{};
    std::size_t count = 0;
    /// Its first operation waits for no other.
    bool is_root = false;
    const logged_call* first = nullptr;
    const logged_call* last = nullptr;
  };

  /// `given` is the stream that the body got, and the first lane.
  ordering(const call_log& log, void* given, bool given_blocks, bool given_is_captured)
      : lanes_{{given, given_blocks, true, given_is_captured ? -1 : 0}} {
    for (const logged_call& call : log) add(call);
    wait_for_default_streams(lanes_.front());  // as the stop event does
  }

  [[nodiscard]] const std::vector<lane>& lanes() const noexcept { return lanes_; }
  /// The operations that run, in the log's order.
  [[nodiscard]] const std::vector<const logged_call*>& work() const noexcept { return work_; }

  static std::size_t count_at(const position& at, std::size_t lane) noexcept {
    return lane < at.size() ? at[lane] : 0;
  }

  /// Whether the given stream or the host waits for all of a lane's work.
  [[nodiscard]] bool is_joined(std::size_t which) const noexcept {
    return std::max(count_at(lanes_.front().now, which), count_at(host_, which)) >=
           lanes_[which].count;
  }

  /// Whether a lane has work that no other work waits for.
  [[nodiscard]] bool is_an_end(std::size_t which) const noexcept {
    for (std::size_t other = 0; other < lanes_.size(); ++other) {
      if (other != which && count_at(lanes_[other].at_last, which) >= lanes_[which].count)
        return false;
    }
    return lanes_[which].count > 0;
  }

 private:
  struct mark {
    position at;
    int capture;
  };

  static void merge(position& into, const position& other) {
    if (into.size() < other.size()) into.resize(other.size());
    for (std::size_t i = 0; i < other.size(); ++i) into[i] = std::max(into[i], other[i]);
  }

  std::size_t lane_of(const logged_call& call) {
    std::size_t which = 0;
    while (which < lanes_.size() &&
           (lanes_[which].stream != call.stream || lanes_[which].stream_life != call.stream_life))
      ++which;
    if (which == lanes_.size())
      lanes_.push_back({call.stream, call.blocking, call.reachable, 0, call.stream_life});
    return which;
  }

  void wait_for_default_streams(lane& own) {
    const auto is_legacy = [](const lane& each) { return each.stream == cudaStreamLegacy; };
    for (const lane& other : lanes_) {
      if (own.blocking && other.blocking && (is_legacy(own) || is_legacy(other)))
        merge(own.now, other.now);
    }
  }

  void add(const logged_call& call) {
    const effect what = call.function->effect;
    if (what == effect::host_waits_for_all || (what == effect::release && call.waits)) {
      for (const lane& each : lanes_) merge(host_, each.now);
    } else if (what == effect::record_all) {
      mark& made = marks_[call.handle] = {};
      for (const lane& each : lanes_) merge(made.at, each.now);
    } else if ((what == effect::host_waits || what == effect::host_polls) &&
               call.handle != nullptr) {
      merge(host_, marks_[call.handle].at);
    } else if (what <= effect::end_capture) {
      add_to(lane_of(call), call);
    }
  }

  void add_to(std::size_t which, const logged_call& call) {
    const effect what = call.function->effect;
    lane& own = lanes_[which];
    wait_for_default_streams(own);
    merge(own.now, host_);
    if (what == effect::record) {
      marks_[call.handle] = {own.now, own.capture};
    } else if (what == effect::stream_waits) {
      merge(own.now, marks_[call.handle].at);
      if (own.capture == 0) own.capture = marks_[call.handle].capture;
    } else if (what == effect::begin_capture) {
      own.capture = ++captures_;
    } else if (what == effect::end_capture) {
      const int ended = own.capture;
      for (lane& each : lanes_) each.capture = each.capture == ended ? 0 : each.capture;
    } else if (call.function->is_work() && own.capture == 0) {
      if (own.first == nullptr) own.is_root = own.now == position(own.now.size());
      own.now.resize(std::max(own.now.size(), which + 1));
      own.now[which] = ++own.count;
      own.at_last = own.now;
      if (own.first == nullptr) own.first = &call;
      own.last = &call;
      work_.push_back(&call);
    }
    if (call.waits || what == effect::host_waits || what == effect::host_polls)
      merge(host_, own.now);
  }

  std::vector<lane> lanes_;
  std::unordered_map<void*, mark> marks_;
  /// What the host has waited for.
  position host_;
  int captures_ = 0;
  std::vector<const logged_call*> work_;
};

}  // namespace tare::detail
