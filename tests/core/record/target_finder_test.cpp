#include "core/record/target_finder.h"

#include "core/record/open_schedule.h"
#include "tests/support/catch.h"
#include "tests/support/manual_time.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

constexpr Pid pid{42};
const Error starting("it cannot be read yet", "try again", ErrorKind::StillStarting);
const Error denied("access is denied", "use sudo\nor ask its owner");
const Error gone("no such process", "it has ended", ErrorKind::NoSuchProcess);

ProcessEntry host_with(const std::string& module, std::uint64_t birth = 1) {
  return {.pid = pid, .birth = birth, .name = "host", .modules = {"/opt/host", "/opt/" + module}};
}

class Search final : public ProcessDirectory, public TargetTracker {
 public:
  explicit Search(Wanted wanted = {.modules = {"foo"}})
      : finder(std::move(wanted), *this, *this, time, [this](const Noted& note) { told.push_back(note.text); }) {}

  // Lets that many looks pass. The first finds these processes changed.
  void look(std::vector<ProcessEntry> processes, int looks = 1) {
    changed_ = std::move(processes);
    for (; looks > 0; --looks) {
      time.sleep_until(finder.next_look());
      finder.look();
    }
  }

  std::vector<ProcessEntry> changed() override {
    ++listings;
    time.pass(listing_cost);
    return std::exchange(changed_, {});
  }
  std::chrono::milliseconds interval() const override { return 100ms; }
  std::string how_to_inspect_all() const override { return "use sudo"; }

  void prepare_for_command(Pid /*pid*/) override {}
  void follow_command(LaunchedCommand& /*command*/) override {}
  void attach(Pid /*pid*/) override {
    ++attempts;
    if (refusal) throw Error(*refusal);
  }
  bool is_attached(Pid /*pid*/) const override { return false; }

  ManualTime time;
  std::optional<Error> refusal;
  Nanoseconds listing_cost{};
  int listings = 0;
  int attempts = 0;
  Lines told;
  TargetFinder finder;

 private:
  std::vector<ProcessEntry> changed_;
};

TEST_CASE("a process is attached to when it loads the module, and only once") {
  Search search;
  search.look({host_with("libbar.so")});
  CHECK_FALSE(search.finder.has_attached());
  search.look({host_with("libfoo.so")});
  search.look({host_with("libfoo.so")}, 5);
  CHECK(search.attempts == 1);
  CHECK(search.told == Lines{"attached to host, process 42, up to 100 ms after it loaded the module; what it did until "
                             "then is not recorded"});
}

TEST_CASE("lsass.exe is opened only if it is asked for by name") {
  CHECK_FALSE(Wanted{}.may_open("lsass.exe"));
  CHECK_FALSE(Wanted{.modules = {"foo"}}.may_open("LSASS.EXE"));
  CHECK_FALSE(Wanted{.programs = {"*"}}.may_open("lsass.exe"));
  CHECK(Wanted{.programs = {"lsass"}}.may_open("lsass.exe"));
  CHECK(Wanted{}.may_open("host.exe"));
}

TEST_CASE("a new process with an old one's ID is attached to as well") {
  Search search({.programs = {"host"}});
  search.look({host_with("a.so", 1)});
  search.look({host_with("a.so", 2)});
  CHECK(search.told.size() == 2);
}

TEST_CASE("a process that is still starting is tried again, with no word of it") {
  Search search;
  search.refusal = starting;
  search.look({host_with("libfoo.so")}, 3);
  search.refusal.reset();
  search.look({});
  CHECK(search.told == Lines{"attached to host, process 42"});
}

TEST_CASE("one that never finishes starting is told of in the end") {
  Search search;
  search.refusal = starting;
  search.look({host_with("libfoo.so")}, 50);
  CHECK(search.told == Lines{"it cannot be read yet; try again"});
}

TEST_CASE("a refusal is told once, and the process is tried for two seconds and at each later change") {
  Search search;
  search.refusal = denied;
  search.look({host_with("libfoo.so")});
  CHECK(search.told == Lines{"access is denied; use sudo"});
  search.look({}, 50);
  CHECK(search.attempts == 21);
  search.refusal.reset();
  search.look({host_with("libfoo.so")});
  CHECK(search.told == Lines{"access is denied; use sudo", "attached to host, process 42"});
}

TEST_CASE("a process that has ended is not tried again") {
  Search search;
  search.refusal = gone;
  search.look({host_with("libfoo.so")}, 5);
  CHECK(search.attempts == 1);
}

TEST_CASE("with -a, refusals are counted and not told, and an ended process is neither") {
  Search search(Wanted{});
  const auto [refusal, note] =
      GENERATE(std::pair(denied, "1 process could not be inspected: use sudo"), std::pair(gone, ""));
  search.refusal = refusal;
  search.look({host_with("a.so")});
  CHECK(search.finder.denial_note() == note);
  CHECK(search.told.empty());
}

TEST_CASE("a process that was denied, and can then be read, no longer counts as denied") {
  Search search;
  search.look({{.pid = pid, .name = "host", .is_denied = true}});
  CHECK_THAT(search.finder.denial_note(), Contains("1 process"));
  search.look({host_with("libbar.so")});
  CHECK(search.finder.denial_note().empty());
}

TEST_CASE("a search that found nothing gives the nearest names") {
  Search search({.modules = {"libfooo.so"}});
  search.look({host_with("libfoo.so")});
  CHECK_THAT(search.finder.nothing_found().hint(), Contains("the nearest names seen were: libfoo.so"));
}

TEST_CASE("looks keep to the directory's interval, and to half the time however slow they are") {
  Search search;
  search.listing_cost = GENERATE(as<Nanoseconds>(), 1ms, 250ms);
  for (const TimePoint end = search.time.now() + 5s; search.time.now() < end; search.time.pass(1ms))
    search.finder.look();
  CHECK(search.listings == (search.listing_cost == 1ms ? 50 : 10));
}

TEST_CASE("a directory tries a process again at once, then more rarely, and reports its denial once") {
  const TimePoint start = ManualTime().now();
  OpenSchedule schedule;
  CHECK(schedule.failed(start, starting) == OpenSchedule::News::None);
  CHECK(schedule.is_due(start + 90ms));
  CHECK(schedule.failed(start + 90ms, denied) == OpenSchedule::News::Denied);
  CHECK(schedule.failed(start + 1min, denied) == OpenSchedule::News::None);
  CHECK_FALSE(schedule.is_due(start + 61s));
  CHECK(schedule.is_due(start + 62s));
  schedule.succeeded();
  CHECK_FALSE(schedule.is_due(start + 1h));
}

}  // namespace
}  // namespace prof::test
