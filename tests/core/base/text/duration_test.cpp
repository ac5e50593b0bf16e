#include "core/base/text/duration.h"

#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a duration takes a unit, and is otherwise in seconds") {
  CHECK(parse_duration("500us") == 500us);
  CHECK(parse_duration("500\xC2\xB5s") == 500us);
  CHECK(parse_duration("0.25ms") == 250us);
  CHECK(parse_duration("1.5") == 1500ms);
  CHECK(parse_duration("2m") == 120s);
  CHECK(parse_duration("2min") == parse_duration("120sec"));
  CHECK(parse_duration("0") == 0s);
  for (const char* text : {"", "ms", "-1ms", "5 ms", "5secs", "nan", "inf", "1e30s", "1,5s"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_duration(text).has_value());
  }
}

TEST_CASE("a duration that is rounded up and printed reads back as no less") {
  CHECK(duration_text(rounded_up(50'062ns)) == "50.1us");
  CHECK(duration_text(rounded_up(999'001ns)) == "1ms");
  for (Nanoseconds time = 1ns; time < 1h; time += time / 3 + 1ns) {
    REQUIRE(parse_duration(duration_text(time)) == time);
    REQUIRE(rounded_up(time) >= time);
  }
}

}  // namespace
}  // namespace prof::test
