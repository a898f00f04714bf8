#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <tare/tare.hpp>

namespace binding {

namespace nb = nanobind;

/// A measurement, as a `tare._job.Job` describes it. Only making and destroying it need the GIL.
class job {
 public:
  explicit job(nb::handle described);
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  ~job();

  /// The engine's form of a body, with the set-up. It lives as long as the job.
  [[nodiscard]] tare::detail::body body(nb::handle callable);

  /// Every call from Python costs the host more than a short kernel costs the GPU. So `options`
  /// accept `host_bound`, and this takes that back where a call costs more than is ordinary.
  void judge_launch_cost(const tare::result& measured) const;

  tare::options options;
  tare::operands operands;

 private:
  nb::object setup_;
  nb::object idle_bytes_;
  nb::handle outer_idle_bytes_;
  bool rotates_;
  bool excuses_host_ = false;
  std::vector<nb::ndarray<nb::ro>> arrays_;
  tare::detail::kept_values bodies_;
};

/// From a `tare.Operand`. `kept` gets what must live as long as the operand does.
tare::operand operand_of(nb::handle described, std::vector<nb::ndarray<nb::ro>>& kept);

void add_results(nb::module_& to);

}  // namespace binding
