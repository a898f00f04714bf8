// The module tare._engine. The GIL is held only while Python's own code runs.

#include <tare/detail/cuda/context.hpp>
#include <tare/energy.hpp>

#include "job.hpp"

namespace binding {
namespace {

namespace detail = tare::detail;

tare::result measure(nb::handle described, nb::handle callable) {
  job given(described);
  const nb::gil_scoped_release unlocked;
  const detail::probe_set probes(given.operands, given.options, false);
  return detail::run(given.body(callable), given.options, 0, probes.get());
}

tare::comparison compare(nb::handle described, nb::handle baseline, nb::handle candidate) {
  job given(described);
  const nb::gil_scoped_release unlocked;
  const detail::operand_list compared = given.to_compare();
  const detail::probe_set probes(compared, given.options, true);
  return detail::run(given.body(baseline), {given.body(candidate)}, given.options, 0, false,
                     probes.get())
      .front();
}

tare::ranking rank(nb::handle described,
                   const std::vector<std::pair<std::string, nb::handle>>& named) {
  job given(described);
  const nb::gil_scoped_release unlocked;
  std::vector<detail::body> all;
  for (const auto& [name, callable] : named) all.emplace_back(given.body(callable)).name = &name;
  const detail::operand_list compared = given.to_compare();
  const detail::probe_set probes(compared, given.options, true);
  return tare::ranking(detail::run_race(all, given.options, 0, false, probes.get()));
}

tare::energy measure_energy(nb::handle described, nb::handle callable) {
  job given(described);
  const nb::gil_scoped_release unlocked;
  return tare::energy(detail::run_energy(given.body(callable), given.options, given.operands, 0));
}

/// Raises NoDevice if there is no GPU. It makes no context.
int usable_device(std::optional<int> wanted) {
  if (wanted.value_or(0) < 0) throw nb::value_error("device must be 0 or more.");
  detail::require_device(wanted.value_or(0), "device");
  return wanted ? *wanted : detail::current_device();
}

/// It is never destroyed, since the frameworks keep memory for each stream that they have seen.
std::uintptr_t lasting_stream(int device) {
  const detail::context_scope scope(nullptr, device);
  cudaStream_t made = nullptr;
  TARE_CHECK(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  return reinterpret_cast<std::uintptr_t>(made);
}

}  // namespace
}  // namespace binding

NB_MODULE(_engine, made) {
  using namespace binding;
  made.attr("version") = TARE_VERSION;
  const nb::exception<tare::error> error(made, "Error", PyExc_RuntimeError);
  const nb::exception<tare::out_of_memory> out_of_memory(made, "OutOfMemory", error);
  const nb::exception<tare::no_device> no_device(made, "NoDevice", error);
  const nb::exception<tare::context_lost> context_lost(made, "ContextLost", error);
  add_results(made);

  made.def("measure", measure);
  made.def("compare", compare);
  made.def("rank", rank);
  made.def("measure_energy", measure_energy);
  made.def("usable_device", usable_device, nb::arg().none());
  made.def("lasting_stream", lasting_stream);
  made.def("l2_bytes",
           [](int device) { return detail::device_attribute(cudaDevAttrL2CacheSize, device); });
}
