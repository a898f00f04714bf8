#pragma once

#include <map>
#include <string>
#include <vector>

#include "call_log.hpp"
#include "shapes.hpp"
#include "text.hpp"

namespace suites {

/// What the suites' own flags ask for. The rest are tare's and Google Benchmark's.
struct request {
  bool full = false;
  bool tune = false;
  /// Empty for the usual ones.
  fields types;
  fields layouts;
  std::map<family, std::vector<shape>> shapes;
  call_log log;
  std::vector<std::int64_t> fft_lengths;
  std::size_t files = 0;
  /// How each file was read, and each flag that could be taken in two ways.
  fields readings;

  /// That takes the place of the default set.
  [[nodiscard]] bool has_own_work() const {
    return !shapes.empty() || !log.calls().empty() || !fft_lengths.empty();
  }
};

extern const char* const flag_help;

/// Takes those flags out of `arguments`, and reads their files. Errors are std::invalid_argument.
request take_request(std::vector<char*>& arguments);

}  // namespace suites
