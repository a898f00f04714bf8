#pragma once

#include <tare/detail/judge/reading.hpp>
#include <tare/detail/judge/team.hpp>

namespace tare::detail {

struct evidence;
class stopping_rule;

class event_timer;

/// One iteration: a call of a body, or a batch of calls.
struct iteration_info {
  /// The body's place in the measurement. In a comparison, 0 is the baseline.
  std::size_t body = 0;
  std::int64_t index = 0;
  /// It is the first iteration, or the extra one after sampling. Neither is a sample, and the
  /// bodies take both in the order of their places.
  bool inspected = false;
};

/// Calls of the bodies that a probe may make, beside the engine's own.
class extra_calls {
 public:
  /// False for one that has failed, or leaks.
  [[nodiscard]] virtual bool can_call(std::size_t body) const = 0;
  virtual void call(std::size_t body) = 0;
  /// For calls outside the hooks of an iteration: in a race, an error in `act` ends only that body.
  virtual void attempt(std::size_t body, function_ref<void(evidence&)> act) = 0;

 protected:
  ~extra_calls() = default;
};

/// Observes the calls of a measurement, off the clock. The engine knows only this much of a trace,
/// or of operands. All hooks run with the measurement's device current and idle, and leave it idle.
class probe {
 public:
  /// Lets the probe call the bodies. It comes ahead of `start`, and not where other ranks would
  /// have to make the same calls.
  virtual void allow(extra_calls& /*calls*/) noexcept {}
  /// Before the first call. Under a profiler, no probe starts.
  virtual void start(event_timer& /*timer*/) {}
  /// While the measurement still has the device's lock; also after a `start` that threw.
  virtual void stop() noexcept {}
  /// Whether each body is to run once more after sampling. It must not depend on any reading.
  [[nodiscard]] virtual bool wants_late_call() const noexcept { return false; }

  /// Whether it would take a copy of tare's for the body's.
  [[nodiscard]] virtual bool sees_copies() const noexcept { return false; }
  /// Whether calls may follow each other with no hook between them.
  [[nodiscard]] virtual bool allows_loop() const noexcept { return true; }

  /// Device memory that these two allocate or free is not charged to the body, if it is
  /// `inspected`.
  virtual void before_iteration(const iteration_info& /*next*/, evidence& /*body*/) {}
  virtual void after_iteration(const iteration_info& /*last*/, evidence& /*body*/) {}
  /// Once the bodies have made their first call, or their `late` one.
  virtual void after_inspections(bool /*late*/) {}

  /// Around each call that is timed on the GPU.
  virtual void before_call() {}
  virtual void after_call(const std::string& /*phase*/, std::int64_t /*iteration*/,
                          reading& /*read*/) {}
  /// Once sampling is over, with all that the body's calls have read.
  virtual void conclude(const evidence& /*body*/) {}
  /// Last of all, for a measurement of one body. `call_again` makes an iteration of one untimed
  /// call, which finds L2 as a sample did.
  virtual void look_further(const result& /*timed*/,
                            function_ref<void(bool gated)> /*call_again*/) {}

 protected:
  ~probe() = default;
};

/// What sets one kind of measurement apart from another.
struct plan {
  /// Null where the user's own loop makes the calls, a step at a time.
  stopping_rule* rule;
  span<probe* const> probes{};
  /// There is one body, no other rank, and none of the user's code between two iterations.
  bool is_solo = false;
};

}  // namespace tare::detail
