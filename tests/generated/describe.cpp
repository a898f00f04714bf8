#include <array>

#include "generated/body.hpp"

namespace generated {
namespace {

using std::to_string;

std::string name_of(stream_id stream) { return std::array{"s", "a", "b", "legacy"}.at(stream); }

std::string action_text(const step& each) {
  constexpr std::array names{"spin", "upload", "download", "copy",        "memset",
                             "wait", "sync",   "host",     "other thread"};
  const std::string name = names.at(static_cast<std::size_t>(each.what));
  if (each.what == action::wait) return name_of(each.stream) + " waits for " + name_of(each.from);
  if (each.what == action::sync) return name + "(" + name_of(each.stream) + ")";
  if (each.what == action::delay) return name + "(" + to_string(each.amount) + ")";
  return name + "(" + name_of(each.stream) + ", " + to_string(each.amount) +
         (each.is_transfer() ? " B)" : ")");
}

std::string step_text(const step& each) {
  std::string text = action_text(each);
  if (each.period > 1)
    text += " if call % " + to_string(each.period) + " == " + to_string(each.offset);
  if (each.first_amount > 0) text += " but " + to_string(each.first_amount) + " at first";
  return text;
}

std::string call_text(const timed_call& call) {
  std::string text;
  if (call.untimed_kernel > 0) text += "untimed spin(s, " + to_string(call.untimed_kernel) + ") ";
  if (!call.phase.empty()) text += '"' + call.phase + "\" ";
  if (call.declared_bytes > 0) text += "of " + to_string(call.declared_bytes) + " B ";
  if (call.sizes > 1) text += "times 1 to " + to_string(call.sizes) + " ";
  const char* separator = "{";
  for (const step& each : call.steps) {
    text += separator + step_text(each);
    separator = "; ";
  }
  return text + "}";
}

}  // namespace

std::string describe(const body& described) {
  std::string text =
      std::array{"cold", "hot", "batch", "graph"}.at(static_cast<std::size_t>(described.mode));
  if (described.batch_size > 0) text += " of " + to_string(described.batch_size);
  if (described.samples > 0) text += ", " + to_string(described.samples) + " samples";
  text += ":";
  for (const timed_call& call : described.calls) text += " " + call_text(call);
  return text;
}

}  // namespace generated
