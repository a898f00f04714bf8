#pragma once

#include <tare/detail/base/misuse.hpp>
#include <tare/options.hpp>

namespace tare::detail {

/// Calls that run ungated, and are no samples, before the first that is.
inline constexpr int warm_ups = 2;

inline bool repeats_calls(mode how) noexcept { return how == mode::batch || how == mode::graph; }

inline void require(bool holds, const char* owner, const char* field, const char* rule,
                    double value) {
  if (!holds) misuse("%s.%s must be %s, not %g.", owner, field, rule, value);
}

inline void validate(const work& amount, const char* owner) {
  const auto bytes = static_cast<std::int64_t>(amount.bytes);
  const auto items = static_cast<std::int64_t>(amount.items);
  require(bytes >= 0, owner, "bytes", "0 or more", static_cast<double>(bytes));
  require(std::isfinite(amount.flops) && amount.flops >= 0, owner, "flops", "finite and 0 or more",
          amount.flops);
  require(items >= 0, owner, "items", "0 or more", static_cast<double>(items));
}

/// Everything that can be checked without a GPU.
inline void validate(const options& given) {
  const auto field = [](bool holds, const char* name, const char* rule, auto value) {
    require(holds, "options", name, rule, static_cast<double>(value));
  };
  field(given.mode >= mode::cold && given.mode <= mode::graph, "mode", "a tare::mode",
        static_cast<int>(given.mode));
  field(given.load == load::burst || given.load == load::sustained, "load", "a tare::load",
        static_cast<int>(given.load));
  field(given.basis >= basis::both && given.basis <= basis::loop, "basis", "a tare::basis",
        static_cast<int>(given.basis));
  field(given.precision >= 0 && given.precision < 1, "precision", "0 or more, and below 1",
        given.precision);
  field(given.max_time.count() > 0, "max_time", "above 0 seconds", given.max_time.count());
  field(given.min_effect >= 0 && given.min_effect < 1, "min_effect", "0 or more, and below 1",
        given.min_effect);
  validate(work{given.bytes, given.flops, given.items}, "options");
  field(given.samples.value_or(1) > 0, "samples", "1 or more", given.samples.value_or(1));
  field(given.samples.value_or(1) <= 100'000'000, "samples", "at most 100 million",
        given.samples.value_or(1));
  field(given.device.value_or(0) >= 0, "device", "0 or more", given.device.value_or(0));
  field(given.batch_size.value_or(1) > 0, "batch_size", "1 or more", given.batch_size.value_or(1));
  field(given.batch_size.value_or(1) <= 1'000'000, "batch_size", "at most a million",
        given.batch_size.value_or(1));
  if (given.accept.has(pitfall::no_work) || given.accept.has(pitfall::wrong_result)) {
    misuse("options.accept can't hold no_work or wrong_result, which leave no time to report.");
  }

  if (given.precision == 0 && std::isinf(given.max_time.count()) && !given.samples) {
    misuse(
        "options.precision is 0 and options.max_time is infinite, so sampling would never stop.");
  }
  if (given.batch_size && !repeats_calls(given.mode)) {
    misuse("options.batch_size needs mode::batch or mode::graph.");
  }
  if (given.lockstep && !given.samples) {
    misuse("options.lockstep needs options.samples, the same on every rank.");
  }
  if (given.lockstep && given.load == load::sustained) {
    misuse("options.lockstep rules out load::sustained, whose length depends on the card's clock.");
  }
}

}  // namespace tare::detail
