#include "tests/support/skip.h"

#include <catch2/catch.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>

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
  // Catch2 takes this to mean that a failure has been reported already, so it ends the case and reports none.
  throw Catch::TestFailureException();
}

bool has_skipped() { return skipped_flag(); }

void need_file(const std::string& path, const std::string& where_from) {
  if (!std::filesystem::exists(path)) skip(path + " is missing; it comes from " + where_from);
}

}  // namespace prof::test
