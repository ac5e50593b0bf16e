#include "core/query/call_counts.h"

#include <nlohmann/json.hpp>

#include "core/export/formats.h"
#include "core/query/merge.h"
#include "core/query/per_call.h"
#include "core/report/view.h"
#include "core/store/reader.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// One second of samples in `mix`, each after the last, and a few in `pan`. Both are probed for all that time.
Profile counted_profile() {
  Profile profile = profile_of({{"main;libfoo.so!mix", 1000}, {"main;libfoo.so!pan", 10}});
  Nanoseconds time{};
  for (Sample& sample : profile.samples) sample.time = time += 1ms;
  profile.totals.duration = time;
  const Functions functions(profile);
  std::map<std::string, FrameId> entries;
  for (const FrameId frame : profile.frames.ids()) entries[functions[functions.host_of(frame)].name] = frame;
  profile.calls.functions = {{.entry = entries.at("mix"), .calls = 100}, {.entry = entries.at("pan"), .calls = 5}};
  profile.calls.is_from_first_call = true;
  const Pid pid = profile.processes[ProcessId{}].pid;
  profile.calls.intervals = {{0s, time, pid, profile.frames[entries.at("mix")].module}};
  return profile;
}

std::string text_of(const Profile& profile, const ViewOptions& options = {}) {
  return calls_view(Selection(profile, {}), options);
}

nlohmann::json row_of(const Profile& profile, const std::string& function) {
  const nlohmann::json document = nlohmann::json::parse(text_of(profile, {.format = Format::Json}));
  for (const nlohmann::json& row : document.at("rows")) {
    if (row.at("function") == function) return row;
  }
  return {};
}

double counted_seconds(const Profile& profile) {
  return Selection(profile, filter_per_call({}, "mix")).total().seconds();
}

TEST_CASE("counts that cover all of a module's samples are complete") {
  const Profile profile = counted_profile();
  CHECK(row_of(profile, "mix").at("calls_complete").get<bool>());
  CHECK_THAT(text_of(profile), Contains(" 10000  mix") && !Contains("+"));
}

TEST_CASE("time for each call leaves out the time before the probes were in, in every view and after a merge") {
  Profile written = counted_profile();
  written.calls.intervals[0].from = 750500us;
  const Profile profile = store::parse(recording_of(written), "a").profile;
  CHECK_FALSE(row_of(profile, "mix").at("calls_complete").get<bool>());
  CHECK_THAT(text_of(profile), Contains("100+") && Contains(" 2500  mix") && Contains("ran for 0.750 s"));
  CHECK_THAT(hotspots_view(Selection(profile, {}), {}), Contains("100+"));
  CHECK_THAT(gprof_view(Selection(profile, {}), {}), Contains("2.50  mix [calls incomplete]"));
  CHECK(counted_seconds(profile) == Approx(0.25));

  Merger merger;
  merger.add(profile, "a");
  merger.add(profile, "b");
  merger.finish();
  CHECK(counted_seconds(merger.result()) == Approx(0.5));
}

TEST_CASE("the samples of a process that had no probes are not divided by another's calls") {
  Profile profile = counted_profile();
  const ThreadId other = profile.threads.add({profile.processes.add({Pid{777}, "short"}), Tid{777}});
  for (std::size_t index = 0; index < 600; ++index) profile.samples[index].thread = other;
  CHECK(counted_seconds(profile) == Approx(0.4));
  CHECK_FALSE(row_of(profile, "pan").at("calls_complete").get<bool>());
}

TEST_CASE("a function with samples never shows an unmarked 0, and one with neither is summed up") {
  Profile profile = counted_profile();
  profile.calls.functions[1].calls = 0;
  CHECK_THAT(text_of(profile), Contains(" 0+") && !Contains("100+"));

  profile.samples.resize(1000);
  CHECK_THAT(text_of(profile), Contains("1 function with no counted call") && !Contains("pan"));
  CHECK_THAT(text_of(profile, {.all_functions = true}), Contains("pan"));
  CHECK(row_of(profile, "pan").at("calls_complete").get<bool>());
}

TEST_CASE("a latency says which calls it lacks, and is withheld if the probes inside it are much of it") {
  Profile profile = counted_profile();
  profile.calls.is_timed = true;
  profile.calls.functions[0].calls = 2003;
  Latency& latency =
      profile.calls.functions[0].latency.emplace(Latency{{{1024, 1990}, {65536, 10}}, 2'700'000, 66'000});
  CHECK(row_of(profile, "mix").at("latency_us").at("p99").get<double>() == Approx(1.05).epsilon(0.02));
  CHECK(row_of(profile, "mix").at("latency_us").at("p999").get<double>() == Approx(66).epsilon(0.02));
  CHECK_THAT(text_of(profile),
             Contains("mix (3 not timed: end not seen)") && Contains("pan (not timed: the end of no call"));

  latency.inner_probes_ns = 1'000'000;
  const nlohmann::json row = row_of(store::parse(recording_of(profile), "a").profile, "mix");
  CHECK(row.at("latency_us").is_null());
  CHECK_THAT(row.at("not_timed").get<std::string>(), Contains("--time-calls libfoo.so --function mix"));
}

TEST_CASE("dropped timings, ends that were not seen and unrecorded callers are each given apart") {
  Profile profile = counted_profile();
  profile.calls.is_timed = true;
  ProbedFunction& mix = profile.calls.functions[0];
  mix.latency = Latency{{{1024, 90}}, 93'000, 1050};
  mix.dropped_timings = 7;
  mix.callers = {{FrameId{}, 60}};
  profile.calls.functions[1].dropped_timings = 5;
  CHECK_THAT(
      text_of(profile),
      Contains("mix (3 not timed: end not seen; 7 timings dropped: a table was full; 40 with no caller recorded)") &&
          Contains("pan (not timed: 5 timings were dropped because a table was full)"));
  const nlohmann::json row = row_of(profile, "mix");
  CHECK(row.at("dropped_timings").get<int>() == 7);
  CHECK(row.at("ends_not_seen").get<int>() == 3);
  CHECK(row.at("calls_without_caller").get<int>() == 40);
  CHECK(row_of(profile, "pan").at("calls_without_caller").is_null());
}

TEST_CASE("the callgrind and gmon exports name the functions whose counts are incomplete") {
  Profile profile = counted_profile();
  profile.calls.functions[1].calls = 0;
  const Selection selection(profile, {.modules = {"foo"}});
  CHECK_THAT(to_callgrind(selection).bytes, Contains("pan [calls incomplete]\n") && Contains(" mix\n"));
  CHECK_THAT(to_gmon(selection, false).notes.at(0), Contains("may be too low") && EndsWith("so for pan"));
}

}  // namespace
}  // namespace prof::test
