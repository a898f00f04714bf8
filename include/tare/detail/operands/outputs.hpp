#pragma once

#include <tare/detail/judge/evidence.hpp>
#include <tare/detail/operands/inputs.hpp>
#include <tare/detail/operands/output_check.hpp>

namespace tare::detail {

/// All that the bodies write, `in_out` data included: who writes it, and what it is held against.
class outputs {
 public:
  /// Makes room for the baseline's results, if `comparing`.
  outputs(span<const declaration> all, bool comparing) : all_(all), comparing_(comparing) {
    for (const declaration& each : all) {
      if (each.role != role::input) written_.push_back({&each, operand_name(all, each)});
    }
    for (entry& each : written_) {
      if (comparing && !each.declared->reference) each.source = &each;
      for (entry& other : written_) {
        if (!expects(*each.declared, *other.declared)) continue;
        each.source = &other;
        each.by_baseline = other.by_candidates = false;
      }
    }
    for (entry& each : written_) {
      entry* kept = each.source;
      if (kept != nullptr && kept->of_baseline.get() == nullptr)
        kept->of_baseline = host_bytes(kept->declared->data.bytes(), kept->name);
    }
  }

  /// What one call of `body` moves, if it reads each input and writes each output once.
  [[nodiscard]] std::uint64_t bytes(std::size_t body) const noexcept {
    std::uint64_t sum = 0;
    for (const declaration& each : all_) sum += each.role == role::input ? each.data.bytes() : 0;
    for (const entry& each : written_) {
      if (each.is_written_by(body))
        sum += each.declared->data.bytes() * (each.declared->role == role::in_out ? 2 : 1);
    }
    return sum;
  }

  /// Before a new set of bodies.
  void forget() noexcept {
    checks_.clear();
    baseline_ = 0;
    has_kept_results_ = false;
  }

  /// Before an inspected call of `body`.
  void poison(std::size_t body, bool late, const inputs& read) {
    if (body >= checks_.size()) checks_.resize(body + 1);
    // A baseline that has failed gives way to the next body, if that writes the same outputs.
    const auto shared = [](const entry& each) { return each.by_baseline && each.by_candidates; };
    if (!has_kept_results_ && std::all_of(written_.begin(), written_.end(), shared))
      baseline_ = body;
    for (entry& each : written_) {
      if (late || !each.is_written_by(body)) continue;
      checks_[body].push_back(
          {&each, output_check(*each.declared, read.saved_copy_of(*each.declared), each.name,
                               read.reordering_error_of(each.declared->data), !read.are_finite())});
    }
    for (check& each : checks_[body]) each.state.prepare(late);
    TARE_CHECK(cudaDeviceSynchronize());
  }

  /// After it.
  void look(std::size_t body, evidence& gathered) {
    operand_evidence& seen = gathered.operands;
    const bool is_baseline = comparing_ && body == baseline_;
    const bool has_baseline = !is_baseline && has_kept_results_;
    std::string wrong;
    for (check& each : checks_[body]) {
      const std::optional<reference> expected = each.operand->expected(has_baseline);
      unsigned char* copy = is_baseline ? each.operand->of_baseline.get() : nullptr;
      add_sentence(wrong, each.state.look(expected, copy));
      seen.outputs_checked = seen.outputs_checked || expected.has_value();
    }
    if (checks_.size() > 2 && wrong.find("the baseline's") != std::string::npos)
      wrong += " The baseline is the first candidate whose output seemed sound.";
    if (seen.wrong_output.empty()) seen.wrong_output = wrong;
    if (is_baseline) has_kept_results_ = !gathered.is_wrong();  // a wrong one is no reference
  }

 private:
  struct entry {
    const declaration* declared;
    std::string name;
    bool by_baseline = true;
    bool by_candidates = true;
    /// The operand in which the baseline leaves this one's reference, if it does.
    entry* source = nullptr;
    host_bytes of_baseline{};

    [[nodiscard]] bool is_written_by(std::size_t body) const noexcept {
      return body == 0 ? by_baseline : by_candidates;
    }

    [[nodiscard]] std::optional<reference> expected(bool has_baseline) const {
      if (source == nullptr)
        return declared->reference ? std::optional(reference{*declared->reference}) : std::nullopt;
      if (!has_baseline) return std::nullopt;
      elements kept = source->declared->data;
      kept.data = source->of_baseline.get();
      return reference{kept, true};
    }
  };

  struct check {
    const entry* operand;
    output_check state;
  };

  span<const declaration> all_;
  bool comparing_;
  std::list<entry> written_;
  /// For each body.
  std::vector<std::list<check>> checks_;
  std::size_t baseline_ = 0;
  /// Those of its latest inspected call, which was sound.
  bool has_kept_results_ = false;
};

}  // namespace tare::detail
