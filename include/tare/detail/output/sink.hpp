#pragma once

#include <ctime>
#include <tare/detail/output/fields.hpp>
#include <tare/detail/output/record.hpp>

namespace tare::detail {

inline void add_date(fields& context) {
  std::array<char, 32> date{};
  const std::time_t now = std::time(nullptr);
  std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%S+00:00", std::gmtime(&now));
  context.text("date", date.data());
}

/// What is known before the first record.
struct run_header {
  /// The card, the software and the host.
  fields context;
  /// The user's own entries.
  std::map<std::string, std::string> notes{};
  /// Of the longest name to come.
  std::size_t name_width = 0;
};

/// What a run has come to so far.
struct run_summary {
  const char* outcome = "unfinished";
  std::string culprit;
  std::size_t ok = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  std::size_t not_run = 0;

  std::size_t& of(row_status which) noexcept {
    return *std::array{&ok, &skipped, &not_run, &failed}[static_cast<std::size_t>(which)];
  }
};

/// Where records go, in one format.
class sink {
 public:
  virtual ~sink() = default;

  virtual void begin(const run_header& header) = 0;
  virtual void row(const record& row) = 0;
  /// The process may die before the next call.
  virtual void checkpoint(const run_summary& /*so_far*/) {}
  virtual void end(const run_summary& /*whole*/) {}
};

}  // namespace tare::detail
