#pragma once

#include <string>
#include <tare/duration.hpp>

namespace tare::cupti {

enum class activity_kind { kernel, copy, memset };

/// All of a body's kernels, copies or memsets of one name. Figures are medians over the samples,
/// for one call of the body. Where the count differs between samples, they are averages: a 60 µs
/// kernel that runs in one call of 60 has a count of 1/60 and a time of 1 µs.
struct activity {
  /// A kernel's demangled name, or the likes of "copy, device to host".
  std::string name;
  activity_kind kind = activity_kind::kernel;
  /// Empty unless it ran in a named phase.
  std::string phase;
  double count = 0;
  duration time{};
  /// How long the GPU was idle just before them, since the body's previous work.
  duration gap{};
};

}  // namespace tare::cupti
