#pragma once

#include <tare/detail/sample/body.hpp>
#include <tare/detail/sample/session.hpp>

namespace tare::detail {

/// One call of a body for a probe's sake. Nothing of it is timed or kept.
class extra_call final : iteration_services {
 public:
  extra_call(session& shared, scratch_pool& scratch) : session_(shared), scratch_(scratch) {}

  void run(const body& code) {
    event_timer& timer = session_.timer;
    const position_scope here({nullptr, -1, code.name});
    {
      kept_values kept;
      const scope_guard notice([&] { timer.notice_reset(); });
      const auto logged = timer.watch().in_body(true);
      if (code.iterate != nullptr) {
        code.iterate(code.object, *this);
      } else {
        time({}, {}, false, [&](cudaStream_t on) { code.enqueue(code.object, on, kept); });
      }
    }
    timer.drain(who);
    scratch_.take_back();
  }

 private:
  static constexpr const char* who = "the body, when it was called to check its outputs,";

  [[nodiscard]] cudaStream_t stream() const noexcept override { return session_.timer.stream(); }
  /// The same for all, and not the first call's.
  [[nodiscard]] std::int64_t index() const noexcept override { return 1; }
  scratch_pool& scratch() noexcept override { return scratch_; }

  /// The body doesn't know that its inputs may have been changed.
  void check(bool /*ok*/, std::string_view /*what*/) override {}

  void time(std::string_view /*name*/, const work& /*amount*/, bool /*on_host*/,
            stream_work timed) override {
    session_.timer.drain(who);
    timed(stream());
    session_.timer.drain(who);
  }

  session& session_;
  scratch_pool& scratch_;
};

}  // namespace tare::detail
