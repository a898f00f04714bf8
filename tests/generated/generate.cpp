// The standard's distributions differ between libraries, and so does the order in which a call's
// arguments are evaluated. So this has only integers, and at most one draw in each expression that
// isn't a list in braces.

#include <initializer_list>
#include <random>

#include "generated/body.hpp"

namespace generated {
namespace {

class generator {
 public:
  explicit generator(std::uint64_t seed) : random_(seed) {}

  body make() {
    made_.mode = one_of({mode::cold, mode::cold, mode::hot, mode::hot, mode::batch, mode::graph});
    if (!repeats_calls() && percent(40)) {
      add_phases();
    } else {
      add_call("", between(1, 3));
    }
    if (percent(35)) {
      make_calls_differ();
    } else if (percent(60)) {
      made_.samples = between(10, 20);
    }
    return made_;
  }

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool percent(std::int64_t chance) { return between(0, 99) < chance; }

  template <class T>
  T one_of(std::initializer_list<T> all) {
    return all.begin()[random_() % all.size()];
  }

  [[nodiscard]] bool repeats_calls() const {
    return made_.mode == mode::batch || made_.mode == mode::graph;
  }

  void add(const step& next) { made_.calls.back().steps.push_back(next); }
  void add_wait(stream_id waiting, stream_id from) { add({action::wait, waiting, 0, from}); }

  void add_work(stream_id stream) {
    if (percent(70)) return add({action::kernel, stream, between(1, one_of({5, 30, 30, 120}))});
    add({one_of({action::upload, action::download, action::device_copy, action::memset,
                 action::memset}),
         stream, one_of<std::int64_t>({4, 4, 4096, 4096, 1 << 16, 1 << 18, largest_transfer})});
  }

  /// Work on a side stream, and perhaps on the given one meanwhile.
  void add_branch(bool forks, bool joins) {
    stream_id stream = one_of({side, other_side});
    if (forks) add_wait(stream, given);
    add_work(stream);
    if (percent(60)) add_work(given);
    if (percent(20)) {
      const stream_id next = stream == side ? other_side : side;
      add_wait(next, stream);
      stream = next;
    } else if (percent(70)) {
      return end_branch(stream, joins);
    }
    add_work(stream);
    end_branch(stream, joins);
  }

  void end_branch(stream_id stream, bool joins) {
    if (joins) return add_wait(given, stream);
    if (percent(15)) add({action::sync, stream});
  }

  void add_piece() {
    // Most of what a graph can't hold is refused alike, so fewer bodies are spent on that.
    const std::int64_t kind = between(0, made_.mode == mode::graph && percent(70) ? 69 : 99);
    if (kind < 42) return add_work(given);
    if (kind < 60) return add_branch(true, true);
    if (kind < 70) {
      add({action::delay, given, between(5, one_of({30, 200}))});
      return add_work(given);
    }
    if (kind < 77) return add_branch(false, true);
    if (kind < 89) return add_branch(percent(50), false);
    if (kind < 93) return add_work(legacy);
    add_work(given);
    add({action::sync});
  }

  void add_call(const char* phase, std::int64_t pieces) {
    made_.calls.push_back({phase});
    for (; pieces > 0; --pieces) add_piece();
  }

  void add_phases() {
    for (std::int64_t left = between(1, 4); left > 0; --left) {
      const char* phase = one_of({"x", "x", "y", "z"});
      add_call(phase, one_of({1, 1, 2}));
      if (percent(20)) made_.calls.back().untimed_kernel = between(10, 100);
    }
  }

  /// Enough to choose lengths by, and no part of the truth.
  [[nodiscard]] std::int64_t rough_length() const {
    std::int64_t sum = 0;
    for (const timed_call& call : made_.calls) {
      for (const step& each : call.steps) {
        if (each.is_work()) sum += 3 + (each.is_transfer() ? each.amount / 40'000 : each.amount);
      }
    }
    return sum;
  }

  void insert(timed_call& call, const step& extra) {
    const std::int64_t place = between(0, static_cast<std::int64_t>(call.steps.size()));
    call.steps.insert(call.steps.begin() + place, extra);
  }

  void make_calls_differ() {
    timed_call& call = made_.calls[random_() % made_.calls.size()];
    const std::int64_t kind = between(0, 99);
    if (made_.has_phases() && kind >= 65) return declare_work(call);
    if (kind < 18) {
      step decaying{action::kernel, given, between(1, 10)};
      decaying.first_amount = 200 + rough_length() * between(4, 10);
      return insert(call, decaying);
    }
    if (kind < 30) {
      step set_up{action::delay};
      set_up.first_amount = between(200, 3000);
      return insert(call, set_up);
    }
    if (kind >= 88 && !repeats_calls())
      return call.steps.push_back({action::late_kernel, side, rough_length() + between(50, 150)});
    add_slow_calls(call);
  }

  void add_slow_calls(timed_call& call) {
    step extra{action::kernel, made_.mode != mode::graph && percent(25) ? side : given};
    extra.period = repeats_calls() ? one_of({2, 3, 8, 16, 50}) : one_of({2, 3, 4, 5, 8, 10});
    extra.offset = between(0, extra.period - 1);
    extra.amount = 1 + rough_length() * extra.period * one_of({2, 15, 30, 60, 120}) / 100;
    // A graph replays the calls that were captured, so it must hold whole periods.
    if (made_.mode == mode::graph) made_.batch_size = extra.period * (1 + 15 / extra.period);
    insert(call, extra);
  }

  void declare_work(timed_call& call) {
    insert(call, {action::kernel, given, between(10, 60)});
    call.declared_bytes = between(1000, 50'000);
    call.sizes = one_of({1, 2, 3, 5});
    made_.samples = between(10, 30);  // the median of several sizes never settles
  }

  std::mt19937_64 random_;
  body made_;
};

}  // namespace

body generate(std::uint64_t seed) { return generator(seed).make(); }

}  // namespace generated
