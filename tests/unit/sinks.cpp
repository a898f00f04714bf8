// Records and sinks, in a program that has no Google Benchmark.

#include <algorithm>
#include <sstream>
#include <tare/detail/output/csv.hpp>
#include <tare/detail/output/json.hpp>
#include <tare/detail/output/table.hpp>

#include "support/testing.hpp"

using namespace testing;
namespace detail = tare::detail;

namespace {

/// Writes a good row and one without work.
void write_two_rows(detail::sink& out) {
  detail::run_header header;
  header.context.text("tare_gpu_name", "Card");
  out.begin(header);
  tare::options given = with_samples(12);
  given.bytes = 1000;
  detail::record good;
  good.name = "=copy \"a\"";
  good.take(tare::measure(spinning(100), given));
  out.row(good);
  detail::record empty;
  empty.name = "empty";
  empty.take(tare::measure([](cudaStream_t) {}));
  out.row(empty);
  out.end({"complete", {}, 1, 1});
}

}  // namespace

GPU_TEST("results go into a JSON file") {
  std::ostringstream out;
  detail::json_sink sink(out, false);
  write_two_rows(sink);
  for (const char* part :
       {R"("tare_gpu_name": "Card")", R"("name": "=copy \"a\"")", R"("real_time": 100)",
        R"("tare_median": 0.000100)", R"("tare_samples": 12)", R"("bytes_per_second": 99)",
        R"("error_message": "no_work: )", R"("ok": 1, "failed": 1)"}) {
    CHECK(out.str() == containing{part});
  }
}

GPU_TEST("results go into a CSV file") {
  std::ostringstream out;
  detail::csv_sink sink(out);
  write_two_rows(sink);
  const std::string text = out.str();
  CHECK(std::count(text.begin(), text.end(), '\n') == 3);
  CHECK(text == containing{"\n\"'=copy \"\"a\"\"\",1,100"});
  CHECK(text == containing{"\"empty\",\"failed\",\"no_work: "});
}

GPU_TEST("results go into a table") {
  std::ostringstream out;
  detail::table_sink sink(out);
  write_two_rows(sink);
  for (const char* part : {"100.", "101.8 µs", "FAILED", "no_work: ", "1 ok, 1 failed"}) {
    CHECK(out.str() == containing{part});
  }
}

TEST_CASE("an accepted finding is recorded but not printed") {
  auto data = std::make_shared<detail::result_data>();
  data->median = 10e-6;
  data->findings = {{tare::pitfall::synchronizes, "It waits.", "Don't."},
                    {tare::pitfall::drift, "It moved.", "Hold it."}};
  data->findings[0].accepted = true;
  const tare::result r(data);
  detail::record row;
  row.take(r);
  std::ostringstream table;
  detail::table_sink(table).row(row);
  for (const std::string& text :
       {to_string(r), to_string(tare::comparison(r, r, {})), table.str()}) {
    CHECK(text == containing{"drift"});
    CHECK_FALSE(text == containing{"synchronizes"});
  }
  CHECK(detail::fields_of(row).json() == containing{R"("Don't.", "accepted": true}, {)"});
  CHECK(detail::fields_of(row).json() == containing{R"("Hold it."}])"});
  std::ostringstream csv;
  detail::csv_sink(csv).row(row);
  CHECK(csv.str() == containing{R"(""accepted"": true)"});
}

TEST_CASE("a phase's name and a candidate's error can't act on the terminal") {
  const std::string name = "red \x1b[31m";
  const tare::result r = tare::measure(
      [&](tare::iteration& it) { it.time(name, [](cudaStream_t) {}); }, with_samples(12));
  for (const std::string& text : {to_string(r), to_string(tare::comparison(r, r, {})),
                                  to_string(tare::comparison(r, r, {}, name))}) {
    CHECK(text == containing{R"(red \x1b[31m)"});
    CHECK_FALSE(text == containing{"\x1b"});
  }
}
