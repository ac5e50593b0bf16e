#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.h"
#include "tests/support/skip.h"

#ifdef PROF_CATCH2_V3
#include <catch2/catch_session.hpp>
#endif

int main(int argc, char** argv) {
  using prof::test::skipped_status;
  // Catch2's status can be the number of failed assertions, which must not be mistaken for a skip.
  const int status = Catch::Session().run(argc, argv);
#ifdef PROF_CATCH2_V3
  constexpr int all_were_skipped = 4;
  if (status == all_were_skipped && prof::test::has_skipped()) return skipped_status;
#endif
  if (status != 0) return status == skipped_status ? 1 : status;
  return prof::test::has_skipped() ? skipped_status : 0;
}
