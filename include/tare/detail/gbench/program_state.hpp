#pragma once

#include <deque>
#include <functional>
#include <tare/detail/gbench/flags.hpp>
#include <tare/detail/gbench/versions.hpp>
#include <tare/detail/operands/entry.hpp>
#include <tare/detail/output/record.hpp>

namespace tare::detail::gbench {

/// What became of one call of a benchmark's function.
struct row_call : record {
  /// The run ended early in this call.
  bool culprit = false;
  /// If it ranked some: in the order given, each with only its own name.
  std::vector<row_call> variants;
};

// Google Benchmark hands a reporter only numbers and a message. So a run that it counts as good
// carries the numbers of its record and instance in counters, and any other in its message.
inline constexpr const char* record_counter = "tare.record";
inline constexpr const char* instance_counter = "tare.instance";
inline constexpr const char* record_message = "tare.record ";
/// Each variant's time and rates go into counters too, for Google Benchmark to sum up.
inline constexpr const char* variant_counter = "tare.variant.";
inline std::string counter_of_variant(std::size_t place, const std::string& key) {
  return format("%s%zu.%s", variant_counter, place, key.c_str());
}
/// Starts the message of a skipped row that has no record; 1.7.1 would call that an error.
inline constexpr const char* skip_message = "tare.skipped ";

enum class ending { none, context_lost, interrupted, aborted };

struct sweep_plan {
  std::string name;
  /// As the code gave them.
  std::vector<axis_group> groups{};
  /// It takes a value for each axis.
  std::function<void(benchmark::State&, const axis_value*)> function{};
  std::vector<registration*> rows{};
};

/// What the rows and the reporters of a process share. It owns no CUDA resource.
struct program_state {
  flags given;
  /// False under a `main` that isn't tare's, whose reporters can't look records up.
  bool reporting = false;
  /// The device that every row starts on.
  std::optional<int> device;
  std::deque<row_call> records;
  /// For each benchmark with one set of arguments, the numbers of its records.
  std::deque<std::vector<std::size_t>> instances;
  gbench::ending ending = ending::none;
  /// The row that is running, or that ran last.
  std::string latest;
  std::function<void()> on_row_start;
  std::set<std::string> quiet_counters;
  std::deque<sweep_plan> sweeps;
  /// From a sweep that was refused before `main`.
  std::string early_error;
  /// By the name that was registered.
  std::map<std::string, coordinates> places;
  /// Google Benchmark owns them, and a program may clear its registry.
  std::multimap<std::string, std::weak_ptr<registration>> registrations;
  /// Under --tare_shard: a digest of the rows of all shards, and whether this one has none.
  std::string shard_set;
  bool shard_is_empty = false;
  /// The longest value, by family and axis.
  std::map<std::pair<std::string, std::string>, std::size_t> widths;
  /// Of all that rows have ranked so far.
  std::set<std::string> variant_names;
  /// Null in a program without CUPTI.
  result (*explain)(const body&, const options&, const operand_list&, unsigned file) = nullptr;
};

/// The call of a benchmark's function that is in progress.
struct open_row {
  row_call& entry;
  /// For `time_iteration`: the body of the present step, the measurement, and its steps so far.
  body code{};
  std::unique_ptr<stepwise> loop{};
  std::int64_t steps = 0;
};

}  // namespace tare::detail::gbench

namespace tare::detail::process_wide {

TARE_DETAIL_PROCESS_WIDE inline gbench::program_state& program() {
  static gbench::program_state only;
  return only;
}

/// Null outside a function that was registered through tare.
TARE_DETAIL_PROCESS_WIDE inline thread_local gbench::open_row* current_row = nullptr;

}  // namespace tare::detail::process_wide
