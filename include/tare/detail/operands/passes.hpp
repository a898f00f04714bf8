#pragma once

// All that tare does to users' data on the device: passes over arrays, element by element.
//
// Users needn't compile with nvcc, so .ci/ptx turns this file into passes_ptx.hpp. Run it after any
// change here, or in scalars.hpp or encoding.hpp.

#include <tare/detail/operands/scalars.hpp>

namespace tare::detail {

/// Scalars that the device can reach.
struct scalar_array {
  void* data = nullptr;
  encoding type{};

  [[nodiscard]] std::uint64_t bits(std::uint64_t index) const noexcept {
    if (type.bytes == 1) return static_cast<const std::uint8_t*>(data)[index];
    if (type.bytes == 2) return static_cast<const std::uint16_t*>(data)[index];
    if (type.bytes == 4) return static_cast<const std::uint32_t*>(data)[index];
    return static_cast<const std::uint64_t*>(data)[index];
  }

  void set(std::uint64_t index, std::uint64_t to) const noexcept {
    if (type.bytes == 1) static_cast<std::uint8_t*>(data)[index] = static_cast<std::uint8_t>(to);
    if (type.bytes == 2) static_cast<std::uint16_t*>(data)[index] = static_cast<std::uint16_t>(to);
    if (type.bytes == 4) static_cast<std::uint32_t*>(data)[index] = static_cast<std::uint32_t>(to);
    if (type.bytes == 8) static_cast<std::uint64_t*>(data)[index] = to;
  }
};

/// The elements that have some fault: how many, and the first and last scalar that has it.
struct tally {
  std::uint64_t count = 0;
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;

  /// An element's scalars come in order, from `element` on.
  void add(std::uint64_t scalar, std::uint64_t element) noexcept {
    merge({count == 0 || last < element ? 1U : 0U, scalar, scalar});
  }

  void merge(const tally& more) noexcept {
    count += more.count;
    if (more.first < first) first = more.first;
    if (more.last > last) last = more.last;
  }
};

/// What a pass has found. Each step says which of these it gives.
struct pass_figures {
  tally faults;
  std::uint64_t counted = 0;
  std::uint64_t digest = 0;
  /// Sums of squares: of errors in their units, of errors as they are, and of values.
  double in_units = 0;
  double errors = 0;
  double values = 0;
  double largest_error = 0;
  /// The range of some values.
  double least = 1.7e308;
  double most = -1.7e308;
  /// The error that is largest in its unit: in that, as it is, and its scalar.
  double worst = 0;
  double worst_error = 0;
  std::uint64_t worst_at = 0;

  void include(double value) noexcept {
    if (value < least) least = value;
    if (value > most) most = value;
  }

  void merge(const pass_figures& more) noexcept {
    if (more.least < least) least = more.least;
    if (more.most > most) most = more.most;
    faults.merge(more.faults);
    counted += more.counted;
    digest += more.digest;
    in_units += more.in_units;
    errors += more.errors;
    values += more.values;
    if (more.largest_error > largest_error) largest_error = more.largest_error;
    if (more.worst > worst || (more.worst == worst && more.worst_at < worst_at)) {
      worst = more.worst;
      worst_error = more.worst_error;
      worst_at = more.worst_at;
    }
  }
};

/// Units are kept for each scalar, as a double's exponent and five bits of its mantissa. Their
/// floors are kept for groups of this many.
inline constexpr std::uint64_t unit_group = 32;

/// One pass. Unless a step says otherwise, it reads `data` and holds it against `other`.
struct pass {
  enum class step : std::uint64_t {
    // These write `data`.
    fill,
    poison,
    copy,
    // These write `units` or `floors`.
    start_units,
    widen_units,
    find_floors,
    // These only read.
    touch,
    survey_input,
    survey_output,
    find_nans,
    find_changes,
    find_poison_twice,
    compare,
    find_noise,
  };

  step what;
  scalar_array data;
  /// Elements of `data`.
  std::uint64_t count;
  scalar_array other{};
  /// For the steps that take a body's answers to two opposite nudges: `data` is one, this is the
  /// other, and `other` is its answer without a nudge.
  scalar_array opposite{};
  std::uint16_t* units = nullptr;
  std::uint16_t* floors = nullptr;
  /// Of the random draws.
  std::uint64_t key = 0;
  /// To fill with a scale that varies: the scalars in a row.
  std::uint64_t columns = 0;
  /// To copy with changes: the most steps of a nudge, which is a power of two, or 0.
  std::uint64_t nudge = 0;
  bool doubles = false;
  /// No change takes a value out of this range.
  double least = 0;
  double most = 0;
  bool shrinks = false;
  bool resamples = false;
  /// Of the poison, or of the nudge.
  bool inverse = false;
  /// A scalar's unit is that in `units`, plus `absolute + relative * |other|`.
  double relative = 0;
  double absolute = 0;
  /// The units that an error may have before it is a fault.
  double bound = 0;
  /// By how much a unit is smaller than what a nudge moves a scalar by.
  double move_scale = 0;

  [[nodiscard]] bool writes_data() const noexcept { return what <= step::copy; }
  [[nodiscard]] bool gives_figures() const noexcept {
    return what >= step::touch || what == step::widen_units;
  }

  /// Takes every `stride`-th element, from `begin` on.
  void run(std::uint64_t begin, std::uint64_t stride, pass_figures& found) const noexcept {
    const auto count_faults = [&](auto is_fault) {
      for (std::uint64_t element = begin; element < count; element += stride) {
        const std::uint64_t first = element * data.type.parts;
        for (std::uint64_t i = first; i < first + data.type.parts; ++i) {
          if (is_fault(i)) found.faults.add(i, first);
        }
      }
    };
    const auto up_to = [&](std::uint64_t end, auto act) {
      for (std::uint64_t i = begin; i < end; i += stride) act(i);
    };
    using at = std::uint64_t;
    switch (what) {
      case step::fill:
        return up_to(scalars(), [&](at i) { data.set(i, filled(i)); });
      case step::poison:
        return up_to(scalars(), [&](at i) { data.set(i, poison_bits(data.type, i, inverse)); });
      case step::copy:
        return up_to(scalars(), [&](at i) { data.set(i, copied(i)); });
      case step::start_units:
        return up_to(scalars(), [&](at i) { units[i] = packed(last_place(data.bits(i))); });
      case step::widen_units:
      case step::find_noise:
        return up_to(scalars(), [&](at i) { take_nudges(i, found); });
      case step::find_floors:
        return up_to((scalars() - 1) / unit_group + 1, [&](at group) { find_floor(group); });
      case step::touch:
        return up_to(scalars(), [&](at i) { found.digest += data.bits(i); });
      case step::survey_input:
        return count_faults([&](at i) { return survey_input(data.bits(i), found); });
      case step::survey_output:
        return count_faults([&](at i) { return survey_output(i, found); });
      case step::find_nans:
        return count_faults([&](at i) { return is_nan(data.type, data.bits(i)); });
      case step::find_changes:
        return count_faults([&](at i) { return data.bits(i) != other.bits(i); });
      case step::find_poison_twice:
        return count_faults([&](at i) { return has_poison_twice(i, found); });
      case step::compare:
        return count_faults([&](at i) { return compare(i, found); });
    }
  }

  [[nodiscard]] std::uint64_t scalars() const noexcept { return count * data.type.parts; }

 private:
  static constexpr std::uint64_t unit_shift = 47;

  static double size_of(double value) noexcept { return value < 0 ? -value : value; }

  /// Bounded, so that no sum overflows.
  static double square(double value) noexcept {
    return size_of(value) < 1e140 ? value * value : 1e280;
  }

  static std::uint16_t packed(double unit) noexcept {
    return static_cast<std::uint16_t>(same_bits<std::uint64_t>(unit) >> unit_shift);
  }

  /// A varied scale is halved up to three times for a row, and as often again for each eighth of
  /// it.
  [[nodiscard]] std::uint64_t filled(std::uint64_t i) const noexcept {
    if (columns == 0) return random_bits(data.type, draw(key, i));
    const std::uint64_t scales = draw(~key, i / columns);
    const std::uint64_t eighth = 8 * (i % columns) / columns;
    return random_bits(data.type, draw(key, i), (scales >> 16U & 3U) + (scales >> 2 * eighth & 3U));
  }

  [[nodiscard]] std::uint64_t copied(std::uint64_t i) const noexcept {
    const std::uint64_t drawn = resamples || nudge > 0 ? draw(key, i) : 0;
    std::uint64_t bits = other.bits(resamples ? drawn % scalars() : i);
    if (shrinks && is_finite(data.type, bits)) bits = shrunk(bits);
    if (nudge == 0) return bits;
    const std::uint64_t steps = (1 + (drawn & (nudge - 1))) * (doubles ? 2 : 1);
    const std::uint64_t out = nudged(data.type, bits, steps, true);
    const std::uint64_t in = nudged(data.type, bits, steps, false);
    if (!is_in_range(out) || !is_in_range(in)) return bits;
    return (drawn >> 63U != 0) != inverse ? out : in;
  }

  [[nodiscard]] bool is_in_range(std::uint64_t bits) const noexcept {
    const double value = value_of(data.type, bits);
    return value >= least && value <= most;
  }

  /// Towards 0, or the end of the range that is nearest to it: the farthest value by half of the
  /// way, and nearer ones by more, so that what a norm gives changes too.
  [[nodiscard]] std::uint64_t shrunk(std::uint64_t bits) const noexcept {
    const double centre = least > 0 ? least : most < 0 ? most : 0;
    const double reach = most - centre > centre - least ? most - centre : centre - least;
    const double offset = value_of(data.type, bits) - centre;
    return offset == 0 ? bits
                       : bits_of(data.type, centre + offset / 4 * (1 + size_of(offset) / reach));
  }

  /// Faults aren't finite. It gives the range, and counts what isn't zero, and in its digest what
  /// is no whole number.
  bool survey_input(std::uint64_t own, pass_figures& found) const noexcept {
    const encoding& type = data.type;
    found.counted += is_zero(type, own) ? 0U : 1U;
    if (!is_finite(type, own)) return true;
    found.include(value_of(type, own));
    const double size = size_of(value_of(type, own));
    if (size < 1e18 && size != static_cast<double>(static_cast<std::int64_t>(size))) ++found.digest;
    return false;
  }

  /// Faults are surely unwritten. An integer may equal the poison by chance, so there that takes
  /// eight bytes in a row. It counts NaNs and such integers, and gives a digest of all.
  bool survey_output(std::uint64_t i, pass_figures& found) const noexcept {
    const std::uint64_t own = data.bits(i);
    const encoding& type = data.type;
    found.digest += draw(own, i);
    if (!type.is_integer() && is_finite(type, own)) return false;
    const bool is_poison = own == poison_bits(type, i, inverse);
    found.counted += is_poison || is_nan(type, own) ? 1U : 0U;
    if (!type.is_integer() || !is_poison) return is_poison;
    std::uint64_t low = i;
    std::uint64_t high = i + 1;
    const auto is_short = [&] { return (high - low) * type.bytes < 8; };
    while (is_short() && low > 0 && data.bits(low - 1) == poison_bits(type, low - 1, inverse))
      --low;
    while (is_short() && high < count && data.bits(high) == poison_bits(type, high, inverse))
      ++high;
    return !is_short();
  }

  /// `other` was poisoned one way before its call, and `data` the other. It counts the rest that
  /// differ.
  bool has_poison_twice(std::uint64_t i, pass_figures& found) const noexcept {
    const std::uint64_t own = data.bits(i);
    const std::uint64_t earlier = other.bits(i);
    if (own == poison_bits(data.type, i, inverse) && earlier == poison_bits(data.type, i, !inverse))
      return true;
    found.counted += own == earlier ? 0U : 1U;
    return false;
  }

  /// `relative` is the type's precision. Zeros have no unit, and so don't lower their neighbours'.
  [[nodiscard]] double last_place(std::uint64_t own) const noexcept {
    const auto wide = same_bits<std::uint64_t>(value_of(data.type, own));
    return is_finite(data.type, own)
               ? relative * same_bits<double>(wide & encoding_of<double>().not_finite)
               : 0;
  }

  /// The geometric mean of a group's units, on which a few huge values have little effect.
  void find_floor(std::uint64_t group) const noexcept {
    const std::uint64_t begin = group * unit_group;
    const std::uint64_t end = begin + unit_group < scalars() ? begin + unit_group : scalars();
    unsigned sum = 0;
    unsigned some = 0;
    for (std::uint64_t i = end < unit_group ? 0 : end - unit_group; i < end; ++i) {
      sum += units[i];
      some += units[i] > 0 ? 1U : 0U;
    }
    floors[group] = static_cast<std::uint16_t>(some > 0 ? sum / some : 0);
  }

  [[nodiscard]] double unit_at(std::uint64_t i, double expected) const noexcept {
    std::uint64_t kept = units != nullptr ? units[i] : 0;
    if (floors != nullptr && floors[i / unit_group] > kept) kept = floors[i / unit_group];
    return same_bits<double>(kept << unit_shift) + absolute + relative * size_of(expected);
  }

  /// It counts what differs at all, and gives the errors, and the range of the sizes expected
  /// there.
  bool compare(std::uint64_t i, pass_figures& found) const noexcept {
    const std::uint64_t own = data.bits(i);
    const encoding& type = data.type;
    const std::uint64_t theirs = other.bits(i);
    const double value = value_of(type, own);
    const double expected = value_of(other.type, theirs);
    double error = size_of(value - expected);
    if (type.is_integer()) {
      // With the sign bit flipped, signed integers are in the order of their bits.
      const std::uint64_t zero = type.is_signed ? type.sign_bit() : 0;
      error = static_cast<double>((own ^ zero) > (theirs ^ zero) ? (own ^ zero) - (theirs ^ zero)
                                                                 : (theirs ^ zero) - (own ^ zero));
    }
    const bool are_finite = is_finite(type, own) && is_finite(other.type, theirs);
    if (are_finite) {
      found.values += square(expected);
    } else {
      const bool are_alike =
          is_nan(type, own) ? is_nan(other.type, theirs) && own != poison_bits(type, i, false)
                            : same_bits<std::uint64_t>(value) == same_bits<std::uint64_t>(expected);
      error = are_alike ? 0 : 1e300;
    }
    if (error == 0) return false;
    const double unit = are_finite ? unit_at(i, expected) : 0;
    const double units_off = unit > 0 ? error / unit : 1e300;
    const double size = are_finite ? size_of(expected) : 0;
    found.merge(
        {{}, 1, 0, square(units_off), square(error), 0, error, size, size, units_off, error, i});
    return units_off > bound;
  }

  /// A smooth function moves by the same amount either way. What is left of the two moves is the
  /// second difference: three roundings, or a jump. It counts what has moved, and its errors are
  /// one rounding's.
  void take_nudges(std::uint64_t i, pass_figures& found) const noexcept {
    const std::uint64_t own = data.bits(i);
    const encoding& type = data.type;
    const std::uint64_t middle = other.bits(i);
    const std::uint64_t mirrored = opposite.bits(i);
    if (!is_finite(type, own) || !is_finite(type, middle) || !is_finite(type, mirrored)) return;
    const double centre = value_of(type, middle);
    const double up = value_of(type, own) - centre;
    const double down = value_of(type, mirrored) - centre;
    const double first = size_of(up - down) / 2;
    const double second = size_of(up + down);
    constexpr double roundings = 1 + 4 + 1;  // the centre's counts twice, and is squared
    found.counted += first + second > 0 ? 1U : 0U;
    found.errors += square(second) / roundings;
    found.values += square(centre) + square(first);
    if (what == step::find_noise) {
      const double unit = unit_at(i, 0);
      if (unit > 0) found.in_units += square(second / unit) / roundings;
      return;
    }
    const std::uint16_t unit = packed(last_place(middle) + first * move_scale);
    if (unit > units[i]) units[i] = unit;
  }
};

inline constexpr unsigned pass_threads = 256;

}  // namespace tare::detail
