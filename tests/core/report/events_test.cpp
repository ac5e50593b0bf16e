// Events in the views, the exports, diff, merge and the file.

#include "core/query/events.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/export/formats.h"
#include "core/query/merge.h"
#include "core/report/diff_view.h"
#include "core/report/view.h"
#include "core/store/reader.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using Json = nlohmann::json;

// The stacks of each thread are an event's, whose name that thread has, or else time's. A sample is of 1,000 events.
Profile profile_with_events(const Stacks& stacks) {
  constexpr std::int64_t period = 1000;
  Profile profile = profile_of(stacks);
  for (Sample& sample : profile.samples) {
    const std::string name = profile.threads[sample.thread].name;
    if (name == "time") continue;
    if (!find_event(profile, name)) profile.metrics.add({name, Unit::Count, period, 0});
    sample.metric = *find_event(profile, name);
    sample.value = period;
    *profile.metrics[sample.metric].counted += period;
  }
  return profile;
}

Profile faulting_profile(int in_touch = 30) {
  return profile_with_events({{"time@main;libfoo.so!compute", 200},
                              {"page-faults@main;libfoo.so!touch", in_touch},
                              {"page-faults@main;libfoo.so!copy;libc.so!memcpy", 10},
                              {"page-faults@main", 5}});
}

Json row_of(const std::string& report, const std::string& function) {
  const Json document = Json::parse(report);
  for (const Json& row : document.at("rows")) {
    if (row.at("function") == function) return row;
  }
  throw std::runtime_error("no row for " + function);
}

TEST_CASE("with an event, Self, External and Total count it, and no view shows seconds") {
  const Profile profile = faulting_profile();
  const Selection selection(profile, {.modules = {"foo"}, .event = "page-faults"});
  const std::string json = hotspots_view(selection, {Format::Json});
  CHECK(Json::parse(json).at("events").get<int>() == 40'000);
  CHECK(Json::parse(json).at("counted_events").get<int>() == 45'000);
  CHECK(row_of(json, "touch").at("self_events").get<int>() == 30'000);
  CHECK(row_of(json, "copy").at("external_events").get<int>() == 10'000);
  CHECK(row_of(json, "copy").at("total_events").get<int>() == 10'000);
  CHECK(row_of(json, "copy").at("total_seconds").is_null());
  for (const auto view : {hotspots_view, top_down_view, bottom_up_view}) {
    CHECK_THAT(view(selection, {}), Contains("40,000 page-faults in 40 samples") &&
                                        Contains("the counter has 45,000") && Contains("30,000  75.0%") &&
                                        !Contains("compute") && !Contains("0.000"));
  }
  CHECK_THAT(summary_view(selection, {}), Contains("30,000  75.0%"));
  CHECK_THAT(gprof_view(selection, {}), Contains("counts as 1000.0 page-faults") && Contains("30000.0"));
}

TEST_CASE("without one, time is as it was, and each event has a column, also for code that took no time") {
  const Profile profile = faulting_profile();
  const Selection selection(profile, {.modules = {"foo"}});
  const std::string json = hotspots_view(selection, {Format::Json});
  CHECK(Json::parse(json).at("seconds").get<double>() == Approx(0.2));
  CHECK(Json::parse(json).at("rows").at(1).at("function").get<std::string>() == "touch");
  CHECK(row_of(json, "copy").at("by_event").at("page-faults").at("external").get<int>() == 10'000);
  CHECK_THAT(hotspots_view(selection, {}),
             Contains("page-faults  Function") && Contains("30,000  touch") && !Contains("no samples"));
  CHECK_THAT(hotspots_view(selection, {Format::Csv}), Contains(",by_event_page-faults_total\n"));
}

TEST_CASE("instructions per cycle are shown only where both have enough samples") {
  const Profile profile = profile_with_events({{"time@main", 1},
                                               {"cycles@main;stalled", 400},
                                               {"instructions@main;stalled", 100},
                                               {"cycles@main;brief", 99},
                                               {"instructions@main;brief", 300}});
  const Selection selection(profile, {.event = GENERATE("", "cycles")});
  const std::string json = hotspots_view(selection, {Format::Json});
  CHECK(row_of(json, "stalled").at("ipc").get<double>() == 0.25);
  CHECK(row_of(json, "brief").at("ipc").is_null());
  CHECK_THAT(hotspots_view(selection, {}), Contains("0.25  "));
}

TEST_CASE("a multiplexed event is scaled, and each doubt about an event stands beside its figures") {
  Profile profile = faulting_profile();
  Metric& event = profile.metrics[event_metric(0)];
  event.counted_share = 0.5;
  event.scale = 2;
  event.counted = 120'000;
  event.throttled = 7000;
  event.has_skid = true;
  CHECK(store::parse(recording_of(profile), "a").profile.metrics == profile.metrics);
  CHECK_THAT(hotspots_view(Selection(profile, {.event = GENERATE("", "page-faults")}), {}),
             Contains("60,000") && Contains("about 120,000") && Contains("only 50% of the time") &&
                 Contains("30,000 of the 120,000 page-faults (25.0%) are in no sample") &&
                 Contains("7,000 of them are an estimate") && Contains("a few lines late"));
}

TEST_CASE("an event that was not recorded is an error, but code that has none of it is a result") {
  const Profile profile = faulting_profile();
  CHECK_THROWS_WITH(Selection(profile, {.event = "cycles"}), Contains("no event 'cycles'"));
  const Selection none(profile, {.functions = {"compute"}, .event = "page-faults"});
  for (const auto view : {hotspots_view, top_down_view, bottom_up_view, summary_view})
    CHECK_THAT(view(none, {}), Contains("0 page-faults in 0 samples"));
  for (const auto write : {to_folded, to_pprof, to_speedscope, to_callgrind, to_svg}) CHECK_NOTHROW(write(none));
}

TEST_CASE("each export counts the chosen event, and callgrind's has all of them") {
  const Profile profile = faulting_profile();
  const Selection selection(profile, {.event = "page-faults"});
  CHECK_THAT(to_folded(selection).bytes, Contains("main;touch 30000\n") && !Contains("compute"));
  CHECK_THAT(to_svg(selection).bytes, Contains("30,000 page-faults (66.67%)") && Contains("width is page-faults"));
  CHECK_THAT(to_speedscope(selection).bytes, Contains(R"("unit":"none","startValue":0,"endValue":45000)"));
  CHECK_THAT(to_gprof_cc(selection).bytes, Contains("30000.0"));
  const Json samples = Json::parse(to_firefox(selection).bytes).at("threads").at(0).at("samples");
  CHECK(samples.at("weight").get<std::vector<int>>() == std::vector<int>(45, 1000));
  CHECK_THAT(to_callgrind(selection).bytes, Contains("events: pagefaults ns\nsummary: 45000 200000000\n"));
  CHECK_THAT(to_callgrind(Selection(profile, {})).bytes, Contains("events: ns pagefaults\n") && Contains(" 0 30000\n"));
}

TEST_CASE("diff compares an event's counts, down to none") {
  const Profile before = faulting_profile(300);
  const Profile after = faulting_profile(0);
  const Filter filter{.modules = {"foo"}, .event = "page-faults"};
  const Diff result = diff(Selection(before, filter), Selection(after, filter));
  CHECK_THAT(diff_view(result, "foo", "", {}),
             Contains("310,000 page-faults before, 10,000 after: -300,000 (-96.8%), beyond sampling noise"));
  CHECK(row_of(diff_view(result, "foo", "", {Format::Json}), "touch").at("change_events").get<double>() == -300'000);
}

TEST_CASE("diff gives no verdict that the events in no sample could overturn") {
  const Profile whole = faulting_profile(300);
  Profile of_short_threads = faulting_profile(0);
  of_short_threads.metrics[event_metric(0)].counted = 600'000;
  const Filter filter{.event = "page-faults"};
  CHECK_FALSE(diff(Selection(whole, filter), Selection(of_short_threads, filter)).selection.is_significant);
  CHECK_FALSE(diff(Selection(of_short_threads, filter), Selection(whole, filter)).selection.is_significant);
}

TEST_CASE("a small loss of an event's samples is noted, also by the exports that hold every event") {
  Profile profile = faulting_profile();
  profile.totals.lost_event_samples = 1;
  const Selection time(profile, {});
  CHECK_THAT(hotspots_view(time, {}), !Contains("were lost"));  // it was another event's
  profile.metrics[event_metric(0)].counted = 46'000;
  CHECK_THAT(hotspots_view(time, {}), Contains("were lost: give a longer period"));
  for (const auto write : {to_pprof, to_callgrind}) CHECK_THAT(write(time).notes.at(0), Contains("were lost"));
}

TEST_CASE("merge keeps events apart by name, each with its own scale, through the file") {
  Profile first = profile_with_events({{"time@main", 1}, {"cycles@main", 2}, {"page-faults@main", 3}});
  first.metrics[*find_event(first, "page-faults")].scale = 2;
  Merger merger;
  merger.add(first, "first");
  merger.add(profile_with_events({{"time@main", 1}, {"page-faults@main", 5}}), "second");
  merger.finish();
  const Profile merged = store::parse(recording_of(merger.result()), "merged").profile;
  CHECK(Selection(merged, {.event = "page-faults"}).total().value == 11'000);
  CHECK(Selection(merged, {}).total().samples == 2);
  CHECK_THAT(hotspots_view(Selection(merged, {.event = "cycles"}), {}),
             Contains("2,000 cycles") && Contains("only 1 of the 2 merged recordings sampled cycles"));
}

}  // namespace
}  // namespace prof::test
