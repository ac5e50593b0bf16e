#include <catch2/catch.hpp>

#include "tests/support/program.h"

namespace prof::test {

using Catch::Matchers::Contains;

TEST_CASE("prof prints its version") {
  CHECK_THAT(output_of(prof_command({"--version"})), Catch::StartsWith("prof 0."));
}

TEST_CASE("a missing or unknown command is bad usage") {
  for (const Arguments& arguments : {Arguments{}, Arguments{"reprot"}, Arguments{"--frobnicate"}}) {
    const Outcome outcome = run(prof_command(arguments));
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, Contains("--help"));
  }
}

}  // namespace prof::test
