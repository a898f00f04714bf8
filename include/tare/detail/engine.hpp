#pragma once

// The way into the engine. Under tare::compiled, users' files see only the declarations.

// What users' own loops may call comes first, to be compiled as they ask: the standard headers, the
// CUDA runtime's, the buffers' accessors and scope guards. So does the reading of files, since
// _FORTIFY_SOURCE's checks warn in code that isn't optimized.
#include <tare/detail/base/host_memory.hpp>
#include <tare/detail/cuda/handle.hpp>
#include <tare/scope_guard.hpp>

// Nothing below runs between two timestamps, and optimizing it would make every user's compile half
// as long again. nvcc passes the pragmas on to GCC, but warns of them.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(TARE_COMPILED)
#define TARE_DETAIL_UNOPTIMIZED
#ifdef __NVCC__
#pragma nv_diag_suppress 1675
#endif
#pragma GCC push_options
#pragma GCC optimize("O0")
#ifdef __NVCC__
#pragma nv_diag_default 1675
#endif
#endif

#include <tare/comparison.hpp>
#include <tare/detail/run/body.hpp>
#include <tare/detail/run/plan.hpp>

namespace tare::detail {

// `file` has the `file_flags` of the user's code.

TARE_DETAIL_ENTRY result run(const body& code, const options& given, unsigned file,
                             span<probe* const> probes = {});

/// One comparison for each candidate. With `apart`, a candidate's CUDA error or misuse ends that
/// candidate alone. The probes start and stop for each candidate.
TARE_DETAIL_ENTRY std::vector<comparison> run(const body& baseline,
                                              const std::vector<body>& candidates,
                                              const options& given, unsigned file, bool apart,
                                              span<probe* const> probes = {});

/// A measurement whose loop is the user's.
class stepwise {
 public:
  virtual ~stepwise() = default;

  /// Calls the body exactly once.
  virtual void step() = 0;
  virtual result finish() = 0;
};

TARE_DETAIL_ENTRY std::unique_ptr<stepwise> run_stepwise(const body& code, const options& given,
                                                         unsigned file);

}  // namespace tare::detail

#ifdef TARE_DETAIL_DEFINES_ENTRIES
#include <tare/detail/analysis/verdicts.hpp>
#include <tare/detail/run/loop.hpp>

namespace tare::detail {

inline void validate(const body& code, const options& given) {
  if (code.iterate != nullptr && repeats_calls(given.mode)) {
    misuse(
        "options.mode is mode::%s, which repeats a call back to back, but the preparation in a "
        "tare::iteration body can't be repeated. Use a body that takes a stream, or mode::cold or "
        "mode::hot.",
        to_string(given.mode));
  }
  validate(given);
}

/// Neither has any state.
inline team& team_for(const options& given) noexcept {
  static alone by_itself;
  static lockstep in_step;
  return given.lockstep ? static_cast<team&>(in_step) : by_itself;
}

TARE_DETAIL_ENTRY result run(const body& code, const options& given, unsigned file,
                             span<probe* const> probes) {
  validate(code, given);
  session shared(given, file);
  precision_rule rule(given);
  return sampling_loop(shared, {&code, 1}, {&rule, team_for(given), probes}).run().front();
}

TARE_DETAIL_ENTRY std::vector<comparison> run(const body& baseline,
                                              const std::vector<body>& candidates,
                                              const options& given, unsigned file, bool apart,
                                              span<probe* const> probes) {
  validate(baseline, given);
  for (const body& candidate : candidates) validate(candidate, given);
  session shared(given, file);
  std::vector<comparison> all(candidates.size());
  evidence first;
  for (std::size_t i = 0; i < all.size(); ++i) {
    verdict_rule rule(given, all.size());
    const std::array both{baseline, candidates[i]};
    sampling_loop pair(shared, {both.data(), both.size()}, {&rule, team_for(given), probes});
    if (i > 0) pair.first_evidence().earlier = &first;
    const scope_guard keep([&] {
      if (i == 0) first.phases.swap(pair.first_evidence().phases);
    });
    try {
      const std::vector<result> sides = pair.run();
      all[i] = {sides[0], sides[1],
                sides[0].valid() && sides[1].valid() ? rule.judged() : judgement{}};
    } catch (const context_lost&) {
      throw;
    } catch (const error& failure) {
      if (!apart || !pair.last_was_running()) throw;
      static_cast<void>(cudaGetLastError());  // what it left pending must not fail the next one
      all[i] = {{}, {}, {}, failure.what()};
    }
  }
  return all;
}

TARE_DETAIL_ENTRY std::unique_ptr<stepwise> run_stepwise(const body& code, const options& given,
                                                         unsigned file) {
  class stepped_loop final : public stepwise {
   public:
    stepped_loop(const body& only, const options& settings, unsigned flags)
        : session_(settings, flags), loop_(session_, {&only, 1}, {nullptr, team_for(settings)}) {}
    void step() override { loop_.step(); }
    result finish() override { return loop_.finish(stop_reason::count).front(); }

   private:
    session session_;
    sampling_loop loop_;
  };
  validate(code, given);
  return std::make_unique<stepped_loop>(code, given, file);
}

}  // namespace tare::detail
#endif

#ifdef TARE_DETAIL_UNOPTIMIZED
#pragma GCC pop_options
#endif
