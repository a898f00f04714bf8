#pragma once

// From grades to evidence.

#include <tare/detail/judge/evidence.hpp>
#include <tare/detail/operands/expected_array.hpp>

namespace tare::detail {

/// `when` begins each sentence, and `whose` follows "differs from". It notes nothing milder than
/// `least`.
inline answer_evidence notes_on(const std::vector<slot>& slots, const std::vector<grading>& all,
                                const char* when, const std::string& whose,
                                grade least = grade::right) {
  answer_evidence made;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].grade < least) continue;
    made.add_error(all[i].error);
    if (all[i].grade == grade::right) continue;
    std::string& text = slots[i].is_returned()         ? made.different
                        : all[i].grade == grade::wrong ? made.wrong
                                                       : made.less_accurate;
    if (!text.empty() && slots[i].is_returned()) continue;  // there may be hundreds
    add_sentence(text, format("%s, %s differs from %s %s", when, slots[i].name.c_str(),
                              whose.c_str(), all[i].text.c_str()));
  }
  return made;
}

}  // namespace tare::detail
