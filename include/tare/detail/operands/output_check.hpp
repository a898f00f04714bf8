#pragma once

#include <tare/detail/operands/differences.hpp>
#include <tare/detail/operands/lost_updates.hpp>
#include <tare/detail/operands/tolerance.hpp>
#include <tare/detail/operands/transfer.hpp>

namespace tare::detail {

/// What an output is held against.
struct reference {
  elements data;
  bool is_baselines = false;
};

/// Poisons one operand that one body writes, and looks at it after the call.
class output_check {
 public:
  /// `reordering` is the largest `reordering_error` of the inputs. `original` is the device's copy
  /// of `in_out` data.
  output_check(const declaration& declared, const void* original, std::string name,
               double reordering, bool allows_nan)
      : declared_(declared),
        original_(declared.data),
        name_(std::move(name)),
        reordering_(reordering),
        allows_nan_(allows_nan) {
    original_.data = original;
  }

  /// Before the early call, and again before the late one.
  void prepare(bool late) {
    late_ = late;
    if (declared_.role != role::output) return;
    const elements& data = declared_.data;
    poison_ = make_poison(data, late);
    for (std::uint64_t first = 0; first < data.scalars(); first += chunk_scalars)
      upload(data, first, poison_.data());
  }

  /// What is wrong, as sentences; empty if nothing is. The data is left in `copy`, if there is one.
  std::string look(const std::optional<reference>& expected, unsigned char* copy) {
    const elements& data = declared_.data;
    const std::vector<unsigned char> held = std::exchange(poison_, {});  // there may be many bodies
    const unsigned char* poison = held.empty() ? nullptr : held.data();
    const bool from_baseline = expected && expected->is_baselines;
    // An integer may equal the baseline's because neither body has written it.
    const bool watches_integers =
        data.type.is_integer() && poison != nullptr && (!expected || from_baseline);
    if (watches_integers) integers_.begin(data, late_);

    std::optional<differences> wrong;  // its tolerance takes a pass over the reference
    tally unwritten;
    tally nans;
    std::vector<unsigned char> room;
    if (expected && !from_baseline) room = room_for_chunk(expected->data);
    lost_updates lost;
    std::vector<unsigned char> room_for_original;
    const bool watches_updates =
        expected && original_.data != nullptr && !data.type.is_integer() && !declared_.tolerance;
    if (watches_updates) room_for_original = room_for_chunk(data);
    download_all(data, copy, [&](const chunk& got) {
      if (watches_integers) integers_.add(got, poison);
      if (!expected) {
        if (!data.type.is_integer()) find_nans(got, poison, unwritten, nans);
        return;
      }
      const chunk wanted = from_baseline ? chunk_of(expected->data, expected->data.data, got.first)
                                         : download(expected->data, got.first, room.data());
      if (are_identical(got, wanted)) return;
      if (!wrong) wrong = {tolerance_for(expected->data), poison, from_baseline && !late_};
      wrong->add(got, wanted);
      if (watches_updates)
        lost.add(got, download(original_, got.first, room_for_original.data()), wanted);
    });
    if (watches_integers) unwritten = integers_.found();

    if (wrong && wrong->found.count > 0) {
      return sentence(from_baseline ? "differs from the baseline's" : "differs from its reference",
                      wrong->found);
    }
    if (lost.found(data).count > 0) return sentence("was not updated", lost.found(data));
    if (unwritten.count > 0) return sentence("is unwritten", unwritten);
    return nans.count > 0 && !allows_nan_ ? sentence("is NaN", nans) : std::string();
  }

 private:
  [[nodiscard]] tolerance tolerance_for(const elements& expected) const {
    if (declared_.tolerance) return *declared_.tolerance;
    if (expected.type.is_integer()) return {};
    contents held;
    download_all(expected, nullptr, [&](const chunk& part) { held.add(part); });
    return default_tolerance(declared_.data.type, expected.type, held.typical_size(), reordering_);
  }

  [[nodiscard]] std::string sentence(const char* fault, const tally& where) const {
    return format("after the %s call, %s %s in %s", late_ ? "last" : "first", name_.c_str(), fault,
                  where.text(declared_.data.count, declared_.data.type).c_str());
  }

  const declaration& declared_;
  elements original_;
  std::string name_;
  double reordering_;
  bool allows_nan_;
  bool late_ = false;
  std::vector<unsigned char> poison_;
  unwritten_integers integers_;
};

}  // namespace tare::detail
