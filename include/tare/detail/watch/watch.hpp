#pragma once

#include <tare/detail/watch/kernel_values.hpp>
#include <tare/detail/watch/ledger.hpp>
#include <tare/detail/watch/look_ups.hpp>
#include <tare/detail/watch/random_pause.hpp>
#include <tare/detail/watch/subscription.hpp>

namespace tare::detail {

/// Work from threads that are not known to be the body's.
struct other_work {
  /// As `mention` has it; empty if there was none.
  std::string example;
  std::size_t count = 0;
  /// Of the threads, those that are not known to be unrelated either.
  std::vector<std::thread::id> unexplained;
};

/// Logs what a body asks of the driver. The callback makes no CUDA call: it only takes notes,
/// pauses, and opens the gate for a call that would wait behind it.
class watch final : listener {
 public:
  /// `given` is the stream that bodies get. This thread is the one that will call them.
  watch(bool wanted, const context_scope& scope, cudaStream_t given)
      : scope_(scope), given_(given), given_blocks_(is_blocking(scope.api(), given)) {
    const char* setting = std::getenv("TARE_WATCH");
    if (!wanted) {
      why_off_ = "options.watch is false";
    } else if (setting != nullptr && std::strcmp(setting, "0") == 0) {
      why_off_ = "TARE_WATCH is 0";
    } else if (const int status = subscription_.emplace(static_cast<listener*>(this)).status()) {
      why_off_ = status == subscription::no_library ? "libcupti.so isn't on the library path"
                 : status == cupti_has_a_subscriber
                     ? "a profiler has CUPTI's callbacks"
                     : format("CUPTI refused its callbacks, with status %d", status);
    }
  }

  watch(const watch&) = delete;
  watch& operator=(const watch&) = delete;
  ~watch() { subscription_.reset(); }

  [[nodiscard]] bool is_on() const noexcept { return why_off_.empty(); }
  /// A clause; empty while it is on.
  [[nodiscard]] const std::string& why_off() const noexcept { return why_off_; }

  /// Whether the given stream and the legacy default stream wait for each other.
  [[nodiscard]] bool given_blocks() const noexcept { return given_blocks_; }

  /// The seconds that the callback has added to the bodies' calls so far.
  [[nodiscard]] double own_time() const noexcept { return own_time_; }

  /// While the guard lives, this thread's calls are the body's, or with `false` tare's own.
  [[nodiscard]] auto in_body(bool is) noexcept {
    return scope_guard([this, before = in_body_.exchange(is)] { in_body_ = before; });
  }

  /// While the guard lives, the functions that have been called so far cost the host no callback,
  /// but for those that allocate or release.
  [[nodiscard]] auto only_allocations() {
    std::vector<unsigned> usual;
    auto held = lock();
    for (unsigned id = 0; id < functions_.size(); ++id) {
      const auto& known = functions_[id];
      if (known && (*known == nullptr || (*known)->effect < effect::allocate)) usual.push_back(id);
    }
    held.unlock();
    if (is_on()) subscription_->mute(std::move(usual));
    return scope_guard([this] {
      if (subscription_) subscription_->mute({});
    });
  }

  /// Whether other threads' calls are the body's even if nothing in the log ties them to it.
  void include_threads(bool all) {
    const auto held = lock();
    includes_threads_ = all;
  }
  void mark_unrelated(const std::vector<std::thread::id>& threads) {
    const auto held = lock();
    for (const std::thread::id each : threads) unrelated_.push_back(each);
  }

  /// From now on, reads the values that a kernel is passed, once it has been seen in a `take`.
  void read_values() noexcept { reads_values_ = true; }

  /// Begins a timed call. A call of the body's that would wait writes `ticket` to `gate`. With
  /// `pauses`, each copy that it queues behind the gate comes between two of `random_pause`.
  void begin_call(volatile std::uint64_t* gate, std::uint64_t ticket,
                  portable_random* pauses = nullptr) {
    const auto held = lock();
    log_.clear();
    gate_ = gate;
    ticket_ = ticket;
    pauses_ = pauses;
    opened_gate_ = has_line_of_wait_ = heard_ = met_other_thread_ = false;
  }

  /// Between `begin_call` and this, tare must have called the driver. A tool that finalizes CUPTI
  /// ends the callbacks without notice, and an empty log would then pass for an idle body.
  void confirm() {
    if (is_on() && !heard_) why_off_ = "another tool has ended CUPTI's callbacks";
  }

  [[nodiscard]] bool has_opened_gate() const {
    const auto held = lock();
    return opened_gate_;
  }

  /// Whether a thread that isn't the body's has been in the driver since the call began.
  [[nodiscard]] bool has_met_other_thread() const {
    const auto held = lock();
    return met_other_thread_;
  }

  /// Until the next call, nothing is logged.
  void end_call() {
    const auto held = lock();
    gate_ = nullptr;
    pauses_ = nullptr;
  }

  /// The first work of the call's that came after the host's `time`, as `mention` has it.
  [[nodiscard]] std::string work_after(double time) const {
    const auto held = lock();
    for (const logged_call& each : log_) {
      if (each.time > time && each.function->is_work()) return mention(each);
    }
    return {};
  }

  /// The call's log so far, with all that only the driver can say of it.
  call_log take() {
    call_log log;
    {
      const auto held = lock();
      log = log_;
      for (logged_call& each : log) each.reachable = each.reachable && is_alive(each.stream);
    }
    look_up_streams(log, scope_, given_);
    drop_notifications(log, given_);
    call_log made;
    for (logged_call& each : log) {
      const effect what = each.function->effect;
      if (what == effect::allocate || what == effect::allocate_pinned) made.push_back(each);
      if (what == effect::copy) look_up_memory(each, made);
      if (each.kernel != nullptr && reads_values_) learn_parameters(each.handle);
    }
    return log;
  }

  /// Whether a stream that a log has shown is still there.
  [[nodiscard]] bool is_alive(void* stream) const {
    const auto held = lock();
    return contains(streams_, stream);
  }

  /// These two give what has been seen since they were last called.
  other_work take_other_work() {
    const auto held = lock();
    return std::exchange(others_, {});
  }
  allocations take_allocations(const void* body) {
    const auto held = lock();
    allocations taken = ledger_.take(body);
    taken.may_lack_some = taken.may_lack_some || !is_on();
    return taken;
  }

 private:
  static std::unique_lock<std::recursive_mutex> lock() {
    return std::unique_lock(process_wide::cupti_subscriber().listening);
  }

  /// The driver's functions, by their ids. All measurements share the table, under the lock.
  static std::vector<std::optional<const driver_call*>>& functions_heard() noexcept {
    static std::vector<std::optional<const driver_call*>> all;
    return all;
  }

  /// The driver is asked without the lock, which a callback on another thread may be waiting for.
  void learn_parameters(void* kernel) {
    auto held = lock();
    if (!values_.lacks(kernel)) return;
    held.unlock();
    std::vector<std::size_t> sizes = parameter_sizes(scope_.api(), kernel);
    held.lock();
    values_.learn(kernel, std::move(sizes));
  }

  // In the callback.

  void on_call(unsigned id, const callback_data& data, double time) noexcept override {
    const bool is_own_thread = std::this_thread::get_id() == thread_;
    const driver_call* function = function_of(id, data.function_name);
    note(function, data, time, is_own_thread);
    if (!is_own_thread || !in_body_) return;
    const bool is_copy = function != nullptr && function->effect == effect::copy;
    if (is_copy && pauses_ != nullptr && !opened_gate_) random_pause(*pauses_);
    own_time_ += host_now() - time;
  }

  void note(const driver_call* function, const callback_data& data, double time,
            bool is_own_thread) {
    if (is_own_thread) heard_ = true;
    if (function == nullptr) return;
    const bool has_run = data.site != 0;
    if (is_own_thread && !has_run) entered_ = time;
    if (has_run ? *static_cast<const int*>(data.returned) != 0 : !function->blocks) return;
    if (is_own_thread && !in_body_ && function->effect < effect::release) return;

    logged_call call = read(*function, data, is_own_thread);
    call.time = time;
    if (is_own_thread) call.length = time - entered_;
    const bool is_bodys = is_own_thread ? in_body_.load() : is_in_context(data) && is_helpers(call);
    call.waits = is_bodys && gate_ != nullptr && would_wait(call);
    if (!has_run) return call.waits ? open_gate() : void();
    ledger_.note(call, is_bodys);
    note_what_is_gone(call);
    if (is_bodys && gate_ != nullptr) return add(call);
    // Work on its streams between two calls may be a helper's that comes late.
    if (is_own_thread || (is_bodys && (in_body_ || includes_threads_)) || !is_in_context(data))
      return;
    met_other_thread_ = true;
    if (function->is_work()) note_other(call);
  }

  const driver_call* function_of(unsigned id, const char* name) {
    if (id >= functions_.size()) functions_.resize(id + 1);
    if (!functions_[id]) functions_[id] = classify(name);
    return *functions_[id];
  }

  [[nodiscard]] bool is_in_context(const callback_data& data) const noexcept {
    return data.context == scope_.context() || data.context == scope_.whole();
  }

  logged_call read(const driver_call& function, const callback_data& data, bool is_own_thread) {
    logged_call call;
    call.function = &function;
    call.by_other_thread = !is_own_thread;
    if (function.layout != nullptr) read_arguments(function.layout, data.parameters, call);
    if (call.made != nullptr && data.site != 0) call.handle = *call.made;
    if (call.stream == nullptr) {
      const bool per_thread = std::strstr(data.function_name, "_pt") != nullptr;
      call.stream = per_thread ? cudaStreamPerThread : cudaStreamLegacy;
    }
    // The handle of a default stream names another stream in each context, or in each thread.
    const bool is_elsewhere = call.stream == cudaStreamPerThread && !is_own_thread;
    if (function.layout == nullptr) {
      call.stream = given_;
      call.reachable = false;
    } else if (is_default_stream(call.stream) &&
               (is_elsewhere || data.context != scope_.context())) {
      call.stream = data.context;
      call.reachable = false;
    }
    if (function.effect == effect::kernel) {
      call.kernel = &name_of_kernel(data.symbol_name != nullptr ? data.symbol_name : "kernel");
      call.values = values_.digest_of(call);
    }
    return call;
  }

  const std::string& name_of_kernel(std::string_view symbol) {
    std::string& name = names_[std::hash<std::string_view>()(symbol)];
    if (name.empty()) name = demangled(std::string(symbol));
    return name;
  }

  [[nodiscard]] bool is_unrelated() const {
    return contains(unrelated_, std::this_thread::get_id());
  }

  /// Whether another thread's call is for the body: it uses one of the body's streams, or forks
  /// from the timed call. Anyone may use the legacy stream, so that counts only if it is the given
  /// one, and while the body is running.
  [[nodiscard]] bool is_helpers(const logged_call& call) const {
    const auto is_awaited = [&](const logged_call& each) {
      return each.function->effect == effect::record && each.handle == call.handle;
    };
    const bool shares_stream =
        call.reachable &&
        (is_default_stream(call.stream) ? call.stream == given_ && in_body_
                                        : call.stream == given_ || is_alive(call.stream));
    const bool forks = call.function->effect == effect::stream_waits &&
                       std::any_of(log_.rbegin(), log_.rend(), is_awaited);
    return (includes_threads_ || shares_stream || forks) && !is_unrelated();
  }

  /// To free nothing or a pool's block takes no wait, nor does a wait for a stream or event that
  /// this call hasn't used.
  [[nodiscard]] bool would_wait(const logged_call& call) const {
    if (!call.function->blocks) return false;
    if (call.function->effect == effect::release)
      return call.handle != nullptr && !ledger_.is_from_pool(call.handle);
    if (call.function->effect != effect::host_waits) return true;
    if (call.handle == nullptr && (call.stream == given_ || is_default_stream(call.stream)))
      return true;
    return std::any_of(log_.rbegin(), log_.rend(), [&](const logged_call& each) {
      return call.handle != nullptr ? each.handle == call.handle : each.stream == call.stream;
    });
  }

  void open_gate() noexcept {
    *gate_ = ticket_;
    opened_gate_ = true;
  }

  void add(const logged_call& call) {
    log_.push_back(call);
    if (wants_line(call)) process_wide::cupti_subscriber().follow_up = this;
    if (call.function->effect != effect::destroy_stream) {
      if (call.reachable && !is_alive(call.stream)) streams_.push_back(call.stream);
      return;
    }
    for (logged_call& each : log_) {
      if (each.stream != call.stream || each.stream_life != 0) continue;
      each.stream_life = log_.size();
      each.reachable = false;
    }
  }

  /// Whether a copy has waited is known only later. A release isn't asked about, since the
  /// framework's allocator holds a lock then.
  [[nodiscard]] bool wants_line(const logged_call& call) const noexcept {
    return process_wide::current_framework != nullptr && !call.by_other_thread &&
           !has_line_of_wait_ && call.function->effect < effect::allocate &&
           (call.waits || call.to != nullptr);
  }

  /// Python's answer needs the GIL, whose holder may be waiting for the lock in a callback.
  void follow_up() noexcept override {
    const double began = host_now();
    const std::string line = process_wide::current_framework->calling_line();
    const auto held = lock();
    const auto own = std::find_if(log_.rbegin(), log_.rend(),
                                  [](const logged_call& each) { return !each.by_other_thread; });
    has_line_of_wait_ = own->waits;
    if (!line.empty()) own->line = &(names_[std::hash<std::string_view>()(line)] = line);
    own_time_ += host_now() - began;
  }

  void note_other(const logged_call& call) {
    ++others_.count;
    if (others_.example.empty()) others_.example = mention(call);
    std::vector<std::thread::id>& threads = others_.unexplained;
    if (!is_unrelated() && !contains(threads, std::this_thread::get_id()))
      threads.push_back(std::this_thread::get_id());
  }

  void note_what_is_gone(const logged_call& call) {
    const effect what = call.function->effect;
    if (what == effect::destroy_stream)
      streams_.erase(std::remove(streams_.begin(), streams_.end(), call.stream), streams_.end());
    if (what == effect::destroy_context) streams_.clear();
    if (what == effect::destroy_context || what == effect::unload_module) values_.forget();
  }

  const context_scope& scope_;
  cudaStream_t given_;
  bool given_blocks_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::string why_off_;
  std::atomic<bool> in_body_{false};
  // Only `thread_` uses these four.
  double own_time_ = 0;
  double entered_ = 0;
  bool heard_ = false;
  bool reads_values_ = false;

  std::vector<std::optional<const driver_call*>>& functions_ = functions_heard();
  /// The texts that logged calls point to.
  std::unordered_map<std::size_t, std::string> names_;
  kernel_values values_;

  /// Null outside a timed call.
  volatile std::uint64_t* gate_ = nullptr;
  std::uint64_t ticket_ = 0;
  portable_random* pauses_ = nullptr;
  bool opened_gate_ = false;
  bool has_line_of_wait_ = false;
  call_log log_;
  std::vector<void*> streams_;

  bool includes_threads_ = false;
  std::vector<std::thread::id> unrelated_;
  other_work others_;
  bool met_other_thread_ = false;

  ledger ledger_;

  std::optional<subscription> subscription_;
};

}  // namespace tare::detail
