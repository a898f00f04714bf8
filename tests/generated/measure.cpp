#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <tare/tare.hpp>

#include "generated/report.hpp"
#include "generated/schedule.hpp"
#include "support/workloads.hpp"

namespace generated {
namespace {

double us(tare::duration time) { return time.count() * 1e6; }
double now() { return us(std::chrono::steady_clock::now().time_since_epoch()); }

/// Makes the CUDA calls that a description lists.
class runnable {
 public:
  explicit runnable(const body& described) : described_(described) {
    for (const timed_call& call : described.calls) {
      for (const step& each : call.steps) {
        if (each.what == action::late_kernel) thread_.emplace();
        if (each.what == action::kernel && each.first_amount > 0)
          length_ = tare::device_buffer<std::int64_t>(std::vector{each.first_amount});
      }
    }
  }

  tare::result measure(const tare::options& options) {
    if (described_.has_phases())
      return tare::measure([this](tare::iteration& it) { iterate(it); }, options);
    return tare::measure(
        [this](cudaStream_t stream) {
          ++number_;
          enqueue(described_.calls.front(), stream);
        },
        options);
  }

  /// The mean, but for the first call. A graph is replayed without the body.
  [[nodiscard]] std::map<std::string, double> host_times() const {
    if (described_.mode == mode::graph) return {};
    std::map<std::string, double> means = host_;
    for (auto& [phase, time] : means) time /= static_cast<double>(number_);
    return means;
  }

 private:
  void iterate(tare::iteration& it) {
    ++number_;
    for (const timed_call& call : described_.calls) {
      if (call.untimed_kernel > 0)
        workload::spin(it.stream(), static_cast<double>(call.untimed_kernel));
      const tare::work amount{
          static_cast<std::uint64_t>(call.declared_bytes * call.size_in(number_))};
      it.time(call.phase, amount, [&](cudaStream_t stream) { enqueue(call, stream); });
    }
  }

  void enqueue(const timed_call& call, cudaStream_t stream) {
    const double began = now();
    streams_[given] = stream;
    for (const step& each : call.steps) {
      if (each.is_in(number_)) take(each, call.amount_of(each, number_));
    }
    if (number_ > 0) host_[call.phase] += now() - began;
  }

  void take(const step& each, std::int64_t amount) {
    cudaStream_t stream = streams_[each.stream];
    const auto bytes = static_cast<std::size_t>(amount);
    const auto length = static_cast<double>(amount);
    const auto copy = [&](char* to, const char* from) {
      TARE_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    };
    switch (each.what) {
      case action::kernel:
        if (each.first_amount > 0) return workload::spin_for(stream, length_.data(), each.amount);
        return workload::spin(stream, length);
      case action::upload:
        return copy(device_.data(), pinned_.data());
      case action::download:
        return copy(pinned_.data(), device_.data());
      case action::device_copy:
        return copy(device_.data() + largest_transfer, device_.data());
      case action::memset:
        TARE_CHECK(cudaMemsetAsync(device_.data(), 1, bytes, stream));
        return;
      case action::wait:
        TARE_CHECK(cudaEventRecord(mark_, streams_[each.from]));
        TARE_CHECK(cudaStreamWaitEvent(stream, mark_, 0));
        return;
      case action::sync:
        TARE_CHECK(cudaStreamSynchronize(stream));
        return;
      case action::delay:
        return workload::keep_host_busy(length);
      case action::late_kernel:
        return thread_->soon(late_by, [=] { workload::spin(stream, length); });
    }
  }

  const body& described_;
  tare::device_buffer<char> device_{2 * largest_transfer};
  tare::pinned_buffer<char> pinned_{largest_transfer};
  tare::device_buffer<std::int64_t> length_;
  tare::stream side_{cudaStreamNonBlocking};
  tare::stream other_side_{cudaStreamNonBlocking};
  std::array<cudaStream_t, stream_count> streams_{nullptr, side_, other_side_, cudaStreamLegacy};
  tare::event mark_{cudaEventDisableTiming};
  std::optional<workload::other_thread> thread_;
  std::int64_t number_ = -1;
  std::map<std::string, double> host_;
};

tare::options options_for(const body& described) {
  constexpr std::array modes{tare::mode::cold, tare::mode::hot, tare::mode::batch,
                             tare::mode::graph};
  tare::options options{modes.at(static_cast<std::size_t>(described.mode))};
  // The gate's time-outs for a call that synchronizes would leave no time for samples.
  const auto waiting = std::count_if(described.calls.begin(), described.calls.end(), synchronizes);
  options.max_time = std::chrono::milliseconds(50 + 40 * waiting);
  if (described.samples > 0) options.samples = described.samples;
  if (described.batch_size > 0) options.batch_size = described.batch_size;
  return options;
}

void add_time(report& made, const tare::result& r) {
  constexpr std::size_t most_shown = 40;
  if (!r.valid()) return;
  made.times[r.name()] = {us(r.median()),
                          {us(r.interval().low), us(r.interval().high)},
                          r.bytes_per_second().value_or(0) / 1e6};
  tare::detail::append(made.text, "\n  samples%s%s (mean %.2f):", r.name().empty() ? "" : " of ",
                       r.name().c_str(), us(r.mean()));
  for (std::size_t i = 0; i < std::min(most_shown, r.samples().size()); ++i)
    tare::detail::append(made.text, " %.1f", us(r.samples()[i]));
}

}  // namespace

report measure(const body& described) {
  workload::prepare();
  report made;
  runnable code(described);
  try {
    const tare::result r = code.measure(options_for(described));
    made.text = to_string(r);
    made.calls_per_sample = r.method().calls_per_sample;
    made.host = code.host_times();
    add_time(made, r);
    for (const tare::result& phase : r.phases()) add_time(made, phase);
    for (const tare::finding& seen : r.findings()) {
      made.findings.push_back({to_string(seen.pitfall), seen.phase});
      if (seen.evidence.find("work that later calls skip") != std::string::npos)
        made.findings.push_back({long_first_call, seen.phase});
      if (seen.evidence.find("weren't watched") == std::string::npos) continue;
      for (const timed_call& call : described.calls)
        made.findings.push_back({unwatched, call.phase});
    }
  } catch (const tare::context_lost&) {
    throw;
  } catch (const tare::error& refusal) {
    made.refused = true;
    made.text = refusal.what();
    static_cast<void>(cudaGetLastError());  // or the next body would be refused for it
  }
  return made;
}

}  // namespace generated
