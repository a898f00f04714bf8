#ifdef TARE_CATCH2_V2
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#else
#include <catch2/catch_session.hpp>
#endif

#include <cstdio>

#include "support/workloads.hpp"

int main(int argc, char** argv) try {
  if (const char* reason = workload::unavailable()) {
    std::puts(reason);
    return 1;
  }
  Catch::Session session;
#ifdef TARE_CATCH2_V2  // a filter that matches nothing is a failure, as it is in v3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  return session.run(argc, argv);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
