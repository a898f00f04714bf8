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
  record& has(const char* name, Member member) {
    this->def_prop_ro(name, [member](const T& of) { return plain(std::invoke(member, of)); });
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
  record<finding>(to, "Finding")
      .has("pitfall", &finding::pitfall)
      .has("evidence", &finding::evidence)
      .has("remedy", &finding::remedy)
      .has("samples", &finding::samples)
      .has("accepted", &finding::accepted)
      .prints();
  record<tare::output_error>(to, "OutputError")
      .has("worst", &tare::output_error::worst)
      .has("allowed", &tare::output_error::allowed)
      .has("relative", &tare::output_error::relative);
  record<tare::operation>(to, "Operation")
      .has("name", &tare::operation::name)
      .has("kind", &tare::operation::kind)
      .has("bytes", &tare::operation::bytes)
      .def("__repr__", [](const tare::operation& of) { return of.name; });
  record<result>(to, "Result")
      .has("valid", &result::valid)
      .has("median", &result::median)
      .has("mean", &result::mean)
      .has("loop", &result::loop)
      .has("interval", &result::interval)
      .has("spread", &result::spread)
      .has("samples", samples_of)
      .has("output_error", &result::output_error)
      .has("write_back", &result::write_back)
      .has("enqueue_time", &result::enqueue_time)
      .has("first_call", &result::first_call)
      .has("sm_clock", &result::sm_clock)
      .has("bytes_per_second", &result::bytes_per_second)
      .has("share_of_peak_bandwidth", &result::share_of_peak_bandwidth)
      .has("flops_per_second", &result::flops_per_second)
      .has("items_per_second", &result::items_per_second)
      .has("stop_reason", &result::stop_reason)
      .has("operations", [](const result& r) { return r.operations(); })
      .has("findings", [](const result& r) { return r.findings(); })
      .prints("result")
      .def(
          "quantile",
          [](const result& r, double share) {
            if (!(share >= 0 && share <= 1))
              throw nb::value_error("A quantile must be from 0 to 1.");
            static_cast<void>(r.median());  // it says why a result is invalid
            return tare::detail::distribution(samples_of(r)).quantile(share);
          },
          nb::arg("share"));
}

void add_verdicts(nb::module_& to) {
  using tare::comparison;
  using tare::ranking;
  using entry = ranking::entry;
  record<comparison>(to, "Comparison")
      .has("valid", &comparison::valid)
      .has("verdict", &comparison::verdict)
      .has("ratio", &comparison::ratio)
      .has("loop_ratio", &comparison::loop_ratio)
      .has("interval", &comparison::interval)
      .has("baseline", &comparison::baseline)
      .has("candidate", &comparison::candidate)
      .prints("comparison");
  record<entry>(to, "Entry")
      .has("name", &entry::name)
      .has("result", &entry::result)
      .has("reason", &entry::reason)
      .has("ties", &entry::ties)
      .has("ratio", &entry::ratio)
      .has("interval", &entry::interval)
      .def("__repr__", [](const entry& e) {
        return e.name() + ": " +
               (e.reason().empty() ? tare::detail::headline(e.result()) : e.reason());
      });
  record<ranking>(to, "Ranking")
      .has("valid", &ranking::valid)
      .has("best", &ranking::best)
      .has("ties", &ranking::ties)
      .has("entries", &ranking::entries)
      .prints("ranking")
      .def("__getitem__", [](const ranking& k, const std::string& name) { return k[name]; })
      .attr("__iter__") = nb::none();  // or Python would try to index it by numbers
}

void add_explanation(nb::module_& to) {
  using facts = kernel_facts;
  record<facts>(to, "Kernel")
      .has("name", &facts::name)
      .has("count", &facts::count)
      .has("time", &facts::time)
      .has("grid", &facts::grid)
      .has("block", &facts::block)
      .has("registers", &facts::registers)
      .has("local_bytes", &facts::local_bytes)
      .has("shared_bytes", &facts::shared_bytes)
      .has("waves", &facts::waves)
      .has("theoretical_occupancy", &facts::theoretical_occupancy)
      .has("achieved_occupancy", &facts::achieved_occupancy)
      .has("metrics", &facts::metrics);
  record<explanation, tare::result>(to, "Explanation")
      .has("limit", &explanation::limit)
      .has("share_of_limit", &explanation::share_of_limit)
      .has("sentence", &explanation::sentence)
      .has("busy", &explanation::busy)
      .has("kernels", [](const explanation& e) { return e.kernels(); })
      .has("causes",
           [](const explanation& e) {
             std::vector<std::string> names;
             for (const tare::cupti::remark& each : e.remarks()) names.push_back(plain(each.cause));
             return names;
           })
      .prints()
      .def("_repr_markdown_",
           [](const explanation& e) {
             return table_of("result", e) + '\n' + tare::detail::markdown_text(e.sentence());
           })
      .def("metric", &explanation::metric, nb::arg("name"));
}

void add_energy(nb::module_& to) {
  using tare::energy;
  record<energy>(to, "Energy")
      .has("valid", &energy::valid)
      .has("joules", &energy::joules)
      .has("joules_interval", &energy::joules_interval)
      .has("watts", &energy::watts)
      .has("watts_interval", &energy::watts_interval)
      .has("flops_per_joule", &energy::flops_per_joule)
      .has("idle_watts", &energy::idle_watts)
      .has("time", &energy::time)
      .has("timing", &energy::timing)
      .has("findings", &energy::findings)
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
  nb::class_<report>(to, "Report")
      .def(nb::init<>())
      .def("add", add_row<tare::result>, name, measured)
      .def("add", add_row<tare::comparison>, name, measured)
      .def("add", add_row<tare::ranking>, name, measured)
      .def("add", add_row<tare::energy>, name, measured)
      .def("save", &report::save, nb::arg("path"),
           nb::sig("def save(self, path: str | os.PathLike[str]) -> None"))
      .def("__repr__", &report::markdown)
      .def("_repr_markdown_", &report::markdown);
}

}  // namespace

void add_results(nb::module_& to) {
  for (const auto add : {add_result, add_verdicts, add_explanation, add_energy, add_report})
    add(to);
}

}  // namespace binding
