#pragma once

#include <unistd.h>

#include <iostream>
#include <tare/detail/base/host_clock.hpp>
#include <tare/detail/output/cells.hpp>

namespace tare::detail::gbench {

/// Says which row is running, if the standard error is a terminal.
class progress_line {
 public:
  void show(const std::string& row) {
    if (isatty(STDERR_FILENO) == 0) return;
    const std::string start = format("[%zu, %.0f s] ", ++started_, host_now() - began_);
    std::cerr << '\r' << start << left(console_text(row), width - start.size()) << '\r'
              << std::flush;
    shown_ = true;
  }

  /// Before anything else is printed.
  void clear() {
    if (std::exchange(shown_, false)) std::cerr << std::string(width, ' ') << '\r' << std::flush;
  }

 private:
  static constexpr std::size_t width = 79;

  double began_ = host_now();
  std::size_t started_ = 0;
  bool shown_ = false;
};

}  // namespace tare::detail::gbench
