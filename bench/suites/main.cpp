#include <exception>
#include <iostream>
#include <string>
#include <tare/gbench.hpp>
#include <vector>

#include "checked.hpp"

namespace {

/// That of the row that is running. Google Benchmark can replace a label, but not add to one.
std::string& label() {
  static std::string text;
  return text;
}

void add(const suites::row& row) {
  tare::gbench::add(row.name, [=](benchmark::State& state) {
    state.SetLabel(label() = row.label);
    row.run(state);
  });
}

}  // namespace

void suites::remark(benchmark::State& state, const std::string& text) {
  state.SetLabel(label() += (label().empty() ? "" : "; ") + text);
}

int main(int argc, char** argv) try {
  std::vector<char*> arguments(argv, argv + argc);
  std::string given;  // the context's command lacks the flags that are taken out
  for (int i = 1; i < argc; ++i) (given += i > 1 ? " " : "") += argv[i];
  benchmark::AddCustomContext("suites_arguments", given);
  for (const char* counter : {"calls", "error_share", "relative_error", "ceiling_share",
                              "padding_gains", "sustained_flops_per_second"})
    tare::gbench::quiet_counter(counter);

  const suites::request asked = suites::take_request(arguments);
  for (const std::string& reading : asked.readings) std::cerr << reading << '\n';
  for (const suites::row& row : suites::rows_for(asked, std::cerr)) add(row);
  std::uint64_t calls = 0;
  for (const suites::logged_call& each : asked.log.calls())
    calls += std::max<std::uint64_t>(each.count, 1);
  if (calls > 0) benchmark::AddCustomContext("suites_logged_calls", std::to_string(calls));

  const auto count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  return tare::gbench::run(count, arguments.data(), suites::flag_help);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
