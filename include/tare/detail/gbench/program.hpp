#pragma once

// What `main` does.

#include <exception>
#include <tare/detail/gbench/interruption.hpp>
#include <tare/detail/gbench/outputs.hpp>
#include <tare/detail/gbench/shard.hpp>
#include <tare/detail/gbench/supervisor.hpp>
#include <tare/detail/gbench/sweep_flags.hpp>

namespace tare::detail::gbench {

/// Passes what Google Benchmark reports on to the outputs.
class reporter final : public benchmark::BenchmarkReporter {
 public:
  reporter(outputs& all, bool to_file) : all_(all), to_file_(to_file) {}

  bool ReportContext(const Context& host) override {
    if (!to_file_) all_.begin(host);
    return true;
  }
  void ReportRuns(const std::vector<Run>& batch) override { all_.report(batch, to_file_); }

 private:
  outputs& all_;
  bool to_file_;
};

/// Gives Google Benchmark its flags. It keeps a pointer to the program's name.
inline void initialize(char* program, const flags& given) {
  std::vector<std::string> arguments = given.rest;
  // It would empty the file even for a listing, and on a machine without a GPU. It needs a name
  // all the same, to call the second reporter.
  arguments.emplace_back(given.out.empty() ? "--benchmark_out=" : "--benchmark_out=/dev/null");
  std::vector<char*> pointers{program};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  benchmark::Initialize(&count, pointers.data());
  if (count > 1) {
    misuse("\"%s\" is no flag, or has a bad value. --help lists the flags.", pointers[1]);
  }
}

/// Runs `code`, and prints what it throws.
inline bool succeeds(function_ref<void()> code) {
  try {
    code();
    return true;
  } catch (const std::exception& thrown) {
    std::cerr << console_text(thrown.what()) << '\n';
  } catch (...) {
    std::cerr << "tare: something was thrown that is no std::exception.\n";
  }
  return false;
}

inline int run_rows(program_state& program, const std::string& command) {
  outputs all(program, command);
  reporter display(all, false);
  reporter file(all, true);
  std::optional<interruption> signals;
  if (!program.given.lists) signals.emplace();
  program.reporting = true;
  program.on_row_start = [&all] { all.start_row(); };
  const scope_guard leave([&program] {
    program.reporting = false;
    program.on_row_start = nullptr;
  });

  std::size_t selected = 0;
  const bool ran = succeeds([&] {
    on_each_device(program, [&] {
      if (!program.shard_is_empty) {
        selected =
            benchmark::RunSpecifiedBenchmarks(&display, program.given.out.empty() ? nullptr : &file,
                                              linear_filter(benchmark::GetBenchmarkFilter()));
      } else if (!program.given.lists) {
        all.begin({});
      }
    });
  });
  const int signal = interruption::signal();
  if (program.ending == ending::none && signal != 0) program.ending = ending::interrupted;
  if (program.ending == ending::none && !ran) program.ending = ending::aborted;
  const bool written = succeeds([&] { all.end(); });

  if (signal != 0) return exit_signal + signal;
  if (!written || program.ending != ending::none || all.summary().failed > 0) return exit_failure;
  // A variant that a flag names may be in another shard.
  const bool all_ran = !program.records.empty() && program.given.shard.value_or(shard{}).count == 1;
  if (!succeeds([&] { require_known_axes(program, all_ran); })) return exit_usage;
  return selected == 0 && !program.shard_is_empty ? exit_usage : 0;
}

/// What --tare_devices and --tare_shard make of the rows that the filter selects.
inline void divide_rows(program_state& program) {
  if (!program.given.devices && !program.given.shard) return;
  const auto selected = names_matching(benchmark::GetBenchmarkFilter(), program.given);
  require_no_device_axis(program, selected);
  select_shard(program, selected);
  // Google Benchmark is to say once that nothing matches, and that needs no GPU.
  program.given.lists = program.given.lists || selected.empty();
}

inline void count_rows(program_state& program) {
  if (!progress_line::is_wanted() || program.given.lists || program.shard_is_empty) return;
  program.total_rows = names_matching(benchmark::GetBenchmarkFilter(), program.given).size() *
                       (program.given.devices ? program.given.devices->size() : 1);
}

/// From here on, this process may be a worker. Returns why it isn't, or null.
inline const char* isolate_rows(program_state& program) {
  if (const char* reason = why_no_workers(program.given)) return reason;
  journal* shared = journal::make();
  if (shared == nullptr || !supervisor(*shared, program.given.timeout).start_workers())
    return "the system refused one";
  program.journal = shared;
  return nullptr;
}

TARE_DETAIL_ENTRY void quiet_counter(const std::string& name) {
  process_wide::program().quiet_counters.insert(name);
}

TARE_DETAIL_ENTRY int run_program(int argc, char** argv, std::string_view help) {
  static std::string name;
  name = argc > 0 ? argv[0] : "benchmark";
  std::string command = name;
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) (command += ' ') += arguments.emplace_back(argv[i]);

  program_state& program = process_wide::program();
  if (!succeeds([&] { program.given = read_flags(arguments); })) return exit_usage;
  if (program.given.help) {
    if (!help.empty()) std::cout << help << (help.back() == '\n' ? "\n" : "\n\n");
    std::cout << flag_help << "\nGoogle Benchmark's flags:\n" << std::flush;
    benchmark::PrintDefaultHelp();
    return 0;
  }
  if (!succeeds([&] { require_follow_ups(program); })) return exit_usage;
  if (!succeeds([&] { apply_sweep_flags(program); })) return exit_usage;
  if (!succeeds([&] { initialize(name.data(), program.given); })) return exit_usage;
  const scope_guard shut_down(benchmark::Shutdown);
  if (!succeeds([&] { divide_rows(program); })) return exit_usage;
  const char* why_alone = nullptr;
  if (!succeeds([&] { why_alone = isolate_rows(program); })) return exit_failure;
  if (!succeeds([&] { find_devices(program.given); })) return exit_failure;
  count_rows(program);
  // Only now is it known which cards a baseline can be on.
  if (program.given.devices && !succeeds([&] { require_known_axes(program, false); }))
    return exit_usage;
  const int status = run_rows(program, command);
  if (program.ending == ending::context_lost)
    std::cerr << "tare: no fresh process could take over, since " << why_alone << ".\n";
  return status;
}

}  // namespace tare::detail::gbench
