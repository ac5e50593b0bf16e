// The shortcuts of unwinding, held against plain walks of a real program's samples.

#include "core/record/recorder.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/support/catch.h"
#include "tests/support/sampled_events.h"

namespace prof::test {
namespace {

std::vector<Event> events_of_python() {
  return events_of(
      {"/usr/bin/python3", "-c",
       "import json, threading, time, zlib\n"
       "def work():\n"
       "  while time.thread_time() < 0.2: zlib.compress(json.dumps([[{'n': [i]}] for i in range(999)]).encode())\n"
       "for _ in range(3): threading.Thread(target=work).start()"});
}

TEST_CASE("a walk that reuses the last one, or only known rules, gives the same frames as one from nothing") {
  const std::vector<Event> events = events_of_python();
  const std::unique_ptr<Unwinder> unwinder = make_unwinder();
  AddressSpace space;
  std::map<Tid, std::array<LastWalk, 2>> last_walks;
  int samples = 0;
  int known = 0;
  for (const Event& event : events) {
    if (const auto* mapped = std::get_if<CodeMapped>(&event.what)) space.map(mapped->mapping);
    const ThreadSnapshot* snapshot = snapshot_in(event);
    if (!snapshot) continue;
    ++samples;
    auto& [for_next, for_known] = last_walks[std::get<Sampled>(event.what).tid];
    std::vector<UnwoundFrame> plain;
    std::vector<UnwoundFrame> reused;
    const StackEnd end = unwinder->unwind(space, *snapshot, plain);
    REQUIRE(unwinder->unwind_next(space, *snapshot, for_next, reused) == end);
    REQUIRE((reused == plain));
    UnwoundStack stack;
    if (!unwinder->unwind_known(space, *snapshot, for_known, stack)) continue;
    ++known;
    REQUIRE((stack.frames == plain));
    REQUIRE(stack.cut.has_value() == (end == StackEnd::Truncated));
  }
  CHECK(samples > 100);
  CHECK(known > 0.9 * samples);
}

TEST_CASE("a recording is the same however many threads unwind it") {
  const std::vector<Event> events = events_of_python();
  Profile alone;
  Profile shared;
  Recorder one(alone, make_unwinder(), events.back().time - std::chrono::minutes(1));
  Recorder several(shared, make_unwinder(), events.back().time - std::chrono::minutes(1));
  // The second time round, every rule is known.
  for (int round = 0; round < 2; ++round) {
    for (const Event& event : events) one.handle(event);
    for (std::span rest(events); !rest.empty(); rest = rest.subspan(std::min<std::size_t>(rest.size(), 40)))
      several.handle(rest.first(std::min<std::size_t>(rest.size(), 40)), 3);
  }
  CHECK(alone.samples.size() > 200);
  CHECK((alone == shared));
}

}  // namespace
}  // namespace prof::test
