#include <functional>
#include <map>
#include <random>
#include <tare/detail/judge/verdict_rule.hpp>
#include <vector>

#include "support/testing.hpp"

using namespace testing;
using namespace tare::detail;

namespace {

using time_source = std::function<double()>;

/// Gives `rule` rounds of made-up samples, one from each source, until it stops them. Time is up
/// after `most` rounds. The results are those that a measurement would have.
std::vector<tare::result> sample_under(stopping_rule& rule, const conditions& machine,
                                       const std::vector<time_source>& sources, std::size_t most) {
  std::vector<evidence> bodies(sources.size());
  for (evidence& body : bodies) body.phases.emplace_back().gated = true;
  std::optional<tare::stop_reason> why;
  for (std::size_t round = 1; !why; ++round) {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      bodies[i].phases.front().samples.push_back({0, sources[i](), 0, 0, 1});
    }
    why = rule.after_round({round, false, round >= most}, {bodies.data(), bodies.size()},
                           [&] { return machine; });
  }
  std::vector<tare::result> results;
  results.reserve(bodies.size());
  for (const evidence& body : bodies) results.push_back(summarize(body, machine, *why));
  return results;
}

}  // namespace

TEST_CASE("order statistics of literal numbers") {
  const distribution d({9, 1, 5, 3, 7, 100, 2, 4});
  CHECK(d.median() == 4.5);
  CHECK(d.lower_median() == 4);
  CHECK(d.interquartile_range() == 4.75);
  CHECK(d.midmean() == 4.75);
  CHECK(d.smooth_median(0) == 4.5);
  CHECK(d.median_interval() == std::pair(1.0, 100.0));
  CHECK(distribution(std::vector<double>{}).median() == 0);
}

TEST_CASE("the ranks that enclose a median are those of the binomial distribution") {
  CHECK(enclosing_rank(5, 0.05) == 0);
  CHECK(enclosing_rank(fewest_for_interval, 0.05) == 1);
  CHECK(enclosing_rank(10, 0.05) == 2);
  CHECK(enclosing_rank(100, 0.05) == 40);
  CHECK(static_cast<double>(enclosing_rank(1'000'000, 0.05)) == near{499'020, 1});
}

TEST_CASE("the smoothed median stays inside its interval and within reach of the plain one") {
  std::mt19937 random(1);
  for (std::size_t n = 1; n < 200; ++n) {
    std::vector<double> samples(n);
    for (double& each : samples) each = std::lognormal_distribution(0.0, 2.0)(random);
    const distribution d(samples);
    const double estimate = d.smooth_median(0.1);
    REQUIRE(estimate == near{d.median(), 0.1 + 1e-12});
    REQUIRE(estimate >= d.median_interval().first - 1e-12);
    REQUIRE(estimate <= d.median_interval().second + 1e-12);
  }
}

TEST_CASE("a 95% interval covers the true time at least 93% of the time, early stopping included") {
  struct source {
    time_source next;
    double median;
    double tick;
  };
  std::mt19937_64 random(2024);
  const auto normal = [&](double sigma) { return std::normal_distribution(0.0, sigma)(random); };
  const auto clusters = [&](double low_share, double gap) {
    return [&, low_share, gap] {
      const double place = std::uniform_real_distribution(0.0, 1.0)(random);
      return 1e-3 + 1e-6 * place + (place < low_share ? 0 : gap);
    };
  };
  const auto quantized = [&](double time, double sigma, double tick) {
    return [&, time, sigma, tick] {
      const double phase = std::uniform_real_distribution(0.0, 1.0)(random);
      return std::floor((time + normal(sigma)) / tick + phase) * tick;
    };
  };
  const std::map<std::string, source> sources{
      {"normal, near the goal", {[&] { return 1e-3 + normal(8e-6); }, 1e-3, 0}},
      {"normal, far from it", {[&] { return 1e-3 + normal(30e-6); }, 1e-3, 0}},
      {"skewed", {[&] { return 1e-3 + 10e-6 * std::exp(normal(1)); }, 1.01e-3, 0}},
      {"skewed and short", {[&] { return 5e-6 + 1e-6 * std::exp(normal(1)); }, 6e-6, 0}},
      {"two clusters, 70 to 30", {clusters(0.7, 100e-6), 1.0005e-3, 0}},
      {"two clusters, 45 to 55", {clusters(0.45, 100e-6), 1.1005e-3, 0}},
      {"two close clusters", {clusters(0.52, 8e-6), 1.0005e-3, 0}},
      {"quantized finely", {quantized(2.85e-6, 20e-9, 32e-9), 2.85e-6, 32e-9}},
      {"quantized coarsely", {quantized(2.4e-6, 50e-9, 1024e-9), 2.4e-6, 1024e-9}}};

  for (const auto& entry : sources) {
    const source& from = entry.second;
    conditions machine;
    machine.overhead.tick = from.tick;
    constexpr int trials = 1000;
    int covered = 0;
    for (int trial = 0; trial < trials; ++trial) {
      precision_rule rule(machine.settings);
      const auto [low, high] = sample_under(rule, machine, {from.next}, 600).front().interval();
      covered += low.count() <= from.median && from.median <= high.count() ? 1 : 0;
    }
    INFO(entry.first);
    CHECK(covered >= trials * 93 / 100);
  }
}

TEST_CASE("looking again and again, at many candidates, doesn't inflate false verdicts") {
  // The hardest case: no effect is too small to count, so only chance decides.
  std::mt19937_64 random(5);
  const std::size_t candidates = GENERATE(std::size_t{1}, std::size_t{20});
  const time_source noisy = [&] { return 1e-3 * std::lognormal_distribution(0.0, 0.035)(random); };
  conditions machine;
  machine.settings.min_effect = 0;
  const std::size_t families = 600 / candidates;
  std::size_t misled = 0;
  for (std::size_t family = 0; family < families; ++family) {
    bool any = false;
    for (std::size_t candidate = 0; candidate < candidates; ++candidate) {
      verdict_rule rule(machine.settings, candidates);
      const auto sides = sample_under(rule, machine, {noisy, noisy}, 200);
      any = any || rule.judged(sides[0], sides[1]).verdict != tare::verdict::unsure;
    }
    misled += any ? 1 : 0;
  }
  CHECK(misled <= families / 20 + 2);
}

TEST_CASE("each rule stops at its own goal, or else when time is up") {
  std::mt19937_64 random(9);
  const auto around = [&](double time, double scatter) -> time_source {
    return [&, time, scatter] { return time * std::lognormal_distribution(0.0, scatter)(random); };
  };
  const conditions machine;

  precision_rule easy(machine.settings);
  const tare::result steady = sample_under(easy, machine, {around(1e-3, 1e-4)}, 100).front();
  CHECK(steady.stop_reason() == tare::stop_reason::precision);
  CHECK(steady.samples().size() == 10);

  precision_rule hard(machine.settings);
  const tare::result erratic = sample_under(hard, machine, {around(1e-3, 0.5)}, 100).front();
  CHECK(erratic.stop_reason() == tare::stop_reason::time);
  CHECK(erratic.samples().size() == 100);
  CHECK(pitfalls(erratic) == "imprecise");

  verdict_rule clear(machine.settings, 1);
  const auto sides =
      sample_under(clear, machine, {around(1e-3, 0.035), around(0.9e-3, 0.035)}, 200);
  CHECK(clear.judged(sides[0], sides[1]).verdict == tare::verdict::faster);
  CHECK(sides.front().samples().size() < 100);
}

TEST_CASE("samples that fall in two clusters at random don't pass for regular") {
  // Graphs of a kernel and a copy on an H100, in µs a call.
  const std::vector<double> times =
      GENERATE(std::vector{21.7, 16.4, 24.6, 24.6, 24.6, 17.4, 24.6, 24.4, 24.6, 16.6, 24.4,
                           17.8, 24.4, 16.4, 24.4, 24.4, 24.4, 16.8, 24.4, 24.6, 24.4, 24.4,
                           24.4, 17.4, 24.6, 17.2, 24.6, 24.6, 24.4, 16.4, 16.4, 16.4},
               std::vector{23.2, 24.5, 24.4, 24.5, 24.5, 24.5, 24.5, 21.6, 24.6, 17.0, 24.4, 24.5,
                           16.9, 24.5, 18.2, 20.0, 24.5, 16.6, 24.5, 24.5, 24.6, 24.5, 19.1, 24.5},
               std::vector{21.1, 24.4, 16.4, 20.2, 24.5, 24.4, 16.4, 24.4, 24.4, 23.1, 23.4,
                           24.5, 24.5, 23.8, 16.4, 24.4, 24.4, 24.4, 16.4, 24.4, 24.4, 24.4});
  constexpr double calls = 50;
  const auto is_uneven = [&](const std::vector<double>& all) {
    tare::detail::phase_evidence phase;
    phase.gated = true;
    for (const double each : all) {
      phase.samples.push_back(
          {static_cast<std::int64_t>(phase.samples.size()), 1e-6 * each * calls});
      phase.samples.back().bus_copies = calls;
    }
    return tare::detail::unevenness(phase).found;
  };
  CHECK_FALSE(is_uneven(times));

  std::vector<double> shuffled = times;
  std::mt19937 random(1);
  int alarms = 0;
  for (int i = 0; i < 5000; ++i) {
    std::shuffle(shuffled.begin(), shuffled.end(), random);
    alarms += is_uneven(shuffled) ? 1 : 0;
  }
  CHECK(alarms < 10);

  std::vector<double> regular(32, 24.4);
  for (std::size_t i = 0; i < regular.size(); i += 4) regular[i] = 16.4;
  CHECK(is_uneven(regular));
}

TEST_CASE("stalls of the memory make no write-back, and hide no clear one") {
  std::mt19937 random(1);
  std::normal_distribution<double> usual(32.4e-6, 0.2e-6);  // as on an H200
  std::bernoulli_distribution stalls(0.3);
  const auto flush = [&] { return usual(random) + (stalls(random) ? 1.4e-6 : 0); };
  const auto misses_in = [&](int runs, double truth) {
    int misses = 0;
    for (int i = 0; i < runs; ++i) {
      std::vector<flush_times> seen;
      while (seen.size() < 2 || write_back_readings(seen).are_too_few())
        seen.push_back({truth + flush(), flush(), 1});
      misses += std::abs(write_back_readings(seen).figure() - truth) > truth / 2 ? 1 : 0;
    }
    return misses;
  };
  CHECK(misses_in(20'000, 0) <= 1);
  CHECK(misses_in(1000, 5e-6) == 0);
}
