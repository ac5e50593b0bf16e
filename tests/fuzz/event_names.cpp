// The argument of `record -e`.

#include <cstdlib>

#include "core/record/event_request.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  for (const EventRequest& event : parse_events({std::string(bytes)})) {
    if (recorded_event_name(event.name) != event.name) std::abort();
  }
}
