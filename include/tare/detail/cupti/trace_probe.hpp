#pragma once

#include <tare/detail/analysis/evidence.hpp>
#include <tare/detail/cuda/device.hpp>
#include <tare/detail/cupti/trace_clock.hpp>
#include <tare/detail/run/plan.hpp>

namespace tare::detail {

/// Times each call by CUPTI's activity trace, in place of the events, and sums up where its time
/// went.
class trace_probe final : public probe {
 public:
  std::vector<cupti::activity> activities;

 private:
  void start(event_timer& timer) override {
    feed_.emplace(current_device());
    table_ = activity_table(trace_unit(timer));
  }

  void stop() noexcept override { feed_.reset(); }
  void before_call() override { activity_feed::take(); }

  void after_call(const std::string& phase, std::int64_t iteration, reading& read) override {
    std::vector<trace_record> records = activity_feed::take();
    // Every call ends with a kernel of tare's, so silence is CUPTI's and not the body's.
    if (records.empty()) cupti_failed("cuptiActivityFlushAll", 0, "the trace delivers no records");
    const auto own = [](const trace_record& record) {
      return std::find(kernel_names.begin(), kernel_names.end(), record.name) != kernel_names.end();
    };
    records.erase(std::remove_if(records.begin(), records.end(), own), records.end());
    read.traced = table_.add(std::move(records), phase, iteration);
  }

  void conclude(const evidence& body) override {
    activities = table_.rows(body.sampled, static_cast<double>(body.calls_per_sample));
  }

  std::optional<activity_feed> feed_;
  activity_table table_;
};

}  // namespace tare::detail
