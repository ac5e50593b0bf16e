#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.h"
#include "tests/support/skip.h"

#ifdef PROF_CATCH2_V3
#include <catch2/catch_session.hpp>
#endif

int main(int argc, char** argv) {
  using prof::test::skipped_status;
  Catch::Session session;
  session.configData().rngSeed = 0;  // unless --rng-seed gives another. Catch2 3 would choose one anew for each run
  const int status = session.run(argc, argv);
#ifdef PROF_CATCH2_V3
  constexpr int all_were_skipped = 4;
  if (status == all_were_skipped && prof::test::has_skipped()) return skipped_status;
#endif
  // Catch2's own status depends on its version, and could be mistaken for a skip.
  if (status != 0) return 1;
  return prof::test::has_skipped() ? skipped_status : 0;
}
