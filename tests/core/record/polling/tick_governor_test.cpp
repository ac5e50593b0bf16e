#include "core/record/polling/tick_governor.h"

#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the rate is lowered when stops take over a fifth of a thread's time, but not for one slow stop") {
  TickGovernor quick(1ms);
  TickGovernor slow(1ms);
  for (int count = 0; count < 100; ++count) {
    quick.add_stop(count == 50 ? 30ms : 20us);
    slow.add_stop(500us);
  }
  CHECK(quick.period() == 1ms);
  CHECK_FALSE(quick.has_lowered_rate());
  CHECK(slow.period() == 2500us);
  CHECK(slow.has_lowered_rate());
}

}  // namespace
}  // namespace prof::test
