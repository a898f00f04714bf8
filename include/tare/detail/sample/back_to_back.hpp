#pragma once

#include <tare/detail/judge/loops.hpp>
#include <tare/detail/sample/batch.hpp>

namespace tare::detail {

/// Makes one body's calls as a program's loop would, with no gate and no flush, a chunk at a time.
/// All members of the team come to the same sizes, and keep the slowest one's times.
class back_to_back {
 public:
  back_to_back(session& shared, batch& calls, evidence& gathered) noexcept
      : session_(shared), batch_(calls), evidence_(gathered), loop_(gathered.loop) {}

  /// Brings the evidence up to date with the chunks and the samples so far.
  void review() {
    const std::int64_t period = std::max(slow_period(evidence_), batch_.unit());
    // A graph's replays are all alike.
    if (period == 1 && session_.settings.mode != mode::graph)
      look_for_slow_calls(evidence_, costs());
    std::array shared{static_cast<double>(period), loop_.span, loop_.usual, loop_.samples_wanted,
                      loop_.is_stale ? 1.0 : 0.0};
    session_.team.pool({shared.data(), shared.size()});
    unit_ = static_cast<std::int64_t>(shared[0]);
    loop_.span = shared[1];
    loop_.usual = shared[2];
    loop_.samples_wanted = shared[3];
    loop_.is_stale = shared[4] > 0 || (!loop_.chunks.empty() && size_ % unit_ != 0);
  }

  [[nodiscard]] double pace() const { return session_.team.most(costs().pace); }

  /// Sizes the next `rounds` chunks, to take no more than `seconds` in all and to have no more than
  /// `affordable` calls in flight. Returns false if there is no such size.
  bool plan(loop_effort effort, std::size_t rounds, double seconds, double affordable) {
    team& others = session_.team;
    const double each = pace();
    const auto unit = static_cast<double>(unit_);
    // One call ahead of the start event fills the queue and L2, unless both are nothing beside the
    // chunk. Stray work would run on past that event.
    constexpr double negligible = 0.01;
    strays_ = evidence_.phases.front().has_strays() || evidence_.phases.front().all_streams;
    leads_in_ = !others.anyone(strays_) && session_.settings.mode != mode::graph &&
                others.anyone(each < long_call_in_loop || costs().host > negligible * each);
    const double room =
        std::min(seconds / static_cast<double>(rounds) / each, affordable) - (leads_in_ ? 1 : 0);
    const double most = std::floor(-others.most(-room) / unit) * unit;
    const double needed =
        std::max({unit, loop_.span, std::min(affordable, chunk_length / each) / 2});
    if (others.anyone(most < needed)) return false;
    const bool is_watched = !others.anyone(!session_.timer.watch().is_on());
    to_watch_ =
        is_watched && loop_.watched.calls == 0
            ? static_cast<std::int64_t>(others.most(std::min(calls_unseen(evidence_, each), most)))
            : 0;
    loop_.watched.calls += static_cast<double>(to_watch_);
    const double wanted =
        others.most(calls_for_chunk(evidence_, each, effort, static_cast<double>(rounds)));
    // In pairs if they are short, since calls may alternate in ways that nothing has shown.
    const double step = unit_ == 1 && each < long_call_in_loop ? 2 : unit;
    size_ = static_cast<std::int64_t>(std::min(std::ceil(wanted / step) * step, most));
    if (std::exchange(loop_.is_stale, false)) loop_.chunks.clear();
    loop_.was_thorough = loop_.was_thorough || effort == loop_effort::thorough;
    return true;
  }

  /// The calls that `take_chunk` makes.
  [[nodiscard]] std::int64_t calls() const noexcept { return size_ + (leads_in_ ? 1 : 0); }

  [[nodiscard]] std::int64_t calls_to_watch() const noexcept { return to_watch_; }

  /// So few samples may miss a rare call, and a chunk has no log. These calls have one. Returns
  /// their time, as `take_chunk` does.
  double take_watched(std::int64_t calls) {
    kept_values kept;
    const long before = preemptions();
    const double watching_before = session_.timer.watch().own_time();
    const reading read =
        session_.timer.time([&](cudaStream_t on) { batch_.repeat(on, kept, calls); }, {},
                            "the timed call", session_.team);
    const phase_evidence& phase = evidence_.phases.front();
    const call_facts facts = read.facts.value_or(call_facts{});
    const bool is_like_samples =
        facts.signature == static_cast<std::uint64_t>(calls) * phase.samples.back().signature &&
        facts.stray.empty() == phase.stray.empty() &&
        facts.waits_in.empty() == phase.waits_in.empty();
    loop_.logs_differ = session_.team.anyone(!is_like_samples);
    // CUPTI's own part of a callback is about as large as tare's. The first call starts late.
    const double extra =
        2 * (session_.timer.watch().own_time() - watching_before) + costs().host + host_latency;
    const double time = preemptions() == before ? std::max(read.time - extra, 0.0) : 0;
    loop_.watched.time = session_.team.most(time / static_cast<double>(calls));
    return read.time;
  }

  /// Returns the seconds for which it kept the GPU busy, at most.
  double take_chunk(double round) {
    kept_values kept;
    const auto one_call = [&](cudaStream_t on) { batch_.repeat(on, kept, 1); };
    call_settings how;
    how.only_events = true;
    how.all_streams = strays_;
    if (leads_in_) how.lead_in.emplace(one_call);
    const long before = preemptions();
    long after = before;
    const auto all_calls = [&](cudaStream_t on) {
      batch_.repeat(on, kept, size_);
      after = preemptions();
    };
    const reading read = session_.timer.time(all_calls, how, "the timed call", session_.team);
    std::array shared{(strays_ ? std::max(read.time, read.all_streams) : read.time) -
                          session_.overhead.early().empty,
                      after != before ? 1.0 : 0.0};
    session_.team.pool({shared.data(), shared.size()});
    const auto count = static_cast<double>(size_);
    loop_.chunks.push_back(
        {round, count, std::max(shared[0], 0.0) / count, read.slowest_host / count, shared[1] > 0});
    return read.time;
  }

 private:
  [[nodiscard]] call_costs costs() const { return {evidence_, session_.overhead.early()}; }

  session& session_;
  batch& batch_;
  evidence& evidence_;
  loop_evidence& loop_;
  /// A chunk has whole cycles of the body's.
  std::int64_t unit_ = 1;
  std::int64_t size_ = 0;
  std::int64_t to_watch_ = 0;
  bool leads_in_ = false;
  bool strays_ = false;
};

}  // namespace tare::detail
