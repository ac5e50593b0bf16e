// The page repeats the logic of core/query in JavaScript. This holds the two together on random profiles and filters.

#include <fmt/core.h>

#include <array>
#include <random>
#include <set>

#include "core/base/error.h"
#include "core/export/html.h"
#include "core/query/call_tree.h"
#include "core/query/hotspots.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* library_header = "/usr/include/c++/12/vector";

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::mt19937& engine() { return engine_; }
  unsigned below(std::size_t end) { return static_cast<unsigned>(engine_() % end); }
  bool one_in(unsigned times) { return below(times) == 0; }

 private:
  std::mt19937 engine_;
};

// Moves some of each module's functions into a system header.
void add_library_code(Profile& profile) {
  for (auto& [module, symbols] : profile.symbols) {
    const SourceFileId header = symbols.files.add({library_header});
    for (const SymbolId id : symbols.symbols.ids()) {
      if (symbols.symbols[id].name.ends_with('1') || symbols.symbols[id].name.ends_with('3'))
        symbols.symbols[id].file = header;
    }
    for (auto& [address, locations] : symbols.locations) {
      for (Location& location : locations) location.file = symbols.symbols[location.symbol].file;
    }
  }
}

// Besides what random_stacks has: library code, kernel frames, long recursions, unseen time, waits, joins and a second
// process.
Profile random_profile(Dice& dice) {
  Stacks stacks = random_stacks(dice.engine());
  for (auto& [stack, samples] : stacks) {
    if (dice.one_in(5)) {
      std::string cycle;
      for (unsigned left = 1 + dice.below(4); left > 0; --left) cycle += fmt::format(";libfoo.so!f{}", dice.below(3));
      for (unsigned left = 2 + dice.below(30); left > 0; --left) stack += cycle;
    }
    constexpr std::array kernel{"do_syscall_64", "__x64_sys_read", "__x64_sys_write", "asm_exc_page_fault", "memcpy"};
    for (unsigned left = dice.one_in(3) ? 1 + dice.below(3) : 0; left > 0; --left)
      stack += fmt::format(";vmlinux!{}", kernel[dice.below(kernel.size())]);
  }
  stacks.emplace_back("t0@[unseen]![unseen]", 3);
  Profile profile = profile_of(stacks);
  add_library_code(profile);
  for (const ModuleId id : profile.modules.ids()) {
    if (profile.modules[id].name() == "vmlinux") profile.modules[id].origin = KernelOrigin{};
    if (profile.modules[id].name() == "[unseen]") profile.modules[id] = unseen_module();
  }
  profile.threads[ThreadId{1}].process = profile.processes.add({Pid{200}, "child"});
  profile.info.covers_waiting = !dice.one_in(4);
  for (Sample& sample : profile.samples) {
    if (profile.info.covers_waiting && dice.one_in(3)) {
      sample.metric = waiting_time;
      sample.value = Nanoseconds(1us).count() * (1 + dice.below(50'000));
    }
    if (dice.one_in(20) && !is_root(profile.stacks[sample.stack].caller)) sample.joined_after = 1;
  }
  return profile;
}

Filter random_export_filter(Dice& dice, const Profile& profile) {
  Filter filter{
      .keeps_library_code = !dice.one_in(3), .keeps_inlined = !dice.one_in(4), .keeps_joins = !dice.one_in(4)};
  if (dice.one_in(4)) filter.modules = {"libfoo.so", "libbar.so"};
  if (dice.one_in(4)) filter.excluded_modules = {dice.one_in(2) ? "host" : "libbar.so"};
  if (dice.one_in(6)) filter.functions = {"f0"};
  if (dice.one_in(6)) filter.from_seconds = 0.0025;
  if (dice.one_in(6)) filter.to_seconds = 0.1005;
  if (profile.info.covers_waiting && dice.one_in(2)) filter.measure = static_cast<Measure>(dice.below(3));
  return filter;
}

// Narrows the filter as a reader of the page could, and returns the page's state for that.
Json narrow_at_random(Dice& dice, const Profile& profile, Filter& filter) {
  Json state = Json::object();
  if (dice.one_in(2)) {
    const ModuleId libfoo{1};
    const ModuleId module = filter.modules.empty() ? static_cast<ModuleId>(dice.below(3)) : libfoo;
    filter.modules = {std::string(profile.modules[module].name())};
    state["module"] = std::to_string(number(module));
  }
  if (dice.one_in(4)) {
    const auto process = static_cast<ProcessId>(dice.below(profile.processes.size()));
    filter.processes = {profile.processes[process].name};
    state["process"] = std::to_string(number(process));
  }
  if (dice.one_in(4)) {
    const auto thread = static_cast<ThreadId>(dice.below(profile.threads.size()));
    filter.threads = {profile.threads[thread].name};
    state["thread"] = std::to_string(number(thread));
  }
  if (dice.one_in(2)) {
    // In half milliseconds, so that a range's ends fall both on samples and between them.
    const unsigned from = dice.below(2 * profile.samples.size());
    const unsigned to = from + 1 + dice.below(400);
    filter.from_seconds = std::max(filter.from_seconds.value_or(0), from / 2000.0);
    filter.to_seconds = std::min(filter.to_seconds.value_or(1e9), to / 2000.0);
    state["from"] = fmt::format("{}", from / 2000.0);
    state["to"] = fmt::format("{}", to / 2000.0);
  }
  if (profile.info.covers_waiting && !filter.measure && dice.one_in(4)) {
    filter.measure = Measure::Both;
    state["time"] = "wall";
  }
  return state;
}

Json times_json(const Times& times) {
  return {times.total.value, times.self.value, times.external.value, times.total.waiting_beside.count()};
}

// By each node's path.
Json tree_json(const Selection& selection, CallTree::Direction direction) {
  constexpr int cut_callers = -2;  // as in query.js
  const CallTree tree = call_tree(selection, direction);
  Json rows = Json::object();
  std::vector<std::string> paths(tree.nodes.size());
  for (std::size_t index = 1; index < tree.nodes.size(); ++index) {
    const CallTree::Node& node = tree.nodes[index];
    paths[index] = fmt::format("{}/{}{}", paths[node.parent],
                               node.code.function ? static_cast<int>(*node.code.function) : cut_callers,
                               node.kind == CallTree::Node::Kind::Callee ? " external" : "");
    rows[paths[index]] = times_json(node.times);
    rows[paths[index]].push_back(node.is_recursive);
  }
  return rows;
}

Json figures_json(const Selection& selection) {
  const Cost& total = selection.total();
  Json figures{{"totals", {total.samples, total.value, total.unseen.count(), total.waiting_beside.count()}},
               {"functions", Json::object()},
               {"topDown", tree_json(selection, CallTree::Direction::TopDown)},
               {"bottomUp", tree_json(selection, CallTree::Direction::BottomUp)},
               {"lines", Json::object()}};
  for (const Hotspot& row : hotspots(selection))
    figures["functions"][std::to_string(number(*row.code.function))] = times_json(row.times);
  for (const Hotspot& row : hotspots(selection, {.function = true, .line = true})) {
    if (row.code.line > 0 && row.code.file != library_header && row.times.total.value > 0)
      figures["lines"][fmt::format("{}:{}", number(*row.code.function), row.code.line)] = row.times.total.value;
  }
  return figures;
}

// The time of the samples that have each pair of caller and callee.
Json calls_json(const Selection& selection) {
  std::map<std::string, std::int64_t> times;
  selection.for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
    std::set<std::string> calls;
    for (std::size_t at = 1; at < path.steps.size() && stack_total.cost.value > 0; ++at)
      calls.insert(fmt::format("{}>{}", number(path.steps[at - 1].function), number(path.steps[at].function)));
    for (const std::string& call : calls) times[call] += stack_total.cost.value;
  });
  return times;
}

// Null if the filter leaves no sample.
std::unique_ptr<Selection> try_to_select(const Profile& profile, const Filter& filter) {
  try {
    return std::make_unique<Selection>(profile, filter);
  } catch (const Error&) {
    return nullptr;
  }
}

TEST_CASE("the page's queries give the figures of the C++, on random profiles and filters") {
  const Scratch folder;
  Json cases = Json::array();
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const Profile profile = random_profile(dice);
    const Filter exported = random_export_filter(dice, profile);
    const std::unique_ptr<Selection> whole = try_to_select(profile, exported);
    if (!whole) continue;
    const std::string page = folder / fmt::format("seed{}.html", seed);
    write_text(page, to_html(*whole, ReadPageSource{}).bytes);
    for (int round = 0; round < 5; ++round) {
      Filter filter = exported;
      const Json state = round == 0 ? Json::object() : narrow_at_random(dice, profile, filter);
      const std::unique_ptr<Selection> selection = try_to_select(profile, filter);
      if (!selection) continue;
      cases.push_back({{"page", page}, {"filters", state}, {"expected", figures_json(*selection)}});
      // The page's callers and callees include code that these two filters hide from a Path.
      if (filter.modules.empty() && filter.keeps_library_code) cases.back()["calls"] = calls_json(*selection);
    }
  }
  REQUIRE(cases.size() > 200);
  write_text(folder / "cases.json", cases.dump());
  const Outcome outcome = run(node_script("query_test.cjs", {folder / "cases.json"}));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace prof::test
