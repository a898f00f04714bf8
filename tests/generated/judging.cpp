// The judge must be able to fail: these feed it results that are known to be wrong.

#include "generated/judge.hpp"
#include "support/catch.hpp"

namespace {

using namespace generated;

constexpr std::uint64_t many = 2000;

step spin(stream_id stream, std::int64_t length) { return {action::kernel, stream, length}; }
step waits(stream_id stream, stream_id from) { return {action::wait, stream, 0, from}; }
body of(std::vector<step> steps, mode how = mode::cold) { return {how, {{"", std::move(steps)}}}; }

report reading(double median, std::initializer_list<const char*> pitfalls = {}) {
  report said;
  said.times[""] = {median, {median - 0.2, median + 0.2}};
  for (const char* each : pitfalls) said.findings.push_back({each});
  return said;
}

/// Both machines must agree.
bool is(outcome wanted, const body& described, const report& said) {
  return judge(described, said, on_the_double).outcome == wanted &&
         judge(described, said, on_a_card).outcome == wanted;
}

constexpr outcome wrong = outcome::quiet_wrong_number;

/// The share of generated bodies for which a time of `factor` times the middle of the bounds fails.
double share_caught(double factor, const costs& machine) {
  double caught = 0;
  for (std::uint64_t seed = 1; seed <= many; ++seed) {
    const body described = generate(seed);
    report said;
    said.calls_per_sample = described.mode >= mode::batch ? 16 : 1;
    for (const true_time& each : truth_of(described, said.calls_per_sample, machine).times) {
      const double middle = (each.time.low + each.time.high) / 2;
      const declared_work first = each.sizes.empty() ? declared_work{} : each.sizes.front();
      said.times[each.phase] = {factor * middle, {}, first.bytes / first.time.high};
    }
    if (judge(described, said, machine).outcome != outcome::right) ++caught;
  }
  return caught / many;
}

}  // namespace

TEST_CASE("a kernel's time is wrong with the timer's overhead in it, or taken off twice") {
  const body one = of({spin(given, 20)});
  CHECK(is(outcome::right, one, reading(20.85)));
  CHECK(is(wrong, one, reading(23.1)));
  CHECK(is(wrong, one, reading(18.6)));
}

TEST_CASE("a side stream's work counts once if it is joined, forked or not") {
  const body forked = of({waits(side, given), spin(side, 50), spin(given, 30), waits(given, side)});
  CHECK(is(outcome::right, forked, reading(52)));
  CHECK(is(wrong, forked, reading(31)));
  CHECK(is(wrong, forked, reading(82)));
  CHECK(is(outcome::false_alarm, forked, reading(52, {"stray_work"})));
  CHECK(is(wrong, of({spin(side, 15), waits(given, side)}), reading(1.2)));
}

TEST_CASE("only a finding that explains the error excuses it") {
  const body strays = of({spin(given, 5), {action::sync}, spin(side, 100)});
  CHECK(is(outcome::flagged, strays, reading(130, {"synchronizes"})));
  CHECK(is(wrong, strays, reading(80, {"synchronizes", "stray_work"})));
  CHECK(is(outcome::flagged, strays, reading(80, {"synchronizes", unwatched})));
  CHECK(is(wrong, strays, reading(12, {"synchronizes"})));
  CHECK(is(wrong, strays, reading(12, {"synchronizes", "stray_work"})));
  CHECK(is(wrong, strays, reading(12, {"uneven"})));
  CHECK(is(wrong, strays, reading(12, {"imprecise", "drift", "throttled"})));
  CHECK(is(outcome::disturbed, strays, reading(200, {"contended"})));
}

TEST_CASE("the host's delay counts only in a body that synchronizes") {
  const step delay{action::delay, given, 25};
  CHECK(is(outcome::right, of({delay, spin(given, 20)}), reading(20.85)));
  CHECK(is(wrong, of({delay, spin(given, 20)}), reading(45.85)));
  CHECK(is(wrong, of({delay, spin(given, 20), {action::sync}}), reading(30, {"synchronizes"})));
}

TEST_CASE("host_bound is apt only if the host is slower") {
  report said = reading(20.85, {"host_bound"});
  said.host[""] = 5;
  CHECK(is(outcome::false_alarm, of({spin(given, 20)}), said));
  said.host[""] = 100;
  CHECK(is(outcome::flagged, of({spin(given, 20)}), said));
}

TEST_CASE("calls that differ need their mean, or a finding") {
  body periodic = of({spin(given, 50), spin(given, 450)});
  periodic.calls[0].steps[1].period = 8;
  CHECK(is(outcome::right, periodic, reading(107)));
  CHECK(is(outcome::flagged, periodic, reading(50.8, {"uneven"})));
  CHECK(is(wrong, periodic, reading(50.8)));
  CHECK(is(wrong, periodic, reading(50.8, {"less_work"})));

  body decaying = of({spin(given, 55)});
  decaying.calls[0].steps[0].first_amount = 617;
  CHECK(is(outcome::flagged, decaying, reading(55.8, {"less_work"})));
  CHECK(is(wrong, decaying, reading(55.8)));
}

TEST_CASE("each phase is judged by itself, with its own findings and rate") {
  const body phased{
      mode::hot, {{"x", {spin(given, 20)}, 0, 1000, 3}, {"y", {spin(given, 30), {action::sync}}}}};
  report said = reading(80);
  said.times["x"] = {40.85, {}, 2000 / 40.85};
  said.times["y"] = {39};
  said.findings = {{"synchronizes", "y"}};
  CHECK(is(outcome::flagged, phased, said));
  SECTION("the rate of another call's bytes") { said.times["x"].rate = 3000 / 40.85; }
  SECTION("the finding in another phase") { said.findings[0].phase = "x"; }
  SECTION("a missing phase") { said.times.erase("x"); }
  CHECK(is(wrong, phased, said));
}

TEST_CASE("only a graph that can't be built may be refused") {
  report said;
  said.refused = true;
  const std::vector<step> unforked{spin(side, 5), waits(given, side)};
  CHECK(is(outcome::refused, of(unforked, mode::graph), said));
  CHECK(is(outcome::wrongly_refused, of(unforked, mode::batch), said));
  CHECK(is(outcome::wrongly_refused,
           of({waits(side, given), spin(side, 5), waits(given, side)}, mode::graph), said));
}

TEST_CASE("the bounds of most generated bodies are tight") {
  CHECK(share_caught(1, on_the_double) == 0);
  CHECK(share_caught(0.9, on_the_double) > 0.55);
  CHECK(share_caught(1.25, on_the_double) > 0.85);
  CHECK(share_caught(0.5, on_the_double) > 0.95);
  CHECK(share_caught(1, on_a_card) == 0);
  CHECK(share_caught(1.25, on_a_card) > 0.6);
  CHECK(share_caught(0.5, on_a_card) > 0.8);
  CHECK(share_caught(2, on_a_card) > 0.95);
}

TEST_CASE("a seed's body never changes") {
  CHECK(describe(generate(51)) == R"(hot, 12 samples: "x" {copy(legacy, 1048576 B); spin(s, 13)})");
  std::uint64_t hash = 0;
  for (std::uint64_t seed = 1; seed <= many; ++seed) {
    for (const char each : describe(generate(seed)))
      hash = hash * 31 + static_cast<unsigned char>(each);
  }
  CHECK(hash == 0xa7e6571490850500U);
}
