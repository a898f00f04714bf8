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

  /// Brings the evidence up to date, as of this `iteration`. Returns whether the loop now wants
  /// more samples than it did.
  bool review(std::int64_t iteration) {
    if (loop_.is_possible && std::exchange(reviewed_, iteration) != iteration) {
      const std::size_t before = loop_.chunks.size();
      review_chunks();
      if (loop_.chunks.size() != before) ++evidence_.revision;
    }
    return std::exchange(samples_granted_, loop_.samples_wanted) < loop_.samples_wanted &&
           lacks_slow_samples(evidence_);
  }

  /// Where there can be no loop, samples must look for the slow calls in its place.
  void ask_for_samples(loop_effort effort) {
    double time = 0;
    for (const phase_evidence& each : evidence_.phases) time += each.median(&sample::timed);
    loop_.samples_wanted = session_.team.reduce_max(
        calls_to_search(time / static_cast<double>(batch_.calls()), effort));
  }

  /// The seconds that a call will take in a chunk; 0 if there will be none.
  [[nodiscard]] double pace() const {
    if (!loop_.can_go_on()) return 0;
    constexpr double quickest_launch = 1e-6;  // a body may also do nothing
    return session_.team.reduce_max(std::max(costs().pace, quickest_launch));
  }

  /// Sizes the next `rounds` chunks, to take no more than `seconds` in all and to have no more than
  /// `affordable` calls in flight. If they can, they last `length` seconds each, or more. Returns
  /// false if there is no such size.
  bool plan(loop_effort effort, std::size_t rounds, double seconds, double length,
            double affordable) {
    team& others = session_.team;
    const double each = pace();
    const call_costs alone = costs();
    // A call ahead of the start event fills the queue and L2, unless both are nothing beside it.
    constexpr double negligible = 0.01;
    strays_ = evidence_.phases.front().has_strays() || evidence_.phases.front().all_streams;
    const bool leads_in =
        others.reduce_or(strays_ || each < long_call_in_loop || alone.host > negligible * each);
    least_lead_in_ = leads_in || batch_.least_calls() > 1 ? batch_.least_calls() : 0;
    const distribution gross(evidence_.phases.front().gross());
    const bool differ =
        others.reduce_or(gross.interquartile_range() > notable_share * gross.median());
    // Whole cycles. Calls may also alternate in ways that nothing has shown.
    step_ =
        period_ > 1 ? period_ : std::max<std::int64_t>(batch_.calls(), leads_in || differ ? 2 : 1);
    const auto step = static_cast<double>(step_);
    const double room = std::min(seconds / static_cast<double>(rounds) / each, affordable) -
                        static_cast<double>(least_lead_in_);
    const double most = std::floor(others.reduce_min(room) / step) * step;
    const double needed =
        std::max({step, loop_.span, std::min(affordable, chunk_length / each) / 2});
    if (others.reduce_or(most < needed)) return false;
    const bool is_watched =
        !others.reduce_or(!session_.timer.watch().is_on()) && session_.settings.mode != mode::graph;
    to_watch_ = is_watched && loop_.watched.calls == 0
                    ? static_cast<std::int64_t>(
                          others.reduce_max(std::min(calls_unseen(evidence_, each), most)))
                    : 0;
    loop_.watched.calls += static_cast<double>(to_watch_);
    const double wanted = others.reduce_max(
        std::max(calls_for_chunk(evidence_, alone, each, effort, static_cast<double>(rounds)),
                 std::floor(length / each)));
    size_ = static_cast<std::int64_t>(std::min(std::ceil(wanted / step) * step, most));
    if (std::exchange(loop_.is_stale, false)) loop_.chunks.clear();
    loop_.was_thorough = loop_.was_thorough || effort == loop_effort::thorough;
    return true;
  }

  /// The calls of the next chunk, with its lead-in. Chunks of one size could keep missing the same
  /// call of a cycle that isn't known.
  [[nodiscard]] std::int64_t draw_calls() noexcept {
    const auto choices = static_cast<std::size_t>(size_ / step_ / 4 + 1);
    lead_in_ =
        least_lead_in_ == 1 ? 1 + static_cast<std::int64_t>(random_.below(2)) : least_lead_in_;
    return lead_in_ + size_ + step_ * static_cast<std::int64_t>(random_.below(choices));
  }

  [[nodiscard]] std::int64_t calls_to_watch() const noexcept { return to_watch_; }

  /// Makes some calls in a row with the log on, since a few samples may miss a rare call, and
  /// chunks have no log. Returns their time, as `take_chunk` does.
  double take_watched(std::int64_t calls) {
    kept_values kept;
    const long before = preemptions();
    const double watching_before = session_.timer.watch().own_time();
    double quickest = 0;
    const reading read =
        session_.timer.time([&](cudaStream_t on) { quickest = repeat(on, kept, calls); }, {},
                            "the timed call", session_.team);
    const phase_evidence& phase = evidence_.phases.front();
    const call_facts facts = read.facts.value_or(call_facts{});
    const bool is_like_samples =
        facts.signature * static_cast<std::uint64_t>(batch_.calls()) ==
            static_cast<std::uint64_t>(calls) * phase.samples.back().signature &&
        facts.stray.empty() == phase.stray.empty() &&
        facts.waits_in.empty() == phase.waits_in.empty();
    loop_.logs_differ = session_.team.reduce_or(!is_like_samples);
    // CUPTI's own part of a callback is about as large as tare's. The first call starts late.
    const double extra =
        2 * (session_.timer.watch().own_time() - watching_before) + costs().host + host_latency;
    const double time = preemptions() == before ? std::max(read.time - extra, 0.0) : 0;
    loop_.watched.time = session_.team.reduce_max(time / static_cast<double>(calls));
    loop_.watched.quickest_call =
        session_.team.reduce_max(quickest - extra / static_cast<double>(calls));
    return read.time;
  }

  /// Returns the seconds for which it kept the GPU busy, at most.
  double take_chunk(double round, std::int64_t calls) {
    kept_values kept;
    const auto lead_in = [&](cudaStream_t on) {
      batch_.repeat(on, kept, lead_in_);
      if (strays_) session_.timer.join_all_streams();
    };
    call_settings how;
    how.only_events = true;
    how.all_streams = strays_;
    if (lead_in_ > 0) how.lead_in.emplace(lead_in);
    const long before = preemptions();
    long after = before;
    double quickest = 0;
    const auto all_calls = [&](cudaStream_t on) {
      quickest = repeat(on, kept, calls - lead_in_);
      after = preemptions();
    };
    const reading read = session_.timer.time(all_calls, how, "the timed call", session_.team);
    std::array shared{(strays_ ? std::max(read.time, read.all_streams) : read.time) -
                          session_.overhead.early().empty,
                      after != before ? 1.0 : 0.0, quickest};
    session_.team.reduce_max_each({shared.data(), shared.size()});
    const auto count = static_cast<double>(calls - lead_in_);
    loop_.chunks.push_back({round, count, std::max(shared[0], 0.0) / count,
                            read.slowest_host / count, shared[1] > 0, shared[2]});
    return read.time;
  }

 private:
  /// Makes the calls, and returns their `loop_chunk::quickest_call`.
  double repeat(cudaStream_t on, kept_values& kept, std::int64_t calls) {
    const std::int64_t at_once = batch_.least_calls();
    double quickest = HUGE_VAL;
    double began = host_now();
    for (std::int64_t made = 0; made < calls; made += at_once) {
      batch_.repeat(on, kept, at_once);
      const double now = host_now();
      quickest = std::min(quickest, now - std::exchange(began, now));
    }
    return calls > at_once ? quickest / static_cast<double>(at_once) : 0;
  }

  void review_chunks() {
    if (session_.settings.mode == mode::graph) return;  // its replays are all alike
    const slow_calls slow(evidence_);
    if (slow.span == 0) look_for_slow_calls(evidence_, costs());
    std::array shared{
        static_cast<double>(slow.period), slow.span, loop_.span, loop_.usual, loop_.samples_wanted,
        loop_.is_stale ? 1.0 : 0.0};
    session_.team.reduce_max_each({shared.data(), shared.size()});
    period_ = static_cast<std::int64_t>(shared[0]);
    const double span_of_samples = shared[1];
    loop_.span = span_of_samples > 0 ? span_of_samples : shared[2];
    loop_.usual = shared[3];
    loop_.samples_wanted = shared[4];
    loop_.is_stale = shared[5] > 0;
    // Chunks that are too short, or no whole cycles, may lack the slow calls.
    if (size_ % period_ != 0 || 2 * static_cast<double>(size_) < span_of_samples)
      loop_.chunks.clear();
    loop_.needs_more_chunks = session_.team.reduce_or(
        needs_more_chunks(loop_.chunks, costs(), loop_.span > 0 || batch_.calls() > 1));
  }

  [[nodiscard]] call_costs costs() const { return {evidence_, session_.overhead.early()}; }

  session& session_;
  batch& batch_;
  evidence& evidence_;
  loop_evidence& loop_;
  // In calls: from one slow call to the next, and what is planned for the next chunks.
  std::int64_t period_ = 1;
  std::int64_t step_ = 1;
  std::int64_t size_ = 0;
  std::int64_t least_lead_in_ = 0;
  std::int64_t lead_in_ = 0;
  std::int64_t to_watch_ = 0;
  portable_random random_;
  bool strays_ = false;
  /// The latest iteration, and the samples that were wanted, at the last review.
  std::int64_t reviewed_ = -1;
  double samples_granted_ = 0;
};

}  // namespace tare::detail
