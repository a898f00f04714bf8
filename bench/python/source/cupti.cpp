// The module tare._cupti.

#include <tare/cupti.hpp>

#include "job.hpp"

namespace binding {
namespace {

namespace detail = tare::detail;

/// Goes before the explanation, which would else name the host as the limit of any short kernel.
class launch_cost_probe final : public detail::probe {
 public:
  explicit launch_cost_probe(const job& given) : given_(given) {}
  void look_further(const tare::result& timed,
                    detail::function_ref<void()> /*call_again*/) override {
    given_.judge_launch_cost(timed);
  }

 private:
  const job& given_;
};

tare::cupti::explanation explain(nb::handle described, nb::handle callable,
                                 const std::vector<std::string>& metrics) {
  job given(described);
  const nb::gil_scoped_release unlocked;
  launch_cost_probe launch_cost(given);
  detail::explain_probe explaining(metrics, given.options);
  const detail::probe_set first(given.operands, given.options, false, &launch_cost);
  std::vector<detail::probe*> probes(first.get().begin(), first.get().end());
  probes.push_back(&explaining);
  const tare::result measured =
      detail::run(given.body(callable), given.options, 0, {probes.data(), probes.size()});
  return tare::cupti::explanation(
      {explaining.explained(measured), explaining.activities, tare::duration(explaining.busy)});
}

}  // namespace
}  // namespace binding

NB_MODULE(_cupti, made) { made.def("explain", binding::explain); }
