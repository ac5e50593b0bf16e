// What `prof top` keeps and shows.

#include "core/record/recorder.h"
#include "core/report/live_view.h"
#include "tests/support/catch.h"
#include "tests/support/manual_time.h"
#include "tests/support/named_source.h"
#include "tests/support/profiles.h"
#include "tests/support/simulated_session.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

std::map<ModuleId, HeldFiles> no_files() { return {}; }

// Answers with a made-up profile's names for the addresses that it is asked about, and takes a second for that.
class SlowSymbolizer final : public Symbolizer {
 public:
  SlowSymbolizer(const Profile& named, ManualTime& time) : named_(named), time_(time) {}

  void prepare(SymbolRequest /*request*/) override {}
  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override {
    time_.pass(1s);
    const auto module = std::ranges::find(named_.modules, request.module) - named_.modules.begin();
    ModuleSymbols symbols = named_.symbols.at(static_cast<ModuleId>(module));
    std::erase_if(symbols.locations,
                  [&](const auto& entry) { return !std::ranges::binary_search(request.addresses, entry.first); });
    return symbols;
  }

 private:
  const Profile& named_;
  ManualTime& time_;
};

TEST_CASE("a session fills a live window in place of a file, on each system") {
  SimulatedSession session(GENERATE(linux_model(), windows_model(), wine_model()),
                           {{.pid = Pid{100}, .threads = {{{runs("plugin!early", 3s), runs("plugin!late", 1s)}}}}});
  LiveNames names({}, 1h, session.machine);
  LiveWindow window(1h, names);
  session.live = &window;
  CHECK(session.run({.pids = {Pid{100}}}) == 0);
  CHECK(session.heard.back() == "stopped");
  const TimeByPlace times = session.machine.time_by_place(window.snapshot().profile, running_time);
  CHECK(times.at("plugin!early") == Approx(3).margin(0.1));
  CHECK(times.at("plugin!late") == Approx(1).margin(0.1));
}

TEST_CASE("a live window drops old samples with their stacks and threads, and clips a long wait") {
  ManualTime time;
  LiveNames names({}, 2s, time);
  LiveWindow window(2s, names);
  for (int second = 1; second <= 100; ++second) {
    Profile profile = profile_of({{"main;f", 5}});
    profile.threads[ThreadId{}].tid = static_cast<Tid>(second);
    profile.frames[FrameId{1}].address += second;
    profile.totals.lost_samples = second;
    if (second == 100)
      profile.samples.push_back({100s, Nanoseconds(50s).count(), {}, profile.samples[0].stack, waiting_time});
    window.add(profile, second * 1s, no_files);
  }
  const LiveWindow::Snapshot snapshot = window.snapshot();
  CHECK(snapshot.from == 98s);
  CHECK(snapshot.profile.samples.size() == 11);
  CHECK(snapshot.profile.samples.back().duration() == 2s);
  CHECK(snapshot.profile.threads.size() == 2);
  CHECK(snapshot.profile.frames.size() == 3);
  CHECK(snapshot.profile.totals.lost_samples == 2);
}

TEST_CASE("live names come as they are looked up, and a table says what is still missing") {
  const Profile named = profile_of({{"libp.so!mix:3", 10}, {"libp.so!mix>gain:4", 30}, {"libp.so!mix>gain:5", 1}});
  const auto part = [&](std::ptrdiff_t first, std::ptrdiff_t end) {
    Profile profile = named;
    profile.samples.assign(named.samples.begin() + first, named.samples.begin() + end);
    return profile;
  };
  ManualTime time;
  SlowSymbolizer symbolizer(named, time);
  LiveNames names({}, 1h, time);
  LiveWindow window(1h, names);
  const auto table = [&] { return live_table(window.snapshot(), {}, std::nullopt, false).text; };
  CHECK_THAT(table(), Contains("nothing to show"));

  window.add(part(0, 10), 1s, no_files);
  CHECK_THAT(table(), Contains("100% of the samples still lack") && Contains("libp.so [not named yet]"));
  CHECK(names.look_up_next(symbolizer, LiveNames::Urgency::Paced));
  CHECK_THAT(table(), !Contains("still lack") && Contains("mix"));

  // New code is in a function that is known, but what is inlined there is not.
  window.add(part(10, 40), 2s, no_files);
  CHECK_THAT(table(), Contains("75% of the samples still lack") && !Contains("gain") && !Contains("not named yet"));
  CHECK(names.look_up_next(symbolizer, LiveNames::Urgency::Paced));
  CHECK_THAT(table(), !Contains("still lack") && Contains("gain [inlined]"));

  window.add(part(40, 41), 3s, no_files);
  CHECK(!names.look_up_next(symbolizer, LiveNames::Urgency::Paced));
  time.pass(9s);
  CHECK(names.look_up_next(symbolizer, LiveNames::Urgency::Paced));
  CHECK(!names.look_up_next(symbolizer, LiveNames::Urgency::Now));
}

TEST_CASE("a recorder that forgets its stacks keeps those of the samples in hand") {
  constexpr Pid pid{1};
  Profile profile;
  Recorder recorder(profile, SimulatedMachine::make_unwinder(), {});
  recorder.handle({{}, CodeMapped{pid, {0x1000, 0x2000, 0, std::make_shared<NamedSource>("plugin")}}});
  const auto sample_at = [&](std::uint64_t address, decltype(Sampled::value) value) {
    ThreadSnapshot snapshot;
    snapshot.registers[Register::Rip] = address;
    recorder.handle({TimePoint(1ms), Sampled{pid, Tid{1}, running_time, value, CapturedStack{snapshot}}});
  };
  for (std::uint64_t address = 0x1000; address < 0x1100; ++address) sample_at(address, 1);
  sample_at(0x1800, WeighedLater{});
  profile.samples.clear();
  recorder.forget_stacks();
  CHECK(profile.stacks.size() == 3);
  sample_at(0x1800, 1);
  recorder.handle({TimePoint(2ms), SamplesWeighed{Tid{1}, {{TimePoint(1ms), 1ms}}}});
  REQUIRE(profile.samples.size() == 2);
  for (const Sample& sample : profile.samples)
    CHECK(profile.frames[profile.stacks[sample.stack].frame].address == 0x800);
}

TEST_CASE("a screen has the table's first lines, then the note and the keys") {
  const std::string screen = as_screen("a\nb\nc\nd\n", {10, 4}, "n", "keys");
  CHECK_THAT(screen, Contains("\x1b[2H\x1b[Kb") && Contains("\x1b[3H\x1b[Knote: n") && Contains("\x1b[4H\x1b[Jkeys") &&
                         !Contains("c"));
}

TEST_CASE("on a low screen the heading gives way to the rows") {
  const std::string text = "status\nheadline\ndoubt\n\ntitles\nfirst\nsecond\nthird\n";
  CHECK_THAT(as_screen(text, {10, 6}, "", "keys"), Contains("headline") && Contains("second") && !Contains("doubt"));
  CHECK_THAT(as_screen(text, {10, 8}, "", "keys"), Contains("doubt") && Contains("second"));
}

}  // namespace
}  // namespace prof::test
