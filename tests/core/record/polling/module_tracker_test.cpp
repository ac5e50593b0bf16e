#include "core/record/polling/module_tracker.h"

#include <deque>

#include "core/record/polling/system_traits.h"
#include "tests/support/catch.h"
#include "tests/support/manual_time.h"
#include "tests/support/named_source.h"

namespace prof::test {
namespace {

using Lines = std::vector<std::string>;

const CodeRegion program{{0x1000, 0x2000}, 1, R"(C:\app\host.exe)"};
const CodeRegion ntdll{{0x9000, 0xa000}, 2, R"(C:\Windows\System32\ntdll.dll)"};
const CodeRegion first{{0x3000, 0x4000}, 3, "first.dll"};
const CodeRegion second{{0x3800, 0x5000}, 4, "second.dll"};

// A process whose listings are given in turn.
class Listings final : public PolledProcess {
 public:
  // Holds one sample, and gives the events that publishing it then makes.
  Lines publish(std::deque<ModuleListing> listings) {
    listings_ = std::move(listings);
    std::vector<Event> held{{{}, Sampled{}}};
    tracker_.publish(held);
    Lines lines;
    while (const std::optional<Event> event = events_.pop({})) {
      if (std::holds_alternative<Sampled>(event->what)) lines.emplace_back("sample");
      if (std::holds_alternative<ProcessStarted>(event->what)) lines.emplace_back("start");
      if (const auto* mapped = std::get_if<CodeMapped>(&event->what))
        lines.push_back("map " + mapped->mapping.source->path());
      if (const auto* unmapped = std::get_if<CodeUnmapped>(&event->what))
        lines.push_back("unmap " + std::to_string(unmapped->range.start >> 12));
    }
    return lines;
  }

  std::string name() override { return "host"; }
  bool has_ended() override { return false; }
  std::optional<CpuClocks> clocks() override { return std::nullopt; }
  std::optional<std::string> module_mark() override { return std::nullopt; }
  std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& /*is_known*/) override { return {}; }
  ModuleListing list_modules() override {
    ModuleListing next = listings_.at(0);
    listings_.pop_front();
    return next;
  }
  Mapping mapping_of(const CodeRegion& region) override {
    return {.source = std::make_shared<NamedSource>(region.path)};
  }

 private:
  std::deque<ModuleListing> listings_;
  ManualTime time_;
  EventQueue events_;
  PollingTraits traits_ = ptrace_traits();
  PollingContext context_{traits_, time_, events_, TickGovernor({})};
  ModuleTracker tracker_{Pid{1}, *this, context_};
};

ModuleList list_of(std::vector<CodeRegion> regions) { return {program.path, std::move(regions)}; }

TEST_CASE("a module that has come or gone is absent for the held samples") {
  Listings process;
  process.publish({list_of({program})});
  CHECK(process.publish({list_of({program, first})}) == Lines{"sample", "map first.dll"});
  CHECK(process.publish({ModulesUnchanged{}}) == Lines{"sample"});
  CHECK(process.publish({list_of({second, program})}) == Lines{"unmap 3", "sample", "map second.dll"});
}

TEST_CASE("a file that is only renamed stays mapped, and a new build at its path does not") {
  Listings process;
  process.publish({list_of({first})});
  CHECK(process.publish({list_of({{first.range, first.file_id, "first.dll (deleted)"}})}) == Lines{"sample"});
  CHECK(process.publish({list_of({{first.range, 99, first.path}})}) == Lines{"unmap 3", "sample", "map first.dll"});
}

TEST_CASE("a list in flux is read again, and failing that only the program and the system's modules are kept") {
  Listings process;
  const ModuleList all = list_of({program, ntdll, first});
  process.publish({all});
  CHECK(process.publish({ModulesInFlux{}, all}) == Lines{"sample"});
  CHECK(process.publish({ModulesInFlux{}, ModulesInFlux{}}) == Lines{"unmap 3", "sample"});
  CHECK(process.publish({all}) == Lines{"sample", "map first.dll"});
}

TEST_CASE("generated code that grows keeps the samples that were taken in it") {
  Listings process;
  process.publish({list_of({{{0x3000, 0x4000}, 0, "jit"}})});
  CHECK(process.publish({list_of({{{0x3000, 0x5000}, 0, "jit"}})}) == Lines{"map jit", "sample"});
}

TEST_CASE("samples from before an exec stay with the old program") {
  Listings process;
  process.publish({list_of({program, first})});
  CHECK(process.publish({ModuleList{"other", {first}}}) == Lines{"sample", "start", "map first.dll"});
}

}  // namespace
}  // namespace prof::test
