#pragma once

#include <tare/detail/operands/spare_memory.hpp>

namespace tare::detail {

/// A place in an answer: an operand that bodies write, or an array that they return.
struct slot {
  std::string name;
  std::optional<detail::tolerance> tolerance{};
  /// A `returned_array`'s; empty for an operand.
  std::string kind{};

  [[nodiscard]] bool is_returned() const noexcept { return !kind.empty(); }
};

/// What one call gave, slot by slot, where the device can reach it. A slot may be empty, and so may
/// the last ones be missing. The next call overwrites it, unless it has been held.
class answer {
 public:
  void add(const elements& data, const std::string& name, bool copies = false) {
    names_.push_back(name);
    copies_.emplace_back(copies ? data : elements{}, name);
    parts_.push_back(copies ? copies_.back().get() : data);
  }

  void drop(std::size_t at) noexcept {
    if (at >= parts_.size()) return;
    parts_[at] = {};
    copies_[at] = {};
  }

  void hold() {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (!has(i) || copies_[i].get().data != nullptr) continue;
      copies_[i] = kept_elements(parts_[i], names_[i]);
      parts_[i] = copies_[i].get();
    }
  }

  [[nodiscard]] bool has(std::size_t at) const noexcept {
    return at < parts_.size() && parts_[at].data != nullptr;
  }
  [[nodiscard]] const elements& operator[](std::size_t at) const noexcept { return parts_[at]; }
  [[nodiscard]] std::size_t size() const noexcept { return parts_.size(); }

 private:
  std::vector<elements> parts_;
  std::vector<kept_elements> copies_;
  std::vector<std::string> names_;
};

}  // namespace tare::detail
