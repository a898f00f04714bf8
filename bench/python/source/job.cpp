#include "job.hpp"

#include <tare/detail/base/validation.hpp>

namespace binding {
namespace {

/// That of the job that this thread is running.
thread_local nb::handle current_idle_bytes;

template <class Enum>
Enum named(const std::string& name, const char* option, Enum last) {
  std::string known;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (name == to_string(static_cast<Enum>(i))) return static_cast<Enum>(i);
    known += (i > 0 ? ", " : "") + std::string(to_string(static_cast<Enum>(i)));
  }
  throw std::invalid_argument(option + (" can't be \"" + name + "\". The choices are: ") + known +
                              '.');
}

/// Takes the options out of a dictionary, one by one.
class keywords {
 public:
  explicit keywords(nb::handle given) : left_(given.attr("copy")()) {}

  /// `value` stays as it is if that option is missing or None.
  template <class T>
  void take(const char* name, T& value, const char* kind) {
    const nb::object given = left_.attr("pop")(name, nb::none());
    if (given.is_none() || nb::try_cast(given, value)) return;
    throw nb::type_error(
        (name + (" must be " + std::string(kind)) + ", not " + nb::repr(given).c_str() + '.')
            .c_str());
  }

  void require_all_taken() const {
    for (const nb::handle name : left_)
      throw nb::type_error(
          ("tare has no option " + std::string(nb::repr(name).c_str()) + '.').c_str());
  }

 private:
  nb::object left_;
};

tare::options options_of(nb::handle dictionary) {
  tare::options made;
  std::string mode = to_string(made.mode);
  std::string load = to_string(made.load);
  double max_time = made.max_time.count();
  std::uintptr_t stream = 0;
  std::vector<std::string> accept;
  keywords given(dictionary);
  given.take("mode", mode, "a string");
  given.take("load", load, "a string");
  given.take("precision", made.precision, "a number");
  given.take("max_time", max_time, "a number of seconds");
  given.take("min_effect", made.min_effect, "a number");
  given.take("bytes", made.bytes, "an int, 0 or more");
  given.take("flops", made.flops, "a number");
  given.take("items", made.items, "an int, 0 or more");
  given.take("samples", made.samples, "an int");
  given.take("stream", stream, "a stream");
  given.take("device", made.device, "an int");
  given.take("batch_size", made.batch_size, "an int");
  given.take("lockstep", made.lockstep, "True or False");
  given.take("accept", accept, "a list of pitfalls' names");
  given.take("gate", made.gate, "True or False");
  given.require_all_taken();
  made.mode = named(mode, "mode", tare::mode::graph);
  made.load = named(load, "load", tare::load::sustained);
  made.max_time = tare::duration(max_time);
  made.stream = reinterpret_cast<cudaStream_t>(stream);
  for (const std::string& name : accept)
    made.accept |= named(name, "accept", tare::pitfall::light_load);
  return made;
}

/// What it returns is dropped at once: the frameworks free memory in the stream's order.
void call(nb::handle callable) {
  const nb::gil_scoped_acquire gil;
  callable();
}

}  // namespace

job::job(nb::handle described)
    : options(options_of(described.attr("options"))),
      setup_(described.attr("setup")),
      idle_bytes_(described.attr("idle_bytes")),
      rotates_(nb::cast<bool>(described.attr("rotates"))) {
  for (const nb::handle each : described.attr("operands")) operands.add(operand_of(each, arrays_));
  excuses_host_ = !tare::detail::repeats_calls(options.mode) && options.load == tare::load::burst &&
                  !options.accept.has(tare::pitfall::host_bound);
  if (excuses_host_) options.accept |= tare::pitfall::host_bound;
  outer_idle_bytes_ = std::exchange(current_idle_bytes, idle_bytes_);
}

job::~job() { current_idle_bytes = outer_idle_bytes_; }

tare::detail::body job::body(nb::handle callable) {
  const auto timed = [this, callable](cudaStream_t) {
    if (rotates_) ++tare::detail::process_wide::rotation_uses;
    call(callable);
  };
  const auto prepared = [this, timed](tare::iteration& it) {
    call(setup_);
    it.time(timed);
  };
  return setup_.is_none() ? tare::detail::erase(bodies_.add([&] { return timed; }))
                          : tare::detail::erase(bodies_.add([&] { return prepared; }));
}

void job::judge_launch_cost(const tare::result& measured) const {
  // A module's or an autotuned kernel's call takes some tens of µs, and more after a rest.
  constexpr tare::duration ordinary = std::chrono::microseconds(250);
  if (!excuses_host_ || !measured.has(tare::pitfall::host_bound)) return;
  // In place, since comparisons and rankings can't be given other results.
  auto& findings = const_cast<std::vector<tare::finding>&>(measured.findings());
  const auto is_about_host = [](const tare::finding& each) {
    return each.pitfall == tare::pitfall::host_bound;
  };
  // One that names samples is about a few slow calls, and not about the usual one.
  const auto is_ordinary = [&](const tare::finding& each) {
    return is_about_host(each) && each.samples.empty() && measured.enqueue_time() < ordinary;
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_ordinary), findings.end());
  for (tare::finding& each : findings) each.accepted = each.accepted && !is_about_host(each);
}

}  // namespace binding

// The linker sends the engine's look at the card's memory here. What a framework's allocator holds
// idle counts as free, so that a leak shows even while a warm cache serves it. The engine looks
// after each sample, so Ctrl-C is also noticed here while a graph is replayed.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" cudaError_t __real_cudaMemGetInfo(std::size_t* free, std::size_t* total);
extern "C" cudaError_t __wrap_cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const cudaError_t status = __real_cudaMemGetInfo(free, total);
  if (status != cudaSuccess || !binding::current_idle_bytes) return status;
  const nanobind::gil_scoped_acquire gil;
  *free = std::min(*total, *free + nanobind::cast<std::size_t>(binding::current_idle_bytes()));
  return status;
}
// NOLINTEND(bugprone-reserved-identifier)
