#pragma once

// Plain data, from which results and findings are made. Times are in seconds, and clocks in hertz.

#include <tare/detail/base/result_data.hpp>
#include <tare/detail/judge/ceilings.hpp>
#include <tare/detail/judge/reading.hpp>

namespace tare::detail {

/// What one iteration spent in one phase, over all of its timed calls.
struct sample {
  std::int64_t iteration = 0;
  /// By the events, or by the host's clock or a trace where those are the timer.
  double timed = 0;
  double host = 0;
  double clock = 0;
  double timed_calls = 0;
  /// Those of them that have a kernel's overhead.
  double kernel_calls = 0;
  /// From their `call_facts`.
  double operations = 0;
  std::uint64_t signature = 0;
  double bus_copies = 0;
  double bus_bytes = 0;
  bool strays = false;
  bool gated = true;
  /// Where a trace is the timer: the GPU's time that the events show and the trace doesn't.
  double untraced = 0;
  /// The same for an ungated call, whose events also show the host's time.
  double untraced_or_host = 0;
  flush_times flushes{};
  work amount{};
};

/// A body that takes a stream has one phase, without a name.
struct phase_evidence {
  std::string name;
  tare::timer timer = tare::timer::events;
  /// Its samples were gated, or all but one.
  bool gated = false;
  /// Some work could be timed only by an event for all streams.
  bool all_streams = false;
  /// What one call enqueues, and what the first one did.
  std::vector<operation> operations;
  std::vector<operation> first_operations;
  /// These six are as in `call_facts`, over all samples. A text is the latest.
  std::string stray;
  std::string late;
  std::string waits_in;
  bool changes_engine = false;
  bool has_events = false;
  bool starts_early = false;
  /// The blocks that the `operations` launch, if all are kernels with next to no code; otherwise 0.
  std::uint64_t blocks_without_code = 0;
  /// Unwatched: for how long other streams were found to run on.
  double stray_time = 0;
  double first_call = 0;
  /// The part of that in which the host may have waited for the GPU.
  double first_wait = 0;
  /// The least SM cycles that the first two iterations can have taken, whatever the host did.
  std::array<double, 2> early_cycles{};
  work first_amount{};
  /// The latest iteration in which it ran.
  std::int64_t last_iteration = -1;
  /// What each call read that outlasted the gate's time-out, and so is in no sample.
  std::vector<double> timed_out;
  /// This member's call was the cause of a time-out, and not only another's.
  bool held_the_gate = false;
  std::vector<sample> samples;

  [[nodiscard]] std::vector<double> column(double sample::*field) const {
    std::vector<double> values(samples.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = samples[i].*field;
    return values;
  }

  [[nodiscard]] double median(double sample::*field) const {
    return distribution(column(field)).median();
  }

  /// Whether the body has said that some sample's work differs from `other` by more than `share`.
  [[nodiscard]] bool amounts_differ(const work& other, double share) const noexcept {
    const auto differ = [share](auto a, auto b) {
      return static_cast<double>(std::max(a, b)) >
             (1 + share) * static_cast<double>(std::min(a, b));
    };
    return std::any_of(samples.begin(), samples.end(), [&](const sample& each) {
      return differ(each.amount.bytes, other.bytes) || differ(each.amount.flops, other.flops) ||
             differ(each.amount.items, other.items);
    });
  }

  [[nodiscard]] bool has_strays() const noexcept { return !stray.empty() || stray_time > 0; }

  /// The least difference that its samples can show. A change of stream comes and goes by itself,
  /// and a wait for another engine ends on a grid, with the median between two of its steps.
  [[nodiscard]] double resolution(double tick) const noexcept {
    constexpr double with_all_streams = 1e-6;
    constexpr double engine_step = 1.024e-6;
    return std::max(
        {tick, all_streams ? with_all_streams : 0, changes_engine ? (engine_step + tick) / 2 : 0});
  }

  /// The median of the clocks that were read; 0 if none was.
  [[nodiscard]] double sm_clock() const {
    const std::vector<double> clocks = column(&sample::clock);
    return median_of(clocks, outside(clocks, 0, 0));
  }

  [[nodiscard]] std::vector<double> gross() const { return column(&sample::timed); }

  /// Those of the first `count` samples.
  [[nodiscard]] std::vector<flush_times> flushes(std::size_t count) const {
    std::vector<flush_times> seen;
    for (std::size_t i = 0; i < count; ++i) {
      if (samples[i].flushes.calls > 0) seen.push_back(samples[i].flushes);
    }
    return seen;
  }

  [[nodiscard]] std::optional<double> write_back() const {
    const std::vector<flush_times> seen = flushes(samples.size());
    return seen.empty() ? std::nullopt : std::optional(write_back_readings(seen).figure());
  }

  /// The places of the samples whose `field` is `value`.
  [[nodiscard]] std::vector<std::size_t> where(bool sample::*field, bool value) const {
    std::vector<std::size_t> which;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (samples[i].*field == value) which.push_back(i);
    }
    return which;
  }

  [[nodiscard]] bool logs_differ() const noexcept {
    return std::any_of(samples.begin(), samples.end(), [this](const sample& each) {
      return each.signature != samples.front().signature;
    });
  }

  /// What other traffic on the PCIe bus may add to a sample of the `usual` length. For some
  /// milliseconds at a time it leaves a copy a third of the link, but never less than the
  /// `least_rate`.
  [[nodiscard]] double bus_allowance(double usual) const noexcept {
    if (samples.empty()) return 0;
    constexpr double least_rate = 4e9;
    const sample& one = samples.back();
    return std::min(2 * usual, one.bus_bytes / least_rate + bus_noise * one.bus_copies);
  }
};

/// Memory that has been shown to grow with the body's calls.
struct leak_evidence {
  /// 0 for a leak of modules.
  std::int64_t bytes = 0;
  /// 0 if there is no leak.
  std::int64_t iterations = 0;
  std::uint64_t free = 0;
  /// The call that makes what is never released; null if no log shows it.
  const char* call = nullptr;
  bool pinned = false;
};

/// What was seen of a body's answers. Here and below, a text is empty if nothing is amiss, and
/// otherwise whole sentences, the first in lower case.
struct answer_evidence {
  std::string wrong;
  std::string less_accurate;
  /// It is less accurate than its reference, but not than the baseline.
  bool may_win = false;
  /// What it returns differs from what the baseline does.
  std::string different;
  /// Of the output that came nearest to its limit.
  std::optional<output_error> error;

  void add_error(const std::optional<output_error>& more) noexcept {
    const auto share = [](const output_error& of) {
      return of.worst > 0 ? of.worst / of.allowed : 0;
    };
    if (more && (!error || share(*more) > share(*error))) error = more;
  }

  /// Merges a later check. Of each kind of fault, the earlier text stays.
  void add(const answer_evidence& later) {
    if (wrong.empty()) wrong = later.wrong;
    if (different.empty()) different = later.different;
    if (less_accurate.empty()) {
      less_accurate = later.less_accurate;
      may_win = later.may_win;
    }
    add_error(later.error);
  }
};

/// What was seen of a body's declared inputs and outputs.
struct operand_evidence {
  answer_evidence answers;
  std::string bad_input;
  std::string overrun;
  /// Restoring the `in_out` data leaves L2 otherwise than a call would.
  bool disturbs_l2 = false;
  /// This body, and no other, was seen to change an input.
  bool changes_input = false;
  /// An output was held against a reference, or against the baseline's.
  bool outputs_checked = false;
  /// What one call reads and writes, if it touches each operand once.
  std::uint64_t bytes = 0;
};

/// What was seen of calls that follow each other.
struct loop_evidence {
  bool is_possible = false;
  /// This stage's time is too short for more chunks.
  bool is_out_of_time = false;
  std::vector<loop_chunk> chunks;
  /// Calls that were watched, and so say what happens in a loop but not what it takes.
  loop_chunk watched;
  /// The watched calls didn't all enqueue what the samples did.
  bool logs_differ = false;
  /// The chunks are too short for the body's slow calls, and the next ones replace them.
  bool is_stale = false;
  /// The chunks differ so much that their mean needs more of them.
  bool needs_more_chunks = false;
  bool was_thorough = false;
  /// Where some chunks were slow: the calls that surely have a slow one among them.
  double span = 0;
  /// A call's time in the chunks that weren't slow. It is 0 once longer chunks have shown whether
  /// the slow ones were chance.
  double usual = 0;
  /// The samples needed to include the slow calls that the loop has shown, or couldn't look for.
  double samples_wanted = 0;

  [[nodiscard]] bool can_go_on() const noexcept { return is_possible && !is_out_of_time; }
  [[nodiscard]] bool is_missing() const noexcept {
    return can_go_on() && (chunks.empty() || is_stale || needs_more_chunks);
  }
};

/// All that was read in all calls of one body.
struct evidence {
  std::list<phase_evidence> phases;
  /// In the modes that repeat calls: some that were timed one at a time, before sampling.
  phase_evidence single_calls;
  loop_evidence loop;
  /// For a baseline that has had its first call already: the evidence of that comparison.
  const evidence* earlier = nullptr;
  /// The iterations that are samples, in order.
  std::vector<std::size_t> sampled;
  std::int64_t dropped = 0;
  std::int64_t calls_per_sample = 1;
  bool flushes_l2 = false;
  memory_snapshot peak;
  leak_evidence leak;
  operand_evidence operands;
  /// The iteration and text of the first `iteration::check` that failed; -1 if none did.
  std::int64_t failed_at = -1;
  std::string failed_check;
  bool makes_checks = false;
  /// It is the faster side of a comparison, or has not lost its race.
  bool won = false;
  /// Rises whenever more is known.
  std::int64_t revision = 0;
  /// It gets no more samples, for a finding or a `failure`.
  bool stopped = false;
  /// In a race: the error that ended this body alone.
  std::string failure;

  [[nodiscard]] bool is_wrong() const noexcept {
    return failed_at >= 0 || !operands.answers.wrong.empty();
  }
};

/// The mean SM clock in the last two stretches of a load; 0 for one that didn't take place.
struct clock_trend {
  double before = 0;
  double latest = 0;

  [[nodiscard]] bool steady() const noexcept {
    constexpr double same_clock = 0.01;  // twice the error of one reading
    return std::abs(latest - before) <= same_clock * latest;
  }
};

/// What a kernel saw while it read the GPU's timer for `length`.
struct clock_reading {
  double length = 0;
  /// The SM clock; 0 if the kernel was interrupted, and may have changed SM.
  double clock = 0;
  double tick = 0;
  /// Time that passed while the kernel wasn't running, because another process had the GPU.
  double lost = 0;

  [[nodiscard]] bool interrupted() const noexcept {
    constexpr double least_share = 0.01;  // a time slice takes far more
    return lost > least_share * length;
  }
};

/// What was seen of other processes.
struct neighbours {
  clock_reading slices;
  /// The most by which a burst of theirs delayed a tiny kernel's events.
  double delay = 0;

  [[nodiscard]] bool were_found() const noexcept { return slices.interrupted() || delay > 0; }
};

/// A longer look for other processes, for when a finding about the body rests on its times alone.
class closer_look {
 public:
  virtual const neighbours& look_closer() = 0;

 protected:
  ~closer_look() = default;
};

/// What was read of the machine, and holds for all bodies of a measurement.
struct conditions {
  options settings;
  int device = 0;
  overhead_figures overhead;
  /// The clock that the card holds when idle, or 0 where a lower one is expected.
  double rested_clock = 0;
  /// NVML's bits for what held the clock below that.
  std::uint64_t clock_reasons = 0;
  /// The card lowers its clock when it has little to do.
  bool clock_needs_load = false;
  /// The ceilings may be left at 0 if no body gave an amount of work.
  ceilings card;
  /// The share of the time for which the bodies kept the GPU busy.
  double busy = 0;
  clock_trend load;
  neighbours processes;
  closer_look* closer = nullptr;
  /// Some work of a thread that is no body's; empty if there was none.
  std::string other_thread;
  /// A clause; empty if the calls were watched.
  std::string why_unwatched;
  bool can_time_all_streams = true;
  bool launches_block = false;
  /// A watchdog has cut the gate's time-out short.
  bool met_watchdog = false;
  /// The body is one rank's part of a collective.
  bool among_others = false;
  bool debug_build = false;
  bool profiling = false;
  bool has_nvtx = false;

  /// Whether other work on the card may be the cause of any time.
  [[nodiscard]] bool is_contended() const noexcept {
    return processes.were_found() || !other_thread.empty() || overhead.bus_is_busy();
  }
};

}  // namespace tare::detail
