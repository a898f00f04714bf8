#pragma once

namespace generated {

struct range {
  double low = 0;
  double high = 0;

  [[nodiscard]] bool holds(double value) const { return value >= low && value <= high; }
};

inline range operator+(range a, range b) { return {a.low + b.low, a.high + b.high}; }
inline range operator*(range a, double factor) { return {a.low * factor, a.high * factor}; }

struct transfer_cost {
  range fixed;
  range per_megabyte;
};

/// What a machine takes for each step, at best and at worst, in microseconds.
struct costs {
  /// Beyond what it waits.
  range kernel;
  /// Between two kernels on a stream.
  range gap;
  range gap_in_graph;
  transfer_cost over_the_bus;
  transfer_cost device_copy;
  transfer_cost memset;
  /// The most that it takes for one stream's event to release another stream.
  double hand_over;
  /// The most that launching a graph adds to its nodes.
  double graph_launch;
  /// How far a right reading of one timed call may be from the truth.
  double timer_error;
};

constexpr costs on_the_double{
    {0.8, 1}, {0.8, 1}, {0, 0}, {{3, 5}, {20, 20}}, {{3, 5}, {20, 20}}, {{0.4, 2.4}, {1, 1}},
    0.5,      1,        0.3};

/// An H100 or H200, whose bus may be shared. A profiler puts an empty kernel at 0.86 µs on the
/// one, and 0.58 on the other.
constexpr costs on_a_card{
    {0.5, 1.1}, {0.7, 2}, {0, 1}, {{0.5, 12}, {15, 55}}, {{0.5, 7}, {0, 3}}, {{0, 4}, {0, 2}},
    4,          10,       0.5};

}  // namespace generated
