#pragma once

// From a call's log to the way to time it. All of this is pure.

#include <tare/detail/judge/reading.hpp>
#include <tare/detail/sample/ordering.hpp>

namespace tare::detail {

/// How a stream's first operation gets going, which decides what two events add to it.
enum class opening {
  /// As a kernel does. So do copies within the device, and all but the smallest memsets.
  launch,
  /// With no launch, as a tiny memset or a host function does.
  at_once,
  /// On a copy engine. Handing the stream over to that takes up to 8 µs, unless a tiny copy in the
  /// same direction, the lead, comes just before the start event.
  upload,
  download,
};

/// Work that can be timed by itself: from a start event on one stream to a stop event on another,
/// which usually is the same.
struct branch {
  void* start = nullptr;
  void* stop = nullptr;
  detail::opening opening = opening::launch;
  /// The given stream waits for it, so that one's stop event comes after it too.
  bool is_joined = false;

  [[nodiscard]] bool is_copy() const noexcept { return opening >= opening::upload; }
};

struct outline {
  call_facts facts;
  /// The call takes as long as the longest of them.
  std::vector<branch> branches;
  /// The operations that run. These point into the log.
  std::vector<const logged_call*> work;
};

/// What has to be in place before the body is called.
struct recipe {
  /// Every call waits for the GPU, so the gate is of no use.
  bool waits = false;
  /// As in `call_facts`.
  bool changes_engine = false;
  /// The streams that get a start event, each with its opening. The given one has one in any case.
  std::vector<branch> starts{};
  /// Of one timed call, which may be a batch.
  std::size_t most_operations = 0;
};

/// The copy engine that runs it, or else `launch`.
inline opening engine_of(const logged_call& call) noexcept {
  // The driver writes an upload of this much among its commands, and carries it out by a launch.
  constexpr std::uint64_t largest_launched_upload = 1024;
  if (call.direction == direction::download) return opening::download;
  const bool by_engine =
      call.direction == direction::upload && !call.pageable && call.bytes > largest_launched_upload;
  return by_engine ? opening::upload : opening::launch;
}

inline opening opening_of(const ordering& order, std::size_t lane) {
  constexpr std::uint64_t largest_direct_memset = 4096;
  const logged_call& call = *order.lanes()[lane].first;
  const effect what = call.function->effect;
  if (what == effect::other_work || (what == effect::memset && call.bytes <= largest_direct_memset))
    return opening::at_once;
  // Beside another stream's work, a lead would delay that, or wait for it off the clock.
  const auto is_beside = [&](const logged_call* each) { return each->stream != call.stream; };
  return std::any_of(order.work().begin(), order.work().end(), is_beside) ? opening::launch
                                                                          : engine_of(call);
}

inline call_facts facts_of(const call_log& log, const ordering& order) {
  call_facts facts;
  facts.operations = order.work().size();
  facts.starts_early = facts.operations > 0 && order.work().front()->starts_early;
  for (const logged_call* each : order.work()) {
    const std::uint64_t name = std::hash<const void*>()(
        each->kernel != nullptr ? static_cast<const void*>(each->kernel) : each->function);
    facts.signature += digest(digest(digest(0, name), each->shape), each->bytes);
    facts.values = digest(facts.values, each->values);
    facts.needs_all_streams = facts.needs_all_streams || each->function->layout == nullptr;
    facts.changes_engine =
        facts.changes_engine || engine_of(*each) != engine_of(*order.work().front());
    facts.bus_copies += each->crosses_bus() ? 1 : 0;
    facts.bus_bytes += each->crosses_bus() ? static_cast<double>(each->bytes) : 0;
  }
  for (const logged_call& each : log) {
    if (each.waits && facts.waits_in.empty()) facts.waits_in = mention(each);
    if (each.waits && each.function->effect < effect::allocate) facts.waiting += each.length;
    facts.ends_in_event =
        each.leads_to_notification || (facts.ends_in_event && !each.function->is_work());
    facts.has_events = facts.has_events || each.function->effect == effect::record ||
                       each.function->effect == effect::stream_waits;
  }
  for (std::size_t i = 1; i < order.lanes().size() && facts.stray.empty(); ++i) {
    const logged_call* last = order.lanes()[i].last;
    if (!order.is_joined(i))
      facts.stray = mention(*last) + (last->by_other_thread ? ", from another thread," : "");
  }
  return facts;
}

inline outline outline_of(const call_log& log, const ordering& order) {
  const std::vector<ordering::lane>& lanes = order.lanes();
  outline made{facts_of(log, order), {}, order.work()};
  for (std::size_t end = 0; end < lanes.size(); ++end) {
    if (!order.is_an_end(end)) continue;
    std::size_t first = 0;
    while (ordering::count_at(lanes[end].at_last, first) == 0 || !lanes[first].is_root) ++first;
    if (!lanes[end].reachable && !order.is_joined(end)) made.facts.needs_all_streams = true;
    made.branches.push_back({lanes[lanes[first].reachable ? first : 0].stream,
                             lanes[lanes[end].reachable ? end : 0].stream, opening_of(order, first),
                             ordering::count_at(lanes.front().now, end) == lanes[end].count});
  }
  // A start event on a copy engine could wait there for another branch's copy.
  if (made.branches.size() > 1 && made.facts.bus_copies > 0) {
    for (branch& each : made.branches) each.start = lanes.front().stream;
  }
  return made;
}

inline const branch* starting_on(const std::vector<branch>& all, const void* stream) noexcept {
  for (const branch& each : all) {
    if (each.start == stream) return &each;
  }
  return nullptr;
}

/// The starts of a recipe for calls like the one that was `seen`.
inline std::vector<branch> starts_of(const outline& seen) {
  std::vector<branch> starts;
  for (const branch& each : seen.branches) {
    if (starting_on(starts, each.start) == nullptr) starts.push_back(each);
  }
  return starts;
}

/// Makes the starts of `known` suit one more call, and returns whether its leads did already. A
/// stream keeps its lead only while all calls open alike there.
inline bool adapt(recipe& known, const outline& seen) {
  // A body may take turns among a few streams, or make a new one for each call.
  constexpr std::size_t most_remembered = 16;
  bool suited = true;
  std::vector<branch> starts = starts_of(seen);
  for (branch& each : starts) {
    const branch* earlier = starting_on(known.starts, each.start);
    if (earlier == nullptr || earlier->opening != each.opening) each.opening = opening::launch;
  }
  for (const branch& earlier : known.starts) {
    const branch* now = starting_on(starts, earlier.start);
    if (earlier.is_copy() && (now == nullptr || !now->is_copy())) suited = false;
    if (now == nullptr && starts.size() < most_remembered) starts.push_back({earlier.start});
  }
  known.starts = std::move(starts);
  known.changes_engine = known.changes_engine || seen.facts.changes_engine;
  known.most_operations = std::max(known.most_operations, seen.facts.operations);
  return suited;
}

/// The period with which the `signatures` repeat, if they show their cycle twice; otherwise 1.
inline std::size_t period_of(const std::vector<std::uint64_t>& signatures) {
  for (std::size_t period = 1; 2 * period <= signatures.size(); ++period) {
    if (std::equal(signatures.begin() + static_cast<std::ptrdiff_t>(period), signatures.end(),
                   signatures.begin()))
      return period;
  }
  return 1;
}

/// The same for calls in a row: by what they enqueue, and by the values that they pass too.
inline std::size_t cycle_of(const std::vector<call_facts>& calls) {
  std::vector<std::uint64_t> enqueued;
  std::vector<std::uint64_t> with_values;
  for (const call_facts& each : calls) {
    // A kernel's values are read only from its second launch on.
    if (enqueued.size() >= calls.size() / 4)
      with_values.push_back(digest(each.signature, each.values));
    enqueued.push_back(each.signature);
  }
  return std::max(period_of(enqueued), period_of(with_values));
}

}  // namespace tare::detail
