#pragma once

#include <tare/detail/base/views.hpp>
#include <tare/result.hpp>

namespace tare::detail {

/// Those who must make the same calls, as the ranks of a collective must. Every choice that depends
/// on a reading and changes the number of calls goes through the team.
///
/// `mine` is what this member's readings call for, and `fixed` is a choice that needs no reading.
class team {
 public:
  /// For a step that all take if one needs it.
  virtual bool any(bool mine, bool /*fixed*/ = false) { return anyone(mine); }
  /// For a size that must suit all.
  virtual double least(double mine, double /*fixed*/) { return -most(-mine); }
  /// Whether `mine` has any say, and so is worth calls of the body to find out.
  [[nodiscard]] virtual bool follows_readings() const noexcept { return true; }
  /// Whether a call may have to wait for another member's.
  [[nodiscard]] virtual bool has_others() const noexcept { return false; }

  // The rest does something only where members can talk. All of them call it at the same points,
  // and it throws once one has failed.

  /// Raises each value to the greatest that any member has in its place.
  virtual void pool(span<double> /*values*/) {}
  /// The result of which each sample is the slowest member's.
  virtual result slowest(const result& mine) { return mine; }
  /// Returns when all have come.
  virtual void meet() {}
  /// Right after a meeting at whose end each has opened its gate.
  virtual void note_opening() {}
  /// Returns when each member's GPU has `finished`, which must not block.
  virtual void await(function_ref<bool()> /*finished*/) {}
  /// While an exception is being handled: lets the others know. Returns false if the GPU then
  /// hasn't `finished`, and so is waiting for a call that another member never made.
  virtual bool leave(function_ref<bool()> /*finished*/) noexcept { return true; }

  double most(double mine) {
    pool({&mine, 1});
    return mine;
  }
  bool anyone(bool mine) { return most(mine ? 1 : 0) > 0; }

 protected:
  ~team() = default;
};

/// It has no state.
inline team& alone() noexcept {
  class by_itself final : public team {};
  static by_itself only;
  return only;
}

/// `options::lockstep`: members that can't talk agree by never following a reading.
class lockstep final : public team {
 public:
  bool any(bool /*mine*/, bool fixed) override { return fixed; }
  double least(double /*mine*/, double fixed) override { return fixed; }
  [[nodiscard]] bool follows_readings() const noexcept override { return false; }
  [[nodiscard]] bool has_others() const noexcept override { return true; }
};

}  // namespace tare::detail
