// Every public name of <tare/cupti.hpp>. What needs no card comes first.

#include <tare/cupti.hpp>
#include <vector>

#include "expect.hpp"

namespace {

using tare::duration;
using tare::cupti::activity;
using tare::cupti::activity_kind;
using tare::cupti::trace;

static_assert(std::is_convertible_v<trace*, tare::result*> && copyable<trace> && movable<trace>);
static_assert(static_cast<int>(activity_kind::kernel) == 0);
static_assert(static_cast<int>(activity_kind::copy) == 1);
static_assert(static_cast<int>(activity_kind::memset) == 2);
static_assert(std::is_same_v<decltype(trace().activities()), std::vector<activity>>);

void values() {
  const trace made({}, {{"name", activity_kind::copy, "phase", 2, duration(3), duration(4)}});
  const activity& row = made.activities().at(0);
  EXPECT(row.name == "name" && row.kind == activity_kind::copy && row.phase == "phase");
  EXPECT(row.count == 2 && row.time == duration(3) && row.gap == duration(4));
  EXPECT(!made.valid() && trace().activities().empty() && prints(made));
  HAS_TYPE(tare::cupti::to_string(made), std::string);
}

void traces() {
  tare::device_buffer<char> data(16 << 20);
  const auto clear = [&](cudaStream_t s) {
    TARE_CHECK(cudaMemsetAsync(data.data(), 0, data.size(), s));
  };
  const trace plain = tare::cupti::measure(clear);
  EXPECT(plain.valid() && plain.method().timer == tare::timer::cupti && prints(plain));
  const activity& row = plain.activities().at(0);
  EXPECT(row.kind == activity_kind::memset && row.count == 1 && row.time > duration(0));
  const trace phased =
      tare::cupti::measure([&](tare::iteration& it) { it.time("clear", clear); }, {});
  EXPECT(phased.activities().at(0).phase == "clear");
}

}  // namespace

int main() { return run_all(values, traces); }
