#include "core/query/slow_calls.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/export/formats.h"
#include "core/profile/latency.h"
#include "core/query/merge.h"
#include "core/report/view.h"
#include "core/store/reader.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;

constexpr Tid main_tid{100};

// A recording in which `run` has been timed, and to which a test adds calls, samples and waits.
class Story {
 public:
  Story() {
    for (const Sample& sample : std::exchange(profile.samples, {})) stacks_.push_back(sample.stack);
    profile.totals.duration = 1s;
    const FrameId entry = profile.stacks[stacks_[InRun]].frame;
    profile.calls = {.functions = {{.entry = entry, .latency = Latency{}}},
                     .intervals = {{0s, 1s}},
                     .is_from_first_call = true,
                     .bias_ns = 1000,
                     .is_timed = true};
  }

  enum Place : std::uint8_t { InRun, AfterJump, InLock, InHost };

  void call(Nanoseconds start, Nanoseconds duration, bool is_kept = true) {
    const std::uint64_t measured = duration.count() + profile.calls.bias_ns;
    ++run().calls;
    Latency& latency = *run().latency;
    ++latency.buckets[bucket_of(measured)];
    latency.total_ns += measured;
    latency.longest_ns = std::max(latency.longest_ns, measured);
    if (is_kept) latency.slowest.push_back({start, duration, measured, main_tid});
  }

  // A sample in the middle of each millisecond.
  void runs(Nanoseconds from, Nanoseconds to, Place place, ThreadId thread = {}) {
    for (Nanoseconds time = from + 500us; time < to; time += 1ms)
      profile.samples.push_back({time, Nanoseconds(1ms).count(), thread, stacks_[place]});
  }

  void waits(Nanoseconds from, Nanoseconds to, Place place) {
    profile.info.covers_waiting = true;
    profile.samples.push_back({to, (to - from).count(), ThreadId{}, stacks_[place], waiting_time});
  }

  ProbedFunction& run() { return profile.calls.functions[0]; }
  Json slow(const Filter& filter = {}) const {
    return Json::parse(slow_view(Selection(profile, filter), {.format = Format::Json}));
  }
  std::string refusal(const Filter& filter) const {
    try {
      const Selection selection(profile, filter);
    } catch (const Error& error) {
      return error.what() + ("; " + error.hint());
    }
    return "";
  }

  Profile profile = profile_of({{"main;libfoo.so!run", 1},
                                {"main;libfoo.so!redesign", 1},
                                {"main;libfoo.so!run;libc.so!lock", 1},
                                {"other@main;idle", 1}});

 private:
  std::vector<StackId> stacks_;
};

Filter slower_than(Nanoseconds threshold, const std::string& function = "run") {
  return {.functions = {function}, .slower_than = threshold};
}

// One call of 20 ms, which ends in a jump, among ordinary ones.
Story one_slow_call() {
  Story story;
  story.call(10ms, 2ms);
  story.runs(10ms, 12ms, Story::InRun);
  story.call(100ms, 20ms);
  story.runs(100ms, 102ms, Story::InRun);
  story.runs(102ms, 120ms, Story::AfterJump);
  story.runs(120ms, 130ms, Story::InHost);
  story.runs(100ms, 120ms, Story::InHost, ThreadId{1});
  for (int call = 0; call < 50; ++call) story.call(200ms + call * 1ms, 100us, false);
  return story;
}

TEST_CASE("the filter for slow calls keeps its thread's samples inside the slow calls, whatever is on the stack") {
  const Profile profile = store::parse(recording_of(one_slow_call().profile), "a").profile;
  CHECK(to_folded(Selection(profile, slower_than(5ms))).bytes == "main;redesign 18\nmain;run 2\n");
  CHECK(Selection(profile, slower_than(2ms)).total().samples == 20);
  CHECK(Selection(profile, slower_than(1999us)).total().samples == 22);
  Filter later = slower_than(5ms);
  later.from_seconds = 0.11;
  CHECK(Selection(profile, later).total().samples == 10);
  CHECK_THAT(hotspots_view(Selection(profile, slower_than(1s)), {}),
             Contains("none of the 52 timed calls took longer than 1s; the longest took 20ms"));
}

TEST_CASE(
    "the filter for slow calls gives no count, latency or unseen time of the whole recording as the slow calls'") {
  Story story = one_slow_call();
  Profile& profile = story.profile;
  const StackId unseen = profile.stacks.add({whole_root, profile.frames.add({profile.modules.add(unseen_module())})});
  profile.samples.push_back({110ms, Nanoseconds(300ms).count(), ThreadId{}, unseen});
  profile.info.covers_ready = true;
  profile.ready_times = {{110ms, ThreadId{}, 50ms}};
  story.run().calls += 3;

  const Selection selection(profile, slower_than(5ms));
  CHECK(selection.total().duration() == 20ms);
  CHECK_THAT(hotspots_view(selection, {}), Contains("1 of the 52 timed calls") && Contains("calls are left blank") &&
                                               Contains("may have been slow too: 3") && !Contains("ready"));
  const Json report = Json::parse(hotspots_view(selection, {.format = Format::Json}));
  CHECK(report.at("slow_calls").get<int>() == 1);
  CHECK(report.at("ready_seconds").is_null());
  for (const Json& row : report.at("rows")) CHECK((row.at("calls").is_null() && row.at("latency_us").is_null()));
}

TEST_CASE("the filter for slow calls keeps the part of a wait that is in the call, and none that began after it") {
  Story story;
  story.call(100ms, 20ms);
  story.waits(99ms, 105ms, Story::InLock);
  story.waits(110ms, 121ms, Story::InLock);  // a poller learns of its end at the next look
  story.waits(107ms, 150ms, Story::InHost);  // it stands for other waits of the host's too
  CHECK(Selection(story.profile, slower_than(5ms)).total().waiting_beside == 15ms);
  CHECK(story.slow().at("rows")[0].at("blocked_us").get<double>() == 15'000);
}

TEST_CASE("a threshold is refused if a call above it may not have been kept, and the one advised works") {
  Story story = one_slow_call();
  CHECK_THAT(story.refusal(slower_than(100us)), Contains("would miss some") && Contains("--slower-than 102us or more"));
  CHECK(story.refusal(slower_than(102us)).empty());
  CHECK(story.slow().at("functions")[0].at("lowest_threshold_us").get<double>() == Approx(101.399));

  story.call(500ms, 10ms, false);
  CHECK_THAT(story.refusal(slower_than(5ms)), Contains("only above 10.3ms"));
  CHECK_THAT(slow_view(Selection(story.profile, {}), {}), Contains("lacks calls of up to 10.3ms"));
}

TEST_CASE("the filter for slow calls says what is missing from the command or the recording") {
  Story story = one_slow_call();
  CHECK_THAT(story.refusal({.slower_than = 1ms}), Contains("needs --function"));
  CHECK_THAT(story.refusal(slower_than(1ms, "redesign")), Contains("--time-calls libfoo.so --function redesign"));
  story.run().latency->slowest.clear();
  CHECK_THAT(story.refusal(slower_than(1ms)), Contains("keeps no single call of run"));
  story.run().latency->inner_probes_ns = story.run().latency->total_ns;
  CHECK_THAT(story.refusal(slower_than(1ms)), Contains("the probes inside it cost too much"));
  story.profile.calls.is_timed = false;
  CHECK_THAT(story.refusal(slower_than(1ms)), Contains("counted, but not timed; record with --time-calls"));
  CHECK_THROWS_WITH(story.slow(), Contains("counted, but not timed"));
}

TEST_CASE("the slow view lists the slowest first, and follows the filters") {
  const Story story = one_slow_call();
  const Json rows = story.slow().at("rows");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("function").get<std::string>() == "run");
  CHECK(rows[0].at("tid").get<int>() == 100);
  CHECK(rows[0].at("start_seconds").get<double>() == Approx(0.1));
  CHECK(rows[0].at("duration_us").get<double>() == 20'000);
  CHECK(rows[1].at("duration_us").get<double>() == 2000);
  CHECK(story.slow({.to_seconds = 0.05}).at("rows").size() == 1);
  CHECK(story.slow({.threads = {"other"}}).at("rows").empty());
  CHECK(story.slow(slower_than(5ms)).at("rows").size() == 1);
  CHECK_THAT(slow_view(Selection(story.profile, {}), {.format = Format::Csv, .limit = 1}),
             StartsWith("function,module,tid,thread,start_seconds,duration_us,") && Contains("\nrun,libfoo.so,100,"));
}

TEST_CASE("the slow view gives only those parts of a call that the recording can tell") {
  Story story;
  story.call(100ms, 40ms);
  story.runs(100ms, 110ms, Story::InRun);
  story.call(300ms, 3ms);
  story.runs(300ms, 303ms, Story::InRun);
  story.call(400ms, 600us);
  story.runs(400ms, 401ms, Story::InRun);
  const auto part = [&](int row, const char* name) {
    const Json value = story.slow().at("rows").at(row).at(name);
    return value.is_null() ? -1 : value.get<double>();
  };
  CHECK(part(0, "running_us") == 10'000);
  CHECK(part(0, "blocked_us") == -1);
  CHECK(part(0, "preempted_us") == -1);
  CHECK(part(0, "unknown_us") == 30'000);
  CHECK(part(2, "running_us") == -1);
  CHECK_THAT(slow_view(Selection(story.profile, {}), {}),
             Contains(" 10000 ") && Contains("~3000") && Contains(" ? ") && Contains("--wall"));

  story.waits(110ms, 130ms, Story::InLock);
  story.profile.info.covers_ready = true;
  CHECK(part(0, "blocked_us") == 20'000);
  CHECK(part(0, "preempted_us") == 0);
  story.profile.ready_times = {{90ms, ThreadId{}, 30ms}, {190ms, ThreadId{}, 7ms}, {290ms, ThreadId{}, 30ms}};
  CHECK(part(0, "preempted_us") == 7000);
  CHECK(part(0, "unknown_us") == 3000);

  story.profile.totals.lost_samples = 10;
  story.call(500ms, 50ms);
  CHECK(part(0, "running_us") == -1);
  CHECK(part(1, "preempted_us") == -1);
}

TEST_CASE("merge keeps the slow calls of recordings whose probes differ, if all were timed") {
  const Story first = one_slow_call();
  Story second;
  second.profile.calls.bias_ns = 20;
  second.call(100ms, 30ms);
  second.runs(100ms, 130ms, Story::InRun);
  const auto merged = [&] {
    Merger merger;
    merger.add(first.profile, "a");
    merger.add(second.profile, "b");
    merger.finish();
    return merger.result();
  };
  Story both;
  both.profile = merged();
  CHECK(Selection(both.profile, slower_than(5ms)).total().samples == 50);
  CHECK(both.slow().at("rows")[0].at("start_seconds").get<double>() == Approx(1.1));
  CHECK(both.slow().at("rows")[0].at("duration_us").get<double>() == 30'000);

  second.profile.calls.is_timed = false;
  second.run().latency.reset();
  both.profile = merged();
  CHECK(both.run().calls == 53);
  CHECK_FALSE(both.run().latency.has_value());
  CHECK_THAT(both.profile.totals.notes.at(0), Contains("latencies were left out"));
}

}  // namespace
}  // namespace prof::test
