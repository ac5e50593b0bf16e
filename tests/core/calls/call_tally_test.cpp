#include "core/calls/call_tally.h"

#include "core/calls/slowest_calls.h"
#include "core/profile/latency.h"
#include "core/store/reader.h"
#include "core/store/writer.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr TimePoint start{1000s};

class Tally {
 public:
  // One placing of probes on one function, which kept all its calls.
  void add(const std::vector<TimedCall>& calls, std::uint64_t bias_ns = 0, std::uint64_t cost_ns = 0) {
    Latency latency{.slowest = calls};
    for (const TimedCall& call : calls) {
      ++latency.buckets[bucket_of(call.duration_ns)];
      latency.total_ns += call.duration_ns;
      latency.longest_ns = std::max(latency.longest_ns, call.duration_ns);
    }
    const CallsCounted counted{
        .module = {ElfOrigin{.build_id = "ab"}, "/opt/libfoo.so"},
        .cost_ns = cost_ns,
        .bias_ns = bias_ns,
        .is_timed = true,
        .functions = {{0x1000, {.calls = calls.size(), .latency = latency, .dropped_timings = 1}}}};
    add_counted_calls(profile, interner_, counted, {}, start, [](std::uint64_t) { return Frame{}; });
  }

  const Latency& latency() const { return profile.calls.functions.at(0).latency.value(); }

  Profile profile;

 private:
  Interner interner_{profile};
};

TEST_CASE("a timed call is dated from the recording's start, and cut off there") {
  Tally tally;
  tally.add({{1002s, 3ms, 3'000'000, Tid{5}}, {1000s - 1ms, 4ms, 4'000'000, Tid{6}}, {999s, 1ms, 1'000'000, Tid{7}}});
  CHECK(tally.latency().slowest == std::vector<TimedCall>{{2s, 3ms, 3'000'000, Tid{5}},
                                                          {0s, 3ms, 4'000'000, Tid{6}},
                                                          {0s, 0s, 1'000'000, Tid{7}}});
}

TEST_CASE("calls timed by probes of another bias are brought to the recording's first") {
  Tally tally;
  tally.add({{1001s, 8020ns, 8020}}, 20, 40);
  tally.add({{1002s, 9us, 9000}, {1003s, 9us, 9000}, {1004s, 9us, 9000}}, 1000, 4000);
  CHECK(tally.profile.calls.bias_ns == 20);
  CHECK(tally.profile.calls.cost_ns == (40 + 3 * 4000) / 4);
  CHECK(tally.profile.calls.functions[0].dropped_timings == 2);
  CHECK(tally.latency().buckets == std::map<std::uint64_t, std::uint64_t>{{bucket_of(8020), 4}});
  CHECK(tally.latency().total_ns == 4 * 8020);
  CHECK(tally.latency().longest_ns == 8020);
  CHECK(all_kept_above_ns(tally.latency()) == 0);
}

TEST_CASE("the slow calls and the file stay small while thousands of timed processes come and go") {
  Tally tally;
  MemorySink sink;
  store::Writer writer(sink);
  std::mt19937 random(5);
  std::uint64_t longest_ns = 0;
  for (std::uint32_t process = 0; process < 3000; ++process) {
    std::vector<TimedCall> calls;
    for (int call = 0; call < 40; ++call) {
      const std::uint64_t duration_ns = 2000 + random() % 1'000'000;
      longest_ns = std::max(longest_ns, duration_ns);
      calls.push_back({1000s + process * 500ms + call * 2ms, Nanoseconds(duration_ns), duration_ns, Tid{process}});
    }
    tally.add(calls);
    writer.append_so_far(tally.profile);
  }
  // What a killed recorder leaves has at least half of it.
  CHECK(store::parse(sink.bytes, "a").profile.calls.intervals.size() >= 1500);
  writer.append(tally.profile);
  writer.finish();

  CHECK(store::parse(sink.bytes, "a").profile.calls == tally.profile.calls);
  CHECK(sink.bytes.size() < 200'000);
  CHECK(tally.latency().slowest.size() < 2 * SlowestCalls::room_for_each(1));
  CHECK(std::ranges::max(tally.latency().slowest, {}, &TimedCall::duration_ns).duration_ns == longest_ns);
  CHECK(all_kept_above_ns(tally.latency()) < 950'000);
}

}  // namespace
}  // namespace prof::test
