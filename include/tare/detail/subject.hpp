#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <tare/detail/body.hpp>
#include <tare/detail/capture.hpp>
#include <tare/detail/kept.hpp>
#include <tare/detail/sampler.hpp>
#include <tare/detail/session.hpp>
#include <tare/detail/stopping.hpp>
#include <tare/detail/summary.hpp>
#include <tare/result.hpp>
#include <tare/rotation.hpp>

namespace tare::detail {

/// How sampling ended, for all subjects alike.
struct ending {
  stop_reason why;
  audit contention;
};

/// One body under measurement, in any mode: from its first call to its result.
class subject {
 public:
  subject(session& shared, const body& code) : session_(shared), body_(code), sampler_(shared) {}

  /// One iteration, with the tare's reading and any rest after it. It is an audit if one is due,
  /// and otherwise aims to be a sample.
  TARE_DETAIL_COLD void advance(double deadline) {
    const exertion effort = iterate(sampler_.audit_due() ? purpose::stray_audit : purpose::sample);
    session_.container.keep_up();
    if (session_.rests) session_.rests->pace(effort.clock, effort.busy, deadline);
  }

  /// Aims at one more sample, and makes the audits that it calls for: short ones even if time is
  /// up.
  TARE_DETAIL_COLD void take_sample(double deadline) {
    constexpr double long_call = 0.1;
    do {
      const double began = host_now();
      advance(deadline);
      if (host_now() >= std::max(deadline, began + long_call)) return;
    } while (!must_stop() && sampler_.audit_due());
  }

  /// For a profiler: one plain call.
  TARE_DETAIL_COLD void profile() {
    const profile_range range("tare");
    iterate(purpose::profile);
  }

  /// One iteration that is no sample.
  exertion exercise() { return iterate(purpose::exercise); }

  [[nodiscard]] std::size_t count() const noexcept { return sampler_.count(); }

  [[nodiscard]] const indices& iterations() const noexcept { return sampler_.iterations(); }

  /// Going on would be pointless, or would fill the card.
  [[nodiscard]] bool must_stop() noexcept {
    return !session_.settings.lockstep &&
           (sampler_.wrong_result() || sampler_.times_nothing() || sampler_.leak().must_stop());
  }

  [[nodiscard]] TARE_DETAIL_COLD bool precise() const {
    for (const track& phase : sampler_.tracks()) {
      if (phase.samples.empty()) continue;
      const precision_goal goal{session_.settings.precision, session_.container.early().tick,
                                !phase.gated()};
      if (!goal.met_by(distribution(phase.column(&sample::gross)), phase.samples.size()))
        return false;
    }
    return true;
  }

  /// Makes further calls while memory seems to grow, until that is settled or time is up.
  TARE_DETAIL_COLD void settle_leak(double deadline) {
    constexpr double longest = 10;
    deadline =
        std::min(deadline, host_now() + std::min(session_.settings.max_time.count(), longest));
    leak_watch& leak = sampler_.leak();
    if (sampler_.wrong_result()) return;
    while (!session_.settings.lockstep && !must_stop() && leak.wants_more() &&
           host_now() < deadline) {
      exercise();
    }
    leak.conclude();
  }

  /// Whether a time slice of another process could hide in most of the samples.
  [[nodiscard]] TARE_DETAIL_COLD bool exposed() const {
    for (const track& phase : sampler_.tracks()) {
      if (!phase.gated() || distribution(phase.column(&sample::gross)).quantile(0.75) > 200e-6)
        return true;
    }
    return false;
  }

  [[nodiscard]] TARE_DETAIL_COLD result finish(const ending& end) {
    const options& settings = session_.settings;
    const leak_watch& leak = sampler_.leak();
    conditions run{{},
                   {sampler_.wrong_result(),
                    audit_leak(leak.leaks(), leak.seen(), calls_, leak.free()), end.contention,
                    session_.profiling ? report_profiling(profile_range::available())
                                       : audit_degraded(session_.scale.sees_context()),
                    session_.load_audit()},
                   session_.container.values(),
                   settings.precision,
                   session_.rests ? session_.rests->reference() : 0,
                   sampler_.cold(),
                   session_.container.launches_block(),
                   session_.profiling};
    result_figures& shared = run.shared;
    shared.amount = {settings.bytes, settings.flops, settings.items};
    shared.how = {settings.mode, settings.load,
                  session_.trace != nullptr ? timer::cupti : timer::events, true, calls_};
    shared.stop = end.why;
    shared.dropped = sampler_.dropped();
    shared.peak = sampler_.memory().peak();
    const std::list<track>& tracks = sampler_.tracks();
    bool moves_bytes = settings.bytes > 0;
    for (const track& phase : tracks) moves_bytes = moves_bytes || phase.amount.bytes > 0;
    if (moves_bytes) shared.peak_bandwidth = session_.peak_bandwidth();

    if (tracks.size() != 1 || !tracks.front().name.empty()) {
      return body_.add_up(tracks, sampler_.iterations(), run);
    }
    const work& own = tracks.front().amount;
    const bool has_own = own.bytes > 0 || own.flops > 0 || own.items > 0;
    return result(summarize(tracks.front(), has_own ? own : shared.amount, run).data);
  }

 private:
  TARE_DETAIL_COLD exertion iterate(purpose aim) {
    if (repeats_calls(session_.settings.mode) && sampler_.index() + 1 == warm_ups)
      prepare_batches();
    const exertion effort = sampler_.iterate([this] { run_body(); }, aim);
    session_.busy += effort.busy;
    return effort;
  }

  TARE_DETAIL_COLD void run_body() {
    if (body_.iterate != nullptr) return body_.iterate(body_.object, sampler_);
    kept_values kept;
    sampler_.time({}, {}, false, [&](cudaStream_t stream) {
      if (!graph_) return enqueue(stream, calls_, kept);
      if (!graph_is_empty_) launch(graph_, stream);
    });
  }

  void enqueue(cudaStream_t stream, std::int64_t calls, kept_values& kept) const {
    for (std::int64_t i = 0; i < calls; ++i) body_.enqueue(body_.object, stream, kept);
  }

  /// After the two single calls. They were ungated, so their length covers host and GPU alike, and
  /// a millisecond of them stays well inside the launch queue. What a batch allocates lives until
  /// its end.
  TARE_DETAIL_COLD void prepare_batches() {
    const options& settings = session_.settings;
    const double single = sampler_.tracks().front().latest;
    const double affordable = static_cast<double>(sampler_.leak().free()) / 64 /
                              static_cast<double>(sampler_.memory().appetite() + 1);
    const auto fitting =
        static_cast<std::int64_t>(std::clamp(std::min(1e-3 / single, affordable), 2.0, 256.0));
    calls_ = settings.batch_size.value_or(settings.lockstep ? 16 : fitting);
    const double host = static_cast<double>(calls_) * sampler_.tracks().front().gate.expected();
    const bool rotates = rotation_turns() != turns_before_;
    if (settings.mode == mode::graph) {
      const position_scope here({nullptr, warm_ups});
      const auto batch = [this](cudaStream_t stream) { enqueue(stream, calls_, in_graph_); };
      const graph captured = recorder(session_.scale).record_whole(batch, host);
      graph_is_empty_ = node_count(captured) == 0;
      graph_ = instantiate(captured, session_.scale.stream());
    }
    sampler_.expect_batches(host, rotates);
  }

  session& session_;
  body body_;
  sampler sampler_;
  std::int64_t calls_ = 1;
  std::uint64_t turns_before_ = rotation_turns();
  kept_values in_graph_;
  executable graph_;
  bool graph_is_empty_ = false;
};

}  // namespace tare::detail
