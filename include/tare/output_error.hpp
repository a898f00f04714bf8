#pragma once

namespace tare {

/// How far a body's outputs were from their reference, or from the baseline's.
struct output_error {
  /// The error of the element that used most of what it was allowed. It is 0 if all were equal.
  double worst = 0;
  double allowed = 0;
  /// The errors' root mean square over that of the right values.
  double relative = 0;
};

}  // namespace tare
