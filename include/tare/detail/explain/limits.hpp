#pragma once

// From a body's trace and its kernels' counters to the sentence that explains its time.

#include <tare/detail/explain/causes.hpp>

namespace tare::detail {

/// One call of a body. Times are in seconds.
struct traced_call {
  /// From the first start to the last end, with any phases on the host.
  double span = 0;
  double on_host = 0;
  /// The GPU also works outside the timed calls, perhaps for those phases.
  bool has_other_work = false;
  /// While anything ran on the GPU.
  double busy = 0;
  /// Of copies and memsets.
  double copy_time = 0;
  double copies = 0;
  /// The part of `copy_time` in those that are mostly their own start.
  double short_copy_time = 0;
  double enqueue = 0;
  bool gated = true;
  bool from_graph = false;
  bool host_bound = false;
  double declared_bytes = 0;
  std::vector<cupti::kernel_facts> kernels{};
  card_state card{};
};

class explainer {
 public:
  explicit explainer(const traced_call& call) : call_(call), work_(call.copy_time) {
    made_.kernels = call.kernels;
    made_.busy = call.busy;
    made_.dram_bytes = made_.metric(metric::dram_bytes);
    for (const cupti::kernel_facts& each : call.kernels) {
      if (each.time.count() > 0) loads_.emplace_back(each, call.card);
      work_ += each.time.count();
      launches_ += each.count;
    }
    loads_.sort([](const auto& a, const auto& b) { return a.seconds() > b.seconds(); });
    if (is_the_gaps() || is_the_copies()) return;
    by_kernels();
    add_remarks();
  }

  [[nodiscard]] const explanation_data& made() const noexcept { return made_; }

 private:
  /// A limit is the body's if it holds for this much of its time.
  static constexpr double most = 0.6;

  bool say(tare::limit limit, const std::string& text, std::optional<double> share = {}) {
    made_.limit = limit;
    made_.share = share;
    made_.sentence = (limit == limit::unknown ? std::string("The limit is unknown: ")
                      : limit == limit::host  ? std::string("The limit is the host: ")
                                              : format("The limit is %s: ", to_string(limit))) +
                     text;
    return true;
  }

  [[nodiscard]] bool overlaps() const noexcept { return work_ > 1.2 * call_.busy; }

  /// Whether the time goes between kernels, and not in them.
  bool is_the_gaps() {
    constexpr double ordinary_launch = 20e-6;
    const double starts = std::max(launches_ + call_.copies, 1.0);
    const double idle = call_.span - call_.busy;
    const bool waits = idle > (1 - most) * call_.span;
    const std::string busy = format("the GPU is busy for %s of %s", time_text(call_.busy).c_str(),
                                    time_text(call_.span).c_str());
    // Any launch costs the host more than a tiny kernel costs the GPU, and one remedy serves both.
    const bool all_short = call_.busy / starts < short_launch &&
                           std::max(idle, call_.enqueue) / starts < ordinary_launch;
    const char* or_graph = call_.from_graph ? "." : ", or replay a CUDA graph.";
    if (waits && 2 * call_.on_host > idle) {
      const std::string phases =
          format("phases on the host's clock take %s of %s", time_text(call_.on_host).c_str(),
                 time_text(call_.span).c_str());
      return call_.has_other_work
                 ? say(limit::unknown, phases + ", and may be waiting for the GPU.")
                 : say(limit::host, phases + ".");
    }
    if (waits && !all_short && !call_.gated) {
      return say(
          limit::host,
          busy + ", and waits for the host in between. Take out synchronizations and host work" +
              or_graph);
    }
    if (call_.host_bound && !all_short) {
      return say(limit::host,
                 format("a call costs the host %s and the GPU %s. Move set-up out of the call%s",
                        time_text(call_.enqueue).c_str(), time_text(call_.span).c_str(), or_graph));
    }
    if (!waits) return false;
    if (idle / starts > ordinary_launch) {
      return say(limit::unknown, busy +
                                     ", and in between it waits for something that a trace "
                                     "doesn't show, such as a host function or an event.");
    }
    return say(limit::launch, format("%s, and between its %.0f launches for the rest. Fuse them%s",
                                     busy.c_str(), starts, or_graph));
  }

  bool is_the_copies() {
    if (call_.copy_time <= most * work_) return false;
    const std::string copies =
        format("copies and memsets take %.0f%% of the time", 100 * call_.copy_time / work_);
    return 2 * call_.short_copy_time > call_.copy_time
               ? say(limit::launch, copies + ", mostly to start. Make fewer and larger ones.")
               : say(limit::memory, copies + ".");
  }

  [[nodiscard]] double time_limited_by(tare::limit limit) const noexcept {
    return times_[static_cast<std::size_t>(limit)];
  }

  /// Empty for the only kernel.
  [[nodiscard]] std::string where(const kernel_load& k) const {
    if (loads_.size() == 1 && call_.copies == 0) return {};
    return format("in %s (%.0f%% of the time), ", short_name(k.kernel.name).c_str(),
                  100 * k.seconds() / work_);
  }

  [[nodiscard]] std::string busiest(const kernel_load& k) const {
    const card_state& card = call_.card;
    if (k.busiest->percentage == nullptr) {
      return format("DRAM moves %s, %.0f%% of the %s that a memory clock of %.0f MHz allows",
                    rate_text(k.share * card.memory, "B/s").c_str(), 100 * k.share,
                    rate_text(card.memory, "B/s").c_str(), card.memory_clock / 1e6);
    }
    return format("%s at %.0f%% of the peak for an SM clock of %.0f MHz", k.busiest->name,
                  100 * k.share, card.sm_clock / 1e6);
  }

  bool by_kernel(const kernel_load& k) {
    const std::string in = where(k);
    if (k.limit == limit::launch) {
      return say(k.limit, format("%sa launch lasts %s, little more than an empty kernel does. Give "
                                 "it more work, or fuse it with its neighbours.",
                                 in.c_str(), time_text(k.seconds() / k.kernel.count).c_str()));
    }
    if (k.limit == limit::latency)
      return say(k.limit, in + "no unit is near its peak. At most, " + busiest(k) + ".", k.share);
    if (k.limit != limit::unknown) return say(k.limit, in + busiest(k) + ".", k.share);
    return say(k.limit, in + busiest(k) + ", which is neither busy nor idle.");
  }

  bool by_kernels() {
    if (overlaps())
      return say(limit::unknown, "its work overlaps, and counters see each kernel alone.");
    for (const kernel_load& each : loads_)
      times_[static_cast<std::size_t>(each.limit)] += each.seconds();
    times_[static_cast<std::size_t>(limit::memory)] += call_.copy_time - call_.short_copy_time;
    times_[static_cast<std::size_t>(limit::launch)] += call_.short_copy_time;
    double uncounted = 0;
    for (const kernel_load& each : loads_) {
      const bool judged = each.counted() || each.limit != limit::unknown;
      if (judged && time_limited_by(each.limit) >= most * work_) return by_kernel(each);
      uncounted += judged ? 0 : each.seconds();
    }
    if (uncounted > (1 - most) * work_ || loads_.empty())
      return say(limit::unknown, "there are no hardware counters to tell it.");
    const auto percent = [this](tare::limit limit) { return 100 * time_limited_by(limit) / work_; };
    return say(limit::unknown,
               format("none holds for most of the time. Memory has %.0f%%, compute %.0f%%, latency "
                      "%.0f%% and launch %.0f%%.",
                      percent(limit::memory), percent(limit::compute), percent(limit::latency),
                      percent(limit::launch)));
  }

  void add_remarks() {
    std::vector<cupti::remark>& all = made_.remarks;
    all = remarks_on(loads_, work_, overlaps());
    const std::string traffic = extra_traffic(made_.dram_bytes.value_or(0), call_.declared_bytes);
    if (!traffic.empty() && made_.limit != limit::compute)
      all.push_back({cupti::cause::extra_traffic, traffic});
    all.resize(std::min<std::size_t>(all.size(), 2));
    for (const cupti::remark& each : all) (made_.sentence += ' ') += each.text;
  }

  const traced_call& call_;
  /// The longest first.
  std::list<kernel_load> loads_;
  /// The sum of all kernels' and copies' times.
  double work_;
  double launches_ = 0;
  std::array<double, static_cast<std::size_t>(limit::unknown) + 1> times_{};
  explanation_data made_;
};

inline explanation_data explain_call(const traced_call& call) { return explainer(call).made(); }

}  // namespace tare::detail
