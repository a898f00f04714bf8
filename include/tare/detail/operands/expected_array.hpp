#pragma once

#include <tare/detail/operands/answer.hpp>
#include <tare/detail/operands/error_rule.hpp>
#include <tare/detail/operands/pass_runner.hpp>
#include <tare/detail/operands/wording.hpp>
#include <tare/output_error.hpp>

namespace tare::detail {

/// One body's noise, as `error_rule.hpp` defines it.
struct noise {
  /// The root mean square in units, and as a share of the values'.
  double in_units = 0;
  double share = 0;
};

/// What is thought of one slot of an answer.
struct grading {
  detail::grade grade = detail::grade::right;
  /// Empty if the slot wasn't compared.
  std::optional<output_error> error{};
  /// In last places of the values' root mean square.
  double size = 0;
  /// Unless it is right: what follows "differs from ...".
  std::string text{};
};

inline bool any_is_wrong(const std::vector<grading>& all) noexcept {
  return std::any_of(all.begin(), all.end(),
                     [](const grading& each) { return each.grade == grade::wrong; });
}

/// One slot of a reference: its values, and as much as has been measured of their units.
class expected_array {
 public:
  /// With `is_given`, the values are the user's, not a body's.
  expected_array(pass_runner& passes, const elements& values, slot place, const input_scale& inputs,
                 bool is_given)
      : passes_(passes),
        values_(values),
        slot_(std::move(place)),
        inputs_(inputs),
        is_given_(is_given) {}

  /// Whether nudges could change its grades.
  [[nodiscard]] bool takes_nudges() const noexcept {
    return units_.get() != nullptr && !nudges_tell_nothing_;
  }

  /// Makes the units for answers of that type. It comes ahead of `widen`.
  void prepare(const encoding& of_answers) {
    if (slot_.tolerance || units_.get() != nullptr) return;
    type_ = of_answers.mantissa_bits <= values_.type.mantissa_bits ? of_answers : values_.type;
    nudges_tell_nothing_ = inputs_.nudge == 0;
    start_units();
  }

  /// Takes a body's answers to no nudge and to two opposite ones.
  void widen(const elements& middle, const elements& one, const elements& opposite) {
    pass job = over_nudges(pass::step::widen_units, middle, one, opposite);
    job.relative = precision_of(type_);
    job.move_scale = type_.is_integer() ? 1 : std::min(1.0, precision_of(type_) / inputs_.nudge);
    moves_.merge(passes_.run(job));
  }

  /// Completes the units, after some calls of `widen`.
  void settle(bool is_last) {
    nudges_tell_nothing_ = is_scrambled(moves_) || (is_last && moves_.counted == 0);
    nudges_tell_nothing_ ? start_units() : find_floors();
  }

  [[nodiscard]] pass_figures noise_of(const elements& middle, const elements& one,
                                      const elements& opposite) const {
    pass job = over_nudges(pass::step::find_noise, middle, one, opposite);
    job.absolute = least_;
    return passes_.run(job);
  }

  /// From the sum of `noise_of` over so many `pairs`.
  [[nodiscard]] noise noise_from(const pass_figures& seen, int pairs) const {
    if (is_scrambled(seen) || seen.counted == 0) return {};
    return {std::sqrt(seen.in_units / pairs / static_cast<double>(values_.scalars())),
            std::sqrt(seen.errors / seen.values)};
  }

  /// The noise of the body that gave the values.
  noise fine_noise;
  noise coarse_noise;

  /// Without the `own` noise of the body that gave it, under coarse nudges, only a grade of `right`
  /// is final.
  grading grade_of(const elements& got, const std::optional<noise>& own) {
    if (slot_.tolerance) return by_tolerance(got, *slot_.tolerance);
    if (units_.get() == nullptr && passes_.are_identical(got, values_))
      return {grade::right, output_error{}};
    prepare(got.type);
    const error_limits limits = limits_for(type_);
    const auto errors_with = [&](double unit) { return compare(got, {0, least_ = unit}, 0); };
    pass_figures seen = errors_with(least_unit(type_));
    if (limits.size_of(seen, got.scalars()) > limits.accurate && !type_.is_integer()) {
      seen = errors_with(least_ + limits.unit_among(size_of_terms(seen)));
    }
    const double size = limits.size_of(seen, got.scalars());
    auto [accurate, most] =
        limits.unmeasured(seen, got.scalars(), slot_.is_returned() && type_.is_narrow());
    if (!nudges_tell_nothing_) {
      const bool is_rounded = is_given_ && values_.type.is_narrow();
      std::tie(accurate, most) =
          limits.measured(is_rounded ? limits.few_roundings : fine_noise.in_units,
                          coarse_noise.in_units, own ? std::optional(own->in_units) : std::nullopt);
    }
    grading made = figures_of(got, seen, size > 0 ? accurate / size : 1);
    if (size <= accurate) return made;
    made.grade = size <= most ? grade::less_accurate : grade::wrong;
    if (own) made.text = text_of(got, made, seen, most * limits.worst_margin, *own);
    return made;
  }

 private:
  static bool is_scrambled(const pass_figures& moves) noexcept {
    return moves.errors > scrambled_share * scrambled_share * moves.values;
  }

  /// The size of the terms that the values may be sums of. It is the values' own, but no more than
  /// the inputs', since a mask or a mark is no sum. Unknown inputs are taken to be near 1.
  [[nodiscard]] double size_of_terms(const pass_figures& seen) const noexcept {
    const double typical = std::sqrt(seen.values / static_cast<double>(values_.scalars()));
    return nudges_tell_nothing_ ? std::max(seen.most, std::min(typical, 1.0))
                                : std::min(std::max(seen.most, typical), inputs_.largest_value);
  }

  [[nodiscard]] pass with_units(pass job) const noexcept {
    job.units = static_cast<std::uint16_t*>(units_.get());
    if (job.units != nullptr && !type_.is_integer()) job.floors = job.units + values_.scalars();
    return job;
  }

  [[nodiscard]] pass over_nudges(pass::step what, const elements& middle, const elements& one,
                                 const elements& opposite) const noexcept {
    pass job = with_units(pass_over(what, one, middle));
    job.opposite = opposite.array();
    return job;
  }

  void start_units() {
    const std::uint64_t count = values_.scalars() + values_.scalars() / unit_group + 1;
    if (units_.get() == nullptr)
      units_ = spare_memory(count * sizeof(std::uint16_t), "the errors to allow in " + slot_.name);
    pass job = with_units(pass_over(pass::step::start_units, values_));
    job.relative = precision_of(type_);
    passes_.run(job);
    find_floors();
  }

  void find_floors() {
    if (!type_.is_integer()) passes_.run(with_units(pass_over(pass::step::find_floors, values_)));
  }

  [[nodiscard]] pass_figures compare(const elements& got, const tolerance& more,
                                     double bound) const {
    pass job = with_units(pass_over(pass::step::compare, got, values_));
    job.relative = more.relative;
    job.absolute = more.absolute;
    job.bound = bound;
    return passes_.run(job);
  }

  /// The errors could be `room` times as large.
  [[nodiscard]] grading figures_of(const elements& got, const pass_figures& seen,
                                   double room) const {
    if (seen.counted == 0) return {grade::right, output_error{}};
    constexpr double where_none_is_allowed = 1e100;  // an error over a unit of next to 0
    if (seen.worst > where_none_is_allowed) room = 0;
    const double share = std::sqrt(seen.errors / std::max(seen.values, 1e-300));
    return {grade::right, output_error{seen.worst_error, seen.worst_error * room, share},
            got.type.is_integer() ? 0 : share / precision_of(got.type)};
  }

  [[nodiscard]] grading by_tolerance(const elements& got, const tolerance& allowed) const {
    const pass_figures seen = compare(got, allowed, 1);
    grading made = figures_of(got, seen, seen.worst > 0 ? 1 / seen.worst : 1);
    if (seen.faults.count == 0) return made;
    const double expected = value_of(values_.type, download_bits(values_, seen.faults.first));
    made.grade = grade::wrong;
    made.text =
        "in " + tally_text(seen.faults, got,
                           mismatch(got, seen.faults.first) +
                               format(", with a tolerance of %.3g",
                                      allowed.absolute + allowed.relative * std::abs(expected)));
    return made;
  }

  [[nodiscard]] std::string mismatch(const elements& got, std::uint64_t at) const {
    const bool unwritten = download_bits(got, at) == poison_bits(got.type, at, false);
    return format("is %s%s where %s was expected", value_text(got, at).c_str(),
                  unwritten ? " (tare's poison, so it was not written)" : "",
                  value_text(values_, at).c_str());
  }

  /// `bound` is the most that one element may be off by.
  [[nodiscard]] std::string text_of(const elements& got, const grading& made,
                                    const pass_figures& seen, double bound,
                                    const noise& own) const {
    if (seen.worst > bound) {
      const tally beyond = compare(got, {0, least_}, bound).faults;
      return "in " + tally_text(beyond, got, mismatch(got, beyond.first));
    }
    std::string text = format("by %.2g of the values' size.", made.error->relative);
    if (nudges_tell_nothing_ || own.share == 0) {
      text += " How much of that is rounding couldn't be measured.";
    } else {
      append(text, " Its own rounding errors are about %.2g", own.share);
      text += is_given_ ? "."
                        : format(", and the baseline's %.2g.",
                                 std::max(fine_noise.share, coarse_noise.share));
    }
    return text + format(" The worst element, %s, %s.", place_text(got, seen.worst_at).c_str(),
                         mismatch(got, seen.worst_at).c_str());
  }

  pass_runner& passes_;
  elements values_;
  slot slot_;
  input_scale inputs_;
  bool is_given_;
  /// The less precise of the answers' and the values'.
  encoding type_{};
  /// The units, and after them their floors. There are none until an answer has differed.
  spare_memory units_;
  /// What is added to every unit.
  double least_ = 0;
  pass_figures moves_;
  /// If so, a unit is only the last place.
  bool nudges_tell_nothing_ = false;
};

}  // namespace tare::detail
