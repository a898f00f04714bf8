#pragma once

#include <tare/detail/judge/evidence.hpp>
#include <tare/detail/operands/other_inputs.hpp>

namespace tare::detail {

/// Holds the bodies' answers against the user's references and the baseline's answer, and turns the
/// grades into evidence.
class answer_checks {
 public:
  answer_checks(caller& calls, bool comparing) : calls_(calls), comparing_(comparing) {}

  /// Right after a body's first call, or a repeat of it.
  void check_first(std::size_t body, evidence& gathered) {
    if (!given_) given_ = calls_.given_reference();
    if (body >= bodies_.size()) bodies_.resize(body + 1);
    answer got = calls_.written.collect(body);
    body_state& own = bodies_[body] = {survey(calls_, got, body)};
    // A baseline that has failed gives way to the next body, if that writes the same outputs.
    const bool may_lead = comparing_ && !baseline_ && (body == 0 || calls_.written.are_shared());
    if (may_lead) got.hold();
    check("after the first call", body, got, own.first, gathered.operands);
    if (!may_lead || gathered.is_wrong()) return;
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (given_->has(i)) got.drop(i);
    }
    baseline_ = calls_.reference_from(std::move(got));
    leader_ = body;
    own.vote = vote::agrees;
  }

  /// Once all have made it. The largest group of bodies that agree gives the baseline.
  void hold_vote() {
    constexpr int most_groups = 8;  // each costs a call of all that are left
    if (!baseline_ || !calls_.written.are_shared()) return;
    std::vector<std::size_t> others = voters(vote::differs);
    std::size_t most = voters(vote::agrees).size();
    std::size_t chosen = leader_;
    for (int group = 0; group < most_groups && others.size() > most; ++group) {
      const std::size_t before = others.size();
      const std::size_t head = others.front();
      others = not_agreeing_with(head, others);
      if (before - others.size() <= most) continue;
      most = before - others.size();
      chosen = head;
    }
    if (chosen == leader_) return;
    std::vector<std::size_t> all = voters(vote::agrees);
    for (const std::size_t each : voters(vote::differs)) all.push_back(each);
    std::swap(all.front(), *std::find(all.begin(), all.end(), chosen));
    baseline_.reset();
    majority_ = most;
    for (const std::size_t each : all) {
      calls_.attempt(each, [&](evidence& gathered) {
        gathered.operands.answers = {};
        calls_.call_without_answer(each);
        check_first(each, gathered);
      });
    }
  }

  /// Before a body's late call, which then shows whatever this one has left behind.
  void try_other_inputs(std::size_t body, operand_evidence& seen) {
    if (!calls_.can_change_inputs() || std::exchange(bodies_[body].had_other_inputs, true)) return;
    calls_.beyond.arm();
    answer got = calls_.call(body, all_halved);
    if (seen.overrun.empty()) seen.overrun = calls_.beyond.look();
    if (ignores_its_inputs(calls_, body, bodies_[body].first, got)) {
      seen.answers.wrong = "the outputs stay the same, bit for bit, when the inputs change.";
      return;
    }
    if (baseline_ && body == leader_) {
      for (const std::size_t each : unsteady_slots_) got.drop(each);
      halved_ = calls_.reference_from(std::move(got), looser_on_other_inputs);
    } else if (baseline_ && halved_) {
      std::vector<grading> all =
          calls_.judge(got, {body, all_halved}, *halved_, {leader_, all_halved});
      forget_unsteady(all);
      if (any_is_wrong(all) && calls_.can_call(leader_) && !has_own_copies(calls_, body, leader_))
        note_wrong("with the inputs halved", "the baseline's", all, seen.answers);
    }
  }

  /// Right after the late call.
  void check_late(std::size_t body, operand_evidence& seen) {
    answer got = calls_.written.collect(body);
    const survey late(calls_, got, body);
    if (late.is_same_as(bodies_[body].first) || !seen.answers.wrong.empty()) return;
    const bool may_be_stale = bodies_[body].had_other_inputs;
    const char* when = may_be_stale ? "after the last call, which followed one with other inputs"
                                    : "after the last call";
    check(when, body, got, late, seen);
    if (may_be_stale && seen.answers.wrong.empty() && (!baseline_ || body == leader_))
      note_wrong(when, "that of a repeated call", against_own_repeat(calls_, body, got),
                 seen.answers);
    if (baseline_ && body == leader_ && !seen.answers.wrong.empty()) baseline_.reset();
  }

 private:
  enum class vote { none, agrees, differs };

  struct body_state {
    survey first;
    answer_checks::vote vote = vote::none;
    bool had_other_inputs = false;
  };

  void check(const char* when, std::size_t body, answer& got, const survey& surveyed,
             operand_evidence& seen) {
    const bool has_baseline = baseline_ && body != leader_;
    answer_evidence found;
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (given_->has(i) || (has_baseline && baseline_->has(i))) continue;
      const std::string fault = surveyed.fault(calls_, got, body, i);
      if (!fault.empty()) add_sentence(found.wrong, sentence(when, i, fault));
    }
    const std::vector<grading> by_given = calls_.judge(got, {body}, *given_, {body});
    note(when, "its reference", by_given, found);
    found.may_win = !found.less_accurate.empty() && comparing_ && is_as_good_as_baseline(by_given);
    if (has_baseline) {
      const bool is_sound = found.wrong.empty() && !surveyed.has_unwritten();
      std::vector<grading> all = calls_.judge(got, {body}, *baseline_, {leader_});
      forget_unsteady(all);
      const std::size_t length = found.less_accurate.size();
      note(when, "the baseline's", all, found);
      found.may_win = found.may_win && found.less_accurate.size() == length;
      if (is_sound) bodies_[body].vote = any_is_wrong(all) ? vote::differs : vote::agrees;
      if (any_is_wrong(all) && bodies_.size() > 2)
        (found.wrong.empty() ? found.different : found.wrong) += whose_baseline();
    } else if (found.wrong.empty()) {
      baseline_grades_ = by_given;
    }
    seen.outputs_checked = seen.outputs_checked || found.error.has_value();
    seen.answers.add(found);
  }

  /// With a reference, bodies that are all less accurate than it may still be compared.
  [[nodiscard]] bool is_as_good_as_baseline(const std::vector<grading>& all) const noexcept {
    for (std::size_t i = 0; baseline_ && i < std::min(all.size(), baseline_grades_.size()); ++i) {
      if (all[i].grade != grade::right && all[i].size > clearly_worse * baseline_grades_[i].size)
        return false;
    }
    return true;
  }

  /// What is returned counts only where the baseline repeats itself.
  void forget_unsteady(std::vector<grading>& all) {
    bool is_needed = false;
    for (std::size_t i = 0; i < all.size(); ++i)
      is_needed = is_needed || (slot_at(i).is_returned() && all[i].grade != grade::right);
    if (is_needed && calls_.can_call(leader_) && !std::exchange(has_repeated_, true)) {
      answer again = calls_.call(leader_);
      const std::vector<grading> own = calls_.judge(again, {leader_}, *baseline_, {leader_});
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (slot_at(i).is_returned() && own[i].grade != grade::right) unsteady_slots_.push_back(i);
      }
    }
    for (const std::size_t each : unsteady_slots_) {
      if (each < all.size()) all[each] = {};
    }
  }

  [[nodiscard]] std::vector<std::size_t> voters(vote which) const {
    std::vector<std::size_t> all;
    for (std::size_t i = 0; i < bodies_.size(); ++i) {
      if (bodies_[i].vote == which && calls_.can_call(i)) all.push_back(i);
    }
    return all;
  }

  std::vector<std::size_t> not_agreeing_with(std::size_t head,
                                             const std::vector<std::size_t>& all) {
    std::unique_ptr<reference> theirs;
    calls_.attempt(head, [&](evidence&) { theirs = calls_.reference_from(calls_.call(head)); });
    std::vector<std::size_t> left;
    for (const std::size_t each : all) {
      bool agrees = each == head;
      const auto compare = [&](evidence&) {
        answer got = calls_.call(each);
        std::vector<grading> grades = calls_.judge(got, {each}, *theirs, {head});
        forget_unsteady(grades);
        agrees = !any_is_wrong(grades);
      };
      if (!agrees && theirs) calls_.attempt(each, compare);
      if (!agrees) left.push_back(each);
    }
    return left;
  }

  [[nodiscard]] std::string whose_baseline() const {
    if (majority_ == 0) return " The baseline is the first candidate whose output seemed sound.";
    return format(" The baseline is one of %zu candidates that agree, and outvote the first.",
                  majority_);
  }

  [[nodiscard]] const slot& slot_at(std::size_t at) const noexcept {
    return calls_.written.slots()[at];
  }

  [[nodiscard]] std::string sentence(const char* when, std::size_t at,
                                     const std::string& rest) const {
    return format("%s, %s %s", when, slot_at(at).name.c_str(), rest.c_str());
  }

  void note(const char* when, const char* whose, const std::vector<grading>& all,
            answer_evidence& into) const {
    for (std::size_t i = 0; i < all.size(); ++i) {
      into.add_error(all[i].error);
      if (all[i].grade == grade::right) continue;
      std::string& text = slot_at(i).is_returned()       ? into.different
                          : all[i].grade == grade::wrong ? into.wrong
                                                         : into.less_accurate;
      // A body may return hundreds of arrays.
      if (text.empty() || !slot_at(i).is_returned())
        add_sentence(text, sentence(when, i, format("differs from %s ", whose) + all[i].text));
    }
  }

  void note_wrong(const char* when, const char* whose, std::vector<grading> all,
                  answer_evidence& into) const {
    for (grading& each : all) {
      if (each.grade != grade::wrong) each = {};
    }
    answer_evidence found;
    note(when, whose, all, found);
    into.add(found);
  }

  caller& calls_;
  bool comparing_;
  std::vector<body_state> bodies_;
  std::unique_ptr<reference> given_;
  /// The answers of the `leader_`: to the user's inputs, but for slots that have a reference, and
  /// to halved ones.
  std::unique_ptr<reference> baseline_;
  std::unique_ptr<reference> halved_;
  std::size_t leader_ = 0;
  /// The leader's, against the user's references.
  std::vector<grading> baseline_grades_;
  /// How many have outvoted the first, if any have.
  std::size_t majority_ = 0;
  bool has_repeated_ = false;
  std::vector<std::size_t> unsteady_slots_;
};

}  // namespace tare::detail
