#pragma once

#include <tare/detail/analysis/reading.hpp>
#include <tare/detail/base/views.hpp>

namespace tare::detail {

struct evidence;
class stopping_rule;

/// Observes the timed calls of a measurement. The engine knows only this much of a trace.
class probe {
 public:
  /// With the measurement's device current, before the first call. Under a profiler, no probe
  /// starts.
  virtual void start() = 0;
  /// While the measurement still has the device's turn; also after a `start` that threw.
  virtual void stop() noexcept = 0;

  /// Both are called on an idle device, around each call that is timed on the GPU.
  virtual void before_call() = 0;
  virtual void after_call(const std::string& phase, std::int64_t iteration, reading& read) = 0;
  /// Once sampling is over, with all that the body's calls have read.
  virtual void conclude(const evidence& body) = 0;

 protected:
  ~probe() = default;
};

/// Those who must make the same calls, as the ranks of a collective must. Every choice that depends
/// on a reading and changes the number of calls goes through the team.
///
/// `mine` is what this member's readings call for, and `fixed` is a choice that needs no reading.
class team {
 public:
  /// For a step that all take if one needs it.
  virtual bool any(bool mine, bool fixed = false) = 0;
  /// For a size that must suit all.
  virtual std::int64_t least(std::int64_t mine, std::int64_t fixed) = 0;
  /// Whether `mine` has any say, and so is worth calls of the body to find out.
  [[nodiscard]] virtual bool follows_readings() const noexcept = 0;

 protected:
  ~team() = default;
};

class alone final : public team {
 public:
  bool any(bool mine, bool /*fixed*/) override { return mine; }
  std::int64_t least(std::int64_t mine, std::int64_t /*fixed*/) override { return mine; }
  [[nodiscard]] bool follows_readings() const noexcept override { return true; }
};

/// `options::lockstep`: members that can't talk agree by never following a reading.
class lockstep final : public team {
 public:
  bool any(bool /*mine*/, bool fixed) override { return fixed; }
  std::int64_t least(std::int64_t /*mine*/, std::int64_t fixed) override { return fixed; }
  [[nodiscard]] bool follows_readings() const noexcept override { return false; }
};

/// What sets one kind of measurement apart from another.
struct plan {
  /// Null where the user's own loop makes the calls, a step at a time.
  stopping_rule* rule;
  detail::team& team;
  span<probe* const> probes{};
};

}  // namespace tare::detail
