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
class job final : tare::detail::framework {
 public:
  explicit job(nb::handle described);
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  ~job();

  /// The engine's form of a body, with the set-up. It lives as long as the job.
  [[nodiscard]] tare::detail::body body(nb::handle callable);

  tare::options options;
  tare::operands operands;

 private:
  std::size_t idle_bytes() override;
  bool begin_capture(cudaStream_t stream) override;
  void after_capture(cudaStream_t stream) override;

  nb::handle described_;
  nb::object setup_;
  framework* outer_ = nullptr;
  bool rotates_;
  std::vector<nb::ndarray<nb::ro>> arrays_;
  tare::detail::kept_values bodies_;
};

/// From a `tare.Operand`. `kept` gets what must live as long as the operand does.
tare::operand operand_of(nb::handle described, std::vector<nb::ndarray<nb::ro>>& kept);

void add_results(nb::module_& to);

}  // namespace binding
