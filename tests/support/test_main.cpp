#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include "tests/support/skip.h"

int main(int argc, char** argv) {
  using prof::test::skipped_status;
  // Catch2's status is the number of failed assertions, which must not be mistaken for a skip.
  const int status = Catch::Session().run(argc, argv);
  if (status != 0) return status == skipped_status ? 1 : status;
  return prof::test::has_skipped() ? skipped_status : 0;
}
