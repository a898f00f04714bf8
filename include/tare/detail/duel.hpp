#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tare/comparison.hpp>
#include <tare/detail/body.hpp>
#include <tare/detail/judging.hpp>
#include <tare/detail/procedure.hpp>
#include <tare/detail/schedule.hpp>
#include <tare/detail/session.hpp>
#include <tare/detail/subject.hpp>
#include <vector>

namespace tare::detail {

/// A baseline and one candidate, sampled in pairs. The two of a pair run within a moment of each
/// other and in random order, so the clock, the heat and any neighbour act on both alike.
class duel {
 public:
  duel(session& shared, const body& baseline, const body& candidate, std::size_t candidates)
      : session_(shared),
        baseline_(shared, baseline),
        candidate_(shared, candidate),
        candidates_(candidates) {}

  TARE_DETAIL_COLD comparison fight() {
    const ending end = follow_procedure(
        session_, [this](const auto& step) { this->each(step); },
        [this](const sampling_window& window) { return take_pairs(window); });
    if (looks_ == 0) judged_ = judge_now(1);  // a profiler's one pair
    return {baseline_.finish(end), candidate_.finish(end), judged_};
  }

  /// Whose code was running when something threw.
  [[nodiscard]] bool candidate_at_fault() const noexcept { return running_ == &candidate_; }

 private:
  /// The seed is fixed, so that ranks in lockstep agree.
  bool coin() noexcept {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    return random_ >> 63U != 0;
  }

  /// In random order.
  template <class Step>
  void each(const Step& step) {
    const bool swapped = coin();
    for (const bool second : {false, true}) {
      running_ = second == swapped ? &baseline_ : &candidate_;
      step(*running_);
    }
    running_ = nullptr;
  }

  [[nodiscard]] bool must_stop() { return baseline_.must_stop() || candidate_.must_stop(); }
  [[nodiscard]] std::size_t pairs() const noexcept {
    return std::min(baseline_.count(), candidate_.count());
  }

  TARE_DETAIL_COLD void take_pair(double deadline) {
    each([&](subject& side) {
      for (std::size_t before = side.count(); side.count() <= before && !side.must_stop();) {
        // Where L2 is left alone, each side must find its own data in it, not the other's.
        // Once or twice, so that a body with a period of two doesn't always show the same half.
        if (session_.settings.mode != mode::cold) {
          side.exercise();
          if (coin()) side.exercise();
        }
        before = side.count();
        side.take_sample(deadline);
      }
    });
  }

  TARE_DETAIL_COLD stop_reason take_pairs(const sampling_window& window) {
    constexpr std::size_t enough_for_each_side = 60;
    const options& given = session_.settings;
    for (std::size_t look = next_look(0);;) {
      take_pair(window.deadline);
      const std::size_t count = pairs();
      const bool counted = given.samples && count >= static_cast<std::size_t>(*given.samples);
      const bool last = must_stop() || counted || (count > 0 && host_now() >= window.deadline);
      if (!last && (given.samples || count < look || host_now() < window.earliest)) continue;
      look = next_look(count);
      if (!last && count < enough_for_each_side && !(baseline_.precise() && candidate_.precise()))
        continue;
      judged_ = judge_now(++looks_);
      if (must_stop()) return stop_reason::finding;
      if (counted) return stop_reason::count;
      if (hopeless_) return stop_reason::finding;
      if (judged_.verdict != verdict::unsure) return stop_reason::precision;
      if (last) return stop_reason::time;
    }
  }

  TARE_DETAIL_COLD judgement judge_now(std::size_t look) {
    const result before = baseline_.finish({stop_reason::precision, nullptr});
    const result after = candidate_.finish({stop_reason::precision, nullptr});
    hopeless_ = !before.valid() || !after.valid();
    if (hopeless_) return {};

    // A side that started over has fewer samples, and they are the partners of the other's last.
    const double tick = session_.container.early().tick;
    const auto from_end = [&](const result& r, std::size_t i) {
      return std::max(r.samples()[r.samples().size() - 1 - i].count(), 1e-9);
    };
    std::vector<double> ratios(std::min(before.samples().size(), after.samples().size()));
    for (std::size_t i = 0; i < ratios.size(); ++i)
      ratios[i] = from_end(after, i) / from_end(before, i);

    // The tare's error differs from kernel to kernel, so it doesn't cancel.
    const auto blur = [&](const result& r) {
      const double stream_change = 3e-6;
      const double brackets = static_cast<double>(std::max<std::size_t>(r.phases().size(), 1));
      const double error =
          std::max({session_.container.early().error() * brackets, tick,
                    r.has(pitfall::stray_work) ? stream_change : 0,
                    before.method().gated != after.method().gated ? host_latency : 0});
      return error / static_cast<double>(r.method().calls_per_sample);
    };
    const double resolution =
        std::max(blur(before), blur(after)) / std::max(before.median().count(), 1e-9);
    judgement judged =
        judge(ratios, risk_of_look(look, candidates_), session_.settings.min_effect, resolution);
    hopeless_ = is_only_latency(before.method(), before.median().count()) ||
                is_only_latency(after.method(), after.median().count());
    if (hopeless_) judged.verdict = verdict::unsure;
    return judged;
  }

  session& session_;
  subject baseline_;
  subject candidate_;
  std::size_t candidates_;
  subject* running_ = nullptr;
  std::uint64_t random_ = 1;
  std::size_t looks_ = 0;
  judgement judged_;
  /// No number of pairs would give a verdict.
  bool hopeless_ = false;
};

}  // namespace tare::detail
