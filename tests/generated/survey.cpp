#include "generated/survey.hpp"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <stdexcept>

namespace generated {
namespace {

constexpr std::array outcome_names{
    "right",       "flagged aptly",   "refused",           "disturbed",
    "false alarm", "wrongly refused", "quiet wrong number"};

const char* name_of(outcome found) { return outcome_names.at(static_cast<std::size_t>(found)); }

std::uint64_t number_at(const std::vector<std::string>& arguments, std::size_t place,
                        std::uint64_t usual) {
  if (place >= arguments.size()) return usual;
  const std::string& text = arguments[place];
  if (arguments.size() > 2 || text.empty() || text.size() > 18 ||
      text.find_first_not_of("0123456789") != std::string::npos) {
    throw std::invalid_argument("The arguments are [COUNT [SEED]], both whole numbers.");
  }
  return std::stoull(text);
}

void print_truth(const truth& known, const report& said) {
  for (const true_time& each : known.times) {
    std::printf("  truth%s%s: %.2f to %.2f µs", each.phase.empty() ? "" : " of ",
                each.phase.c_str(), each.time.low, each.time.high);
    if (const auto host = said.host.find(each.phase); host != said.host.end())
      std::printf("; the host took %.1f", host->second);
    for (const fault& real : known.faults) {
      if (real.phase == each.phase) std::printf("; %s would be apt", real.pitfall.c_str());
    }
    std::puts("");
  }
}

void print_case(std::uint64_t seed, const body& described, const report& said,
                const judgement& judged, const costs& machine) {
  std::printf("seed %" PRIu64 ": %s", seed, name_of(judged.outcome));
  for (const std::string& reason : judged.reasons) std::printf("; %s", reason.c_str());
  std::printf("\n  %s\n", describe(described).c_str());
  print_truth(truth_of(described, said.calls_per_sample, machine), said);
  std::printf("  tare: %s\n", said.text.c_str());
}

/// Tells an accident from a rule.
void print_repeats(const body& described, const costs& machine) {
  for (int i = 0; i < 2; ++i) {
    const report said = measure(described);
    std::printf("  again: %s", name_of(judge(described, said, machine).outcome));
    for (const auto& [phase, time] : said.times)
      std::printf("; %s%s%.2f µs", phase.c_str(), phase.empty() ? "" : " ", time.median);
    for (const reported_finding& seen : said.findings) std::printf("; %s", seen.pitfall.c_str());
    std::puts("");
  }
}

void print_totals(std::uint64_t count, std::uint64_t first, totals outcomes,
                  const std::map<std::string, int>& findings) {
  std::printf("%" PRIu64 " bodies from seed %" PRIu64 ":\n", count, first);
  for (std::size_t i = 0; i < outcome_names.size(); ++i)
    std::printf("%6d %s\n", outcomes[static_cast<outcome>(i)], outcome_names[i]);
  for (const bool machine : {false, true}) {
    std::printf("Findings about the %s:", machine ? "machine" : "body");
    for (const auto& [pitfall, times] : findings) {
      if (is_about_machine(pitfall) == machine) std::printf(" %s %d", pitfall.c_str(), times);
    }
    std::puts("");
  }
}

}  // namespace

totals survey(const std::vector<std::string>& arguments, std::uint64_t usual_count,
              const costs& machine) {
  const std::uint64_t count = number_at(arguments, 0, usual_count);
  const std::uint64_t first = number_at(arguments, 1, 1);
  totals outcomes;
  std::map<std::string, int> findings;
  int repeats_left = 30;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const body described = generate(seed);
    report said;
    try {
      said = measure(described);
    } catch (...) {
      std::printf("seed %" PRIu64 " ended the run: %s\n", seed, describe(described).c_str());
      throw;
    }
    const judgement judged = judge(described, said, machine);
    ++outcomes[judged.outcome];
    for (const reported_finding& seen : said.findings) ++findings[seen.pitfall];
    if (judged.outcome < outcome::disturbed && count > 1) continue;
    print_case(seed, described, said, judged, machine);
    if (judged.outcome > outcome::disturbed && repeats_left-- > 0)
      print_repeats(described, machine);
    std::puts("");
    std::fflush(stdout);
  }
  print_totals(count, first, outcomes, findings);
  return outcomes;
}

}  // namespace generated
