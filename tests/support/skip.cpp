#include "tests/support/skip.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "tests/support/catch.h"

#ifdef PROF_CATCH2_V3
#include <catch2/interfaces/catch_interfaces_capture.hpp>
#endif

namespace prof::test {
namespace {

// Catch2 gives a case no way to pass this on to main.
bool& skipped_flag() {
  static bool is_set = false;
  return is_set;
}

}  // namespace

void skip(const std::string& reason) {
  if (std::getenv("PROF_FAIL_ON_SKIP")) FAIL("PROF_FAIL_ON_SKIP is set, and this test would be skipped: " << reason);
  std::cout << "SKIPPED: " << Catch::getResultCapture().getCurrentTestName() << ": " << reason << '\n';
  skipped_flag() = true;
#ifdef PROF_CATCH2_V3
  SKIP(reason);
  std::abort();  // SKIP throws, but is not declared so
#else
  // Catch2 2 takes this to mean that a failure has been reported already, so it ends the case and reports none.
  throw Catch::TestFailureException();
#endif
}

bool has_skipped() { return skipped_flag(); }

void need_file(const std::string& path, const std::string& where_from) {
  if (!std::filesystem::exists(path)) skip(path + " is missing; it comes from " + where_from);
}

}  // namespace prof::test
