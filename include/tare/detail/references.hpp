#pragma once

namespace tare::detail {

/// What the bracket reads around known work, and what follows from that. Times are in seconds.
struct references {
  /// Around nothing.
  double empty = 0;
  /// Around an empty kernel.
  double kernel = 0;
  /// That kernel's own duration.
  double kernel_itself = 0;
  /// `reading::tail` and `reading::host_tail` when no other stream is busy.
  double tail = 0;
  double host_tail = 0;
  double tick = 0;

  /// Even a four-byte memset reads 0.4 of the way from an empty bracket to a kernel.
  [[nodiscard]] bool is_nothing(double gross) const noexcept { return share(gross) < 0.2; }
  [[nodiscard]] bool is_less_than_a_kernel(double gross) const noexcept {
    return share(gross) < 0.6;
  }

  /// For the `reading::tail` of a gated bracket.
  [[nodiscard]] bool is_late(double seen) const noexcept { return seen - tail > 1e-6 + 2 * tick; }

  /// What to take off. Only the events' own cost is known for a body that launches no kernel, and
  /// for an ungated one, whose time thus stays an upper bound.
  [[nodiscard]] double tare_for(double gross, bool gated) const noexcept {
    return gated && !is_less_than_a_kernel(gross) ? kernel - kernel_itself : empty;
  }

  /// How far the tare may be from a given kernel's real overhead. Against a profiler, single
  /// kernels differ by up to a fifth of the empty kernel's duration.
  [[nodiscard]] double error() const noexcept { return 0.2 * kernel_itself + tick / 2; }

 private:
  [[nodiscard]] double share(double gross) const noexcept {
    return kernel > empty ? (gross - empty) / (kernel - empty) : 1;
  }
};

}  // namespace tare::detail
