#pragma once

// The way from a measurement's operands to their probe.

#include <tare/detail/engine.hpp>
#include <tare/detail/operands/declaration.hpp>

namespace tare::detail {

using owned_probe = std::shared_ptr<probe>;

/// Throws for operands that are wrong in any way that needs no GPU to see. It borrows `all`.
template <class Unused>
owned_probe make_operand_probe(span<const declaration> all, returned_values* returns, mode how,
                               bool comparing);

/// A pass outside a measurement. It waits for the device before and after.
TARE_DETAIL_ENTRY pass_figures run_alone(const pass& job);

/// Each operand brings one, so that a program without operands has none of the probe's code.
using probe_maker = owned_probe (*)(span<const declaration>, returned_values*, mode, bool);

struct operand_list {
  std::vector<declaration> all;
  probe_maker make_probe = nullptr;
  /// To be compared as well, unless it is null.
  returned_values* returns = nullptr;
};

/// The probes of one measurement: that of its operands, if it has any, and then any `other`.
class probe_set {
 public:
  probe_set(const operand_list& operands, const options& given, bool comparing,
            probe* other = nullptr) {
    if (operands.make_probe != nullptr) {
      owned_ = operands.make_probe({operands.all.data(), operands.all.size()}, operands.returns,
                                   given.mode, comparing);
      all_[count_++] = owned_.get();
    }
    if (other != nullptr) all_[count_++] = other;
  }

  [[nodiscard]] span<probe* const> get() const noexcept { return {all_.data(), count_}; }

 private:
  owned_probe owned_;
  std::array<probe*, 2> all_{};
  std::size_t count_ = 0;
};

template <class T>
elements elements_of(const T* data, std::size_t count) noexcept {
  return {data, count, encoding_of<T>()};
}

/// What `data()` points to.
template <class Container>
using element_of =
    std::remove_cv_t<std::remove_pointer_t<decltype(std::declval<Container&>().data())>>;

}  // namespace tare::detail

#ifdef TARE_DETAIL_DEFINES_ENTRIES
// clang-format off
#include <tare/detail/base/unoptimized_begin.hpp>
#include <tare/detail/operands/probe.hpp>
#include <tare/detail/base/unoptimized_end.hpp>
// clang-format on

namespace tare::detail {

template <class Unused>
owned_probe make_operand_probe(span<const declaration> all, returned_values* returns, mode how,
                               bool comparing) {
  return std::make_shared<operand_probe<Unused>>(all, returns, how, comparing);
}

TARE_DETAIL_ENTRY pass_figures run_alone(const pass& job) {
  if (job.count == 0) return {};
  if (job.data.data == nullptr) misuse("the data to fill or scan is a null pointer.");
  const context_scope scope(nullptr, std::nullopt);
  TARE_CHECK(cudaDeviceSynchronize());
  return pass_runner().run(job);
}

#ifdef TARE_DETAIL_BUILD_ENGINE
template owned_probe make_operand_probe<void>(span<const declaration>, returned_values*, mode,
                                              bool);
#endif

}  // namespace tare::detail
#endif
