#pragma once

#include <tare/detail/cuda/device.hpp>
#include <tare/detail/explain/trace_clock.hpp>
#include <tare/detail/judge/evidence.hpp>
#include <tare/detail/sample/plan.hpp>

namespace tare::detail {

inline bool is_tares(const trace_record& record) noexcept {
  return std::find(kernel_names.begin(), kernel_names.end(), record.name) != kernel_names.end();
}

/// Times each call by CUPTI's activity trace, in place of the events, and sums up where its time
/// went.
class trace_probe : public probe {
 public:
  virtual ~trace_probe() = default;

  std::vector<cupti::activity> activities;
  double busy = 0;

 protected:
  void start(event_timer& timer) override {
    if (!feed_) feed_.emplace(current_device());
    unit_ = trace_unit(timer);
    table_ = activity_table(unit_);
  }

  void stop() noexcept override { feed_.reset(); }
  [[nodiscard]] bool sees_copies() const noexcept override { return true; }
  /// Tracing slows every launch.
  [[nodiscard]] bool allows_loop() const noexcept override { return false; }
  void before_call() override { activity_feed::take(); }

  void after_call(const std::string& phase, std::int64_t iteration, reading& read) override {
    read.traced = table_.add(body_records(), phase, iteration);
  }

  void conclude(const evidence& body) override {
    const auto calls = static_cast<double>(body.calls_per_sample);
    const std::vector<activity_row> rows = table_.rows(body.sampled, calls);
    activities.assign(rows.begin(), rows.end());
    busy = table_.busy(body.sampled, calls);
  }

  /// Of the call that has just ended.
  static std::vector<trace_record> body_records() {
    std::vector<trace_record> records = activity_feed::take();
    // Every call ends with a kernel of tare's, so silence is CUPTI's and not the body's.
    if (records.empty()) trace_is_silent();
    records.erase(std::remove_if(records.begin(), records.end(), is_tares), records.end());
    return records;
  }

  std::optional<activity_feed> feed_;
  double unit_ = 0;
  activity_table table_;
};

}  // namespace tare::detail
