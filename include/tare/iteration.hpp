#pragma once

#include <tare/detail/sample/body.hpp>
#include <tare/event.hpp>
#include <tare/memory.hpp>
#include <tare/result.hpp>
#include <tare/scope_guard.hpp>
#include <tare/stream.hpp>

namespace tare {

/// One pass through a body that has work around the clock. Only what is inside `time` and
/// `time_host` is timed. They return once the GPU has finished, so clean-up is plain C++ scope.
class iteration {
 public:
  explicit iteration(detail::iteration_services& trial) noexcept : trial_(trial) {}
  iteration(const iteration&) = delete;
  iteration& operator=(const iteration&) = delete;
  ~iteration() = default;

  /// The stream that timed calls get. Untimed work may use it too.
  [[nodiscard]] cudaStream_t stream() const noexcept { return trial_.stream(); }
  /// 0 in the first call, and one more in each. Not every iteration becomes a sample.
  [[nodiscard]] std::int64_t index() const noexcept { return trial_.index(); }

  /// Times `f(stream)`, and returns what it returns.
  template <class F>
  decltype(auto) time(F&& f) {
    return run({}, {}, false, f);
  }

  /// As a phase with a result of its own. The times of one name add up within an iteration.
  template <class F>
  decltype(auto) time(std::string_view name, F&& f) {
    return run(name, {}, false, f);
  }

  template <class F>
  decltype(auto) time(std::string_view name, const work& amount, F&& f) {
    return run(name, amount, false, f);
  }

  /// Times `f()` on the host's clock, until the GPU has finished whatever it started.
  template <class F>
  decltype(auto) time_host(std::string_view name, F&& f) {
    auto on_host = [&f](cudaStream_t) -> decltype(auto) { return f(); };
    return run(name, {}, true, on_host);
  }

  /// Device memory for `count` elements, not initialized, until this iteration ends. The pages are
  /// kept for the next iteration, and freed with the measurement.
  template <class T>
  [[nodiscard]] T* scratch(std::size_t count) {
    return static_cast<T*>(trial_.scratch().lend(checked_size(count, sizeof(T))));
  }

  /// Owns `value` until the iteration ends, so that a temporary made inside a timed call outlives
  /// the work that uses it. Kept values die in reverse order, after the body's own locals.
  template <class T>
  std::decay_t<T>& keep(T&& value) {
    return kept_.add([&]() -> std::decay_t<T> { return std::forward<T>(value); });
  }

  /// If `ok` is false, the measurement ends with this iteration, invalid and marked `wrong_result`.
  void check(bool ok, std::string_view what) { trial_.check(ok, what); }

 private:
  template <class F>
  decltype(auto) run(std::string_view name, const work& amount, bool on_host, F& f) {
    static_assert(std::is_invocable_v<F&, cudaStream_t>, "a timed call must take a cudaStream_t");
    using returned = std::invoke_result_t<F&, cudaStream_t>;
    detail::refuse_status<returned>();
    if constexpr (std::is_void_v<returned>) {
      trial_.time(name, amount, on_host, [&](cudaStream_t on) { f(on); });
    } else if constexpr (std::is_reference_v<returned>) {
      std::remove_reference_t<returned>* referred = nullptr;
      trial_.time(name, amount, on_host, [&](cudaStream_t on) {
        returned reference = f(on);
        referred = std::addressof(reference);
      });
      return static_cast<returned>(*referred);
    } else {
      std::optional<returned> value;
      trial_.time(name, amount, on_host, [&](cudaStream_t on) { value.emplace(f(on)); });
      return returned(std::move(*value));
    }
  }

  detail::iteration_services& trial_;
  detail::kept_values kept_;
};

}  // namespace tare
