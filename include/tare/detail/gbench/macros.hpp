#pragma once

// What the TARE_BENCHMARK macros are made of.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and templates.

#define TARE_DETAIL_JOIN_TOKENS(left, right) left##right
#define TARE_DETAIL_JOIN(left, right) TARE_DETAIL_JOIN_TOKENS(left, right)

#define TARE_DETAIL_REGISTER(...)                                                            \
  [[maybe_unused]] static const auto* const TARE_DETAIL_JOIN(tare_benchmark_, __COUNTER__) = \
      ::tare::gbench::add(__VA_ARGS__)

#define TARE_DETAIL_FIXTURE(fixture, method, name, ...) \
  struct fixture##_##method##_tare : __VA_ARGS__ {      \
    static constexpr const char* tare_name = name;      \
    void BenchmarkCase(::benchmark::State&) override;   \
  }

// NOLINTEND(bugprone-macro-parentheses)
