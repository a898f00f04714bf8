#pragma once

// Which rows a filter selects, and a filter that selects given rows.

#include <iostream>
#include <tare/detail/gbench/program_state.hpp>
#include <tare/scope_guard.hpp>

namespace tare::detail::gbench {

/// Only Google Benchmark's flags can turn its listing on and off.
inline void set_listing(bool on) {
  std::string name = benchmark::BenchmarkReporter::Context::executable_name;
  std::string flag = on ? "--benchmark_list_tests=true" : "--benchmark_list_tests=false";
  std::array<char*, 3> arguments{name.data(), flag.data(), nullptr};
  int count = 2;
  // It complains that the entries of --benchmark_context are there already.
  const scope_guard restore([errors = std::cerr.rdbuf(nullptr),
                             kept = benchmark::BenchmarkReporter::Context::executable_name] {
    std::cerr.rdbuf(errors);
    benchmark::BenchmarkReporter::Context::executable_name = kept;
  });
  benchmark::Initialize(&count, arguments.data());
}

/// Takes Google Benchmark's listing. A name may hold a line break, but is written in one piece.
class listing final : public benchmark::BenchmarkReporter, private std::streambuf {
 public:
  listing() {
    SetOutputStream(&out_);
    SetErrorStream(&ignored_);
  }

  bool ReportContext(const Context& /*host*/) override { return false; }
  void ReportRuns(const std::vector<Run>& /*batch*/) override {}

  std::set<std::string> names;

 private:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    const std::string piece(text, static_cast<std::size_t>(size));
    if (piece != "\n") names.insert(piece);
    return size;
  }
  int overflow(int letter) override { return letter; }

  std::ostream out_{this};
  std::ostream ignored_{nullptr};
};

/// Under Google Benchmark's own ways to say "all", its time goes with the square of the rows.
inline std::string linear_filter(const std::string& filter) {
  return filter.empty() || filter == "." || filter == "all" ? "^" : filter;
}

/// In full, as the filter sees them; none if it is no regular expression. It needs no GPU.
inline std::set<std::string> names_matching(const std::string& filter, const flags& given) {
  listing found;
  set_listing(true);
  benchmark::RunSpecifiedBenchmarks(&found, linear_filter(filter));
  set_listing(given.lists);
  return found.names;
}

/// A name, and whether it is to match.
using name_choice = std::map<std::string, bool>::const_iterator;

/// For names that share their first `depth` letters, of which at least one is to match.
inline std::string pattern_after(std::size_t depth, name_choice first, name_choice last) {
  const auto is_wanted = [](const auto& each) { return each.second; };
  if (std::all_of(first, last, is_wanted)) return {};
  std::string pattern;
  int branches = 0;
  while (first != last) {
    const char letter = first->first[depth];
    const auto differs = [&](const auto& each) { return each.first[depth] != letter; };
    const auto from = std::exchange(first, std::find_if(first, last, differs));
    if (std::none_of(from, first, is_wanted)) continue;
    if (branches++ > 0) pattern += '|';
    if (letter == '\0') {
      pattern += '$';
    } else {
      if (std::strchr(".[\\()*+?{|^$", letter) != nullptr) pattern += '\\';
      (pattern += letter) += pattern_after(depth + 1, from, first);
    }
  }
  return branches > 1 ? '(' + pattern + ')' : pattern;
}

/// Matches the `wanted` names, of which there is at least one, and no other of `all`. It spells
/// only as much of each as tells it from the rest: `std::regex` takes about 100,000 letters.
inline std::string filter_for(const std::set<std::string>& wanted,
                              const std::set<std::string>& all) {
  std::map<std::string, bool> choices;
  for (const std::string& name : all) choices.emplace(name, wanted.count(name) != 0);
  return '^' + pattern_after(0, choices.begin(), choices.end());
}

/// What a full name says of its row.
struct listed_row {
  listed_row(const std::string& name, const program_state& program) {
    const std::string stem = name.substr(0, name.rfind("/iterations:"));
    for (std::size_t end = stem.size(); end != 0 && end != std::string::npos;
         end = stem.rfind('/', end - 1)) {
      const auto found = program.places.find(stem.substr(0, end));
      if (found == program.places.end()) continue;
      place = *(registered = found->second);
      if (end < stem.size()) place.add_parts(stem.substr(end + 1));
      return;
    }
    place = coordinates(stem);
  }

  coordinates place;
  /// Without the arguments. None for a row that was not registered through tare under this name.
  std::optional<coordinates> registered;
};

}  // namespace tare::detail::gbench
