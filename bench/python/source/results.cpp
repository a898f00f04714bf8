// What measurements return. Times are in seconds, and enumerators are strings.

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <functional>
#include <tare/detail/judge/statistics.hpp>
#include <tare/detail/output/markdown.hpp>
#include <tare/energy.hpp>
#include <tare/explanation.hpp>
#include <tare/report.hpp>

#include "job.hpp"

namespace binding {
namespace {

using tare::cupti::explanation;
using tare::cupti::kernel_facts;

double plain(tare::duration time) { return time.count(); }

std::string plain(tare::cupti::activity_kind kind) {
  return tare::detail::name_of(kind, {"kernel", "copy", "memset"});
}

template <class T, std::enable_if_t<!std::is_enum_v<T>, int> = 0>
T plain(T value) {
  return value;
}

template <class T, std::enable_if_t<std::is_enum_v<T>, int> = 0>
std::string plain(T value) {
  return to_string(value);
}

template <class T>
std::pair<double, double> plain(tare::bounds<T> both) {
  return {plain(both.low), plain(both.high)};
}

template <class T>
auto plain(const std::optional<T>& value) {
  return value ? std::optional(plain(*value)) : std::nullopt;
}

template <class Measured>
std::string table_of(const char* row, const Measured& measured) {
  tare::report table;
  table.add(row, measured);
  return table.markdown();
}

/// A class whose members are read-only properties.
template <class T, class... Base>
struct record : nb::class_<T, Base...> {
  using nb::class_<T, Base...>::class_;

  template <class Member>
  record& has(const char* name, Member member, const char* doc) {
    this->def_prop_ro(
        name, [member](const T& of) { return plain(std::invoke(member, of)); }, doc);
    return *this;
  }

  record& prints() {
    this->def("__repr__", [](const T& of) { return to_string(of); });
    return *this;
  }

  /// As in C++, and as a table in a notebook.
  record& prints(const char* row) {
    this->def("_repr_markdown_", [row](const T& of) { return table_of(row, of); });
    return prints();
  }
};

std::vector<double> samples_of(const tare::result& r) {
  std::vector<double> seconds;
  for (const tare::duration each : r.samples()) seconds.push_back(each.count());
  return seconds;
}

void add_result(nb::module_& to) {
  using tare::finding;
  using tare::result;
  record<finding>(to, "Finding", "A pitfall that tare saw.")
      .has("pitfall", &finding::pitfall, "Its name, as accept= takes it.")
      .has("evidence", &finding::evidence, "What was seen, in figures.")
      .has("remedy", &finding::remedy, "What to do about it.")
      .has("samples", &finding::samples, "Indices of the samples concerned, where only some are.")
      .has("accepted", &finding::accepted, "Whether accept= names it.")
      .prints();
  record<tare::output_error>(to, "OutputError",
                             "How far a body's outputs were from their reference.")
      .has("worst", &tare::output_error::worst,
           "The error of the element that used most of what it was allowed.")
      .has("allowed", &tare::output_error::allowed, "What that element was allowed.")
      .has("relative", &tare::output_error::relative,
           "The errors' root mean square over that of the right values.");
  record<tare::operation>(to, "Operation", "Something that a call enqueued.")
      .has("name", &tare::operation::name, "A kernel's name, or a copy's direction.")
      .has("kind", &tare::operation::kind, "Such as kernel, copy, memset or graph.")
      .has("bytes", &tare::operation::bytes, "Of a copy or memset.")
      .def("__repr__", [](const tare::operation& of) { return of.name; });
  record<result>(to, "Result", "What a measurement found. Times are in seconds, for one call.")
      .has("valid", &result::valid,
           "False if the body did nothing or was wrong. Its times then raise.")
      .has("median", &result::median, "The time on the GPU, without the timer's overhead.")
      .has("mean", &result::mean, "The GPU's mean time, rare slow calls included.")
      .has("loop", &result::loop,
           "The time when calls follow each other, Python's included; or None.")
      .has("interval", &result::interval, "The median's 95% interval.")
      .has("spread", &result::spread, "The samples' interquartile range.")
      .has("samples", samples_of, "Every time, in order.")
      .has("output_error", &result::output_error, "None unless an output was checked.")
      .has("write_back", &result::write_back,
           "In cold mode: the cost of writing out the stores left in L2.")
      .has("enqueue_time", &result::enqueue_time, "What a call costs the host.")
      .has("first_call", &result::first_call,
           "With whatever it compiled or loaded. It is no sample.")
      .has("sm_clock", &result::sm_clock, "In hertz.")
      .has("bytes_per_second", &result::bytes_per_second, "None without bytes= or operands=.")
      .has("share_of_peak_bandwidth", &result::share_of_peak_bandwidth,
           "Of the card's memory; 1 is all of it.")
      .has("flops_per_second", &result::flops_per_second, "None without flops=.")
      .has("items_per_second", &result::items_per_second, "None without items=.")
      .has("stop_reason", &result::stop_reason, "Why sampling ended.")
      .has(
          "operations", [](const result& r) { return r.operations(); },
          "What a typical call enqueued, in order.")
      .has(
          "findings", [](const result& r) { return r.findings(); }, "The pitfalls that tare saw.")
      .prints("result")
      .def(
          "quantile",
          [](const result& r, double share) {
            if (!(share >= 0 && share <= 1))
              throw nb::value_error("A quantile must be from 0 to 1.");
            static_cast<void>(r.median());  // it says why a result is invalid
            return tare::detail::distribution(samples_of(r)).quantile(share);
          },
          nb::arg("share"), "The time below which this share of the samples lie.");
}

void add_verdicts(nb::module_& to) {
  using tare::comparison;
  using tare::ranking;
  using entry = ranking::entry;
  record<comparison>(to, "Comparison", "Two bodies, sampled in pairs.")
      .has("valid", &comparison::valid, "False if either side has no valid time.")
      .has("verdict", &comparison::verdict, "Of the candidate: faster, slower, same or unsure.")
      .has("ratio", &comparison::ratio, "The candidate's time over the baseline's.")
      .has("loop_ratio", &comparison::loop_ratio,
           "The same in a loop; None unless both sides have one.")
      .has("interval", &comparison::interval, "The ratio's 95% interval.")
      .has("baseline", &comparison::baseline, "Its own result.")
      .has("candidate", &comparison::candidate, "Its own result.")
      .prints("comparison");
  record<entry>(to, "Entry", "How one candidate of a ranking came out.")
      .has("name", &entry::name, "Its key in the dictionary.")
      .has("result", &entry::result, "One that lost early has few samples.")
      .has("reason", &entry::reason, "Why it can't win; empty if it can.")
      .has("ties", &entry::ties, "Whether it can't be told from the best.")
      .has("ratio", &entry::ratio, "Its time over the best's. It raises if there is a reason.")
      .has("interval", &entry::interval, "The ratio's 95% interval.")
      .def("__repr__", [](const entry& e) {
        return e.name() + ": " +
               (e.reason().empty() ? tare::detail::headline(e.result()) : e.reason());
      });
  record<ranking>(to, "Ranking",
                  "Named candidates, the best first. Index it by a name for that entry.")
      .has("valid", &ranking::valid, "False if no candidate can win.")
      .has("best", &ranking::best, "It raises unless the ranking is valid.")
      .has("ties", &ranking::ties, "The entries that can't be told from the best, itself included.")
      .has("entries", &ranking::entries,
           "The ties, those that lost, and then those that can't win.")
      .prints("ranking")
      .def("__getitem__", [](const ranking& k, const std::string& name) { return k[name]; })
      .attr("__iter__") = nb::none();  // or Python would try to index it by numbers
}

void add_trace(nb::module_& to) {
  using tare::cupti::activity;
  using tare::cupti::trace;
  record<activity>(to, "Activity", "A call's kernels, copies or memsets of one name.")
      .has("name", &activity::name, "A kernel's name, or a copy's direction.")
      .has("kind", &activity::kind, "kernel, copy or memset.")
      .has("count", &activity::count, "How many a call has.")
      .has("time", &activity::time, "Of all of them.")
      .has("gap", &activity::gap, "How long the GPU was idle just before them.")
      .def("__repr__", [](const activity& of) { return of.name; });
  record<trace, tare::result>(to, "Trace", "A result by CUPTI's trace, and where its time went.")
      .has("busy", &trace::busy, "The part of a call in which anything ran on the GPU.")
      .has(
          "activities", [](const trace& t) { return t.activities(); }, "In the order first seen.")
      .prints();
}

void add_explanation(nb::module_& to) {
  using facts = kernel_facts;
  record<facts>(to, "Kernel", "A call's launches of one kernel with one configuration.")
      .has("name", &facts::name, "Demangled.")
      .has("count", &facts::count, "How many a call has.")
      .has("time", &facts::time, "Of all of them.")
      .has("grid", &facts::grid, "In blocks.")
      .has("block", &facts::block, "In threads.")
      .has("registers", &facts::registers, "For each thread.")
      .has("local_bytes", &facts::local_bytes, "For each thread; None if that isn't known.")
      .has("shared_bytes", &facts::shared_bytes, "For each block, static and dynamic.")
      .has("waves", &facts::waves, "How often its blocks would fill the card.")
      .has("theoretical_occupancy", &facts::theoretical_occupancy, "From 0 to 1.")
      .has("achieved_occupancy", &facts::achieved_occupancy,
           "From 0 to 1; None without hardware counters.")
      .has("metrics", &facts::metrics, "The counters, under Nsight Compute's names.");
  record<explanation, tare::cupti::trace>(to, "Explanation", "A trace, and why it takes that long.")
      .has("limit", &explanation::limit, "memory, compute, latency, launch, host or unknown.")
      .has("share_of_limit", &explanation::share_of_limit,
           "Of that unit's ceiling; 1 is all of it.")
      .has("sentence", &explanation::sentence, "The limit and its causes, in words.")
      .has(
          "kernels", [](const explanation& e) { return e.kernels(); }, "In the order first seen.")
      .has(
          "causes",
          [](const explanation& e) {
            std::vector<std::string> names;
            for (const tare::cupti::remark& each : e.remarks()) names.push_back(plain(each.cause));
            return names;
          },
          "At most two, the one to mend first in front.")
      .prints()
      .def("_repr_markdown_",
           [](const explanation& e) {
             return table_of("result", e) + '\n' + tare::detail::markdown_text(e.sentence());
           })
      .def("metric", &explanation::metric, nb::arg("name"),
           "One counter for a whole call; None unless it was counted.");
}

void add_energy(nb::module_& to) {
  using tare::energy;
  record<energy>(to, "Energy", "What the whole card draws under a sustained load of the body.")
      .has("valid", &energy::valid, "False if the body did nothing, was wrong or leaked.")
      .has("joules", &energy::joules, "For one call.")
      .has("joules_interval", &energy::joules_interval, "For 95%, without the sensor's own error.")
      .has("watts", &energy::watts, "With what the card draws when idle.")
      .has("watts_interval", &energy::watts_interval, "For 95%, without the sensor's own error.")
      .has("flops_per_joule", &energy::flops_per_joule, "None without flops=.")
      .has("idle_watts", &energy::idle_watts, "Just before the load.")
      .has("time", &energy::time, "The mean time of a call under that load.")
      .has("timing", &energy::timing, "The short measurement that comes first.")
      .has("findings", &energy::findings, "The pitfalls that tare saw.")
      .prints();
}

template <class Measured>
void add_row(tare::report& to, const std::string& name, const Measured& measured) {
  to.add(name, measured);
}

void add_report(nb::module_& to) {
  using tare::report;
  const nb::arg name("name");
  const nb::arg measured("measured");
  nb::class_<report>(to, "Report", "Named rows, to print or to save for tare-report.")
      .def(nb::init<>())
      .def("add", add_row<tare::result>, name, measured,
           "A name such as softmax/cols:1024 gives the row its family and axes.")
      .def("add", add_row<tare::comparison>, name, measured)
      .def("add", add_row<tare::ranking>, name, measured)
      .def("add", add_row<tare::energy>, name, measured)
      .def("save", &report::save, nb::arg("path"),
           nb::sig("def save(self, path: str | os.PathLike[str]) -> None"),
           "As JSON, CSV or Markdown, by the path's ending.")
      .def("__repr__", &report::markdown)
      .def("_repr_markdown_", &report::markdown);
}

}  // namespace

void add_results(nb::module_& to) {
  for (const auto add :
       {add_result, add_verdicts, add_trace, add_explanation, add_energy, add_report})
    add(to);
}

}  // namespace binding
