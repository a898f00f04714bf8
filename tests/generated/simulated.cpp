// Generated bodies on the runtime double, where nothing is left to chance and any failure counts.

#include <cstdio>
#include <exception>

#include "generated/survey.hpp"

int main(int argc, char** argv) try {
  using generated::outcome;
  generated::totals seen =
      generated::survey({argv + 1, argv + argc}, 2000, generated::on_the_double);
  const int failures = seen[outcome::false_alarm] + seen[outcome::wrongly_refused] +
                       seen[outcome::quiet_wrong_number];
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
