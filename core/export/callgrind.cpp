#include <fmt/core.h>

#include <map>
#include <set>

#include "core/base/text/printable.h"
#include "core/export/formats.h"
#include "core/query/call_counts.h"
#include "core/report/view.h"

namespace prof {
namespace {

struct LineCost {
  Nanoseconds self{};
  std::map<FunctionId, Nanoseconds> calls;
};

// The format's name compression: "(1) name" the first time, and "(1)" after that. It also lets a name start with "(".
class Names {
 public:
  std::string operator()(std::string_view name) {
    const auto [entry, is_new] = ids_.try_emplace(std::string(name), ids_.size() + 1);
    return is_new ? fmt::format("({}) {}", entry->second, name.empty() ? "???" : printable(name))
                  : fmt::format("({})", entry->second);
  }

 private:
  std::map<std::string, std::size_t> ids_;
};

std::map<FunctionId, std::map<PlaceId, LineCost>> costs_of(const Selection& selection) {
  std::map<FunctionId, std::map<PlaceId, LineCost>> costs;
  std::vector<Step> steps;
  selection.for_each_path(Recursion::WithoutKnownCalls, [&](const StackTotal& stack_total, const Path& path) {
    steps = path.steps;
    steps.insert(steps.end(), path.callees.begin(), path.callees.end());
    // Only the outermost call of a function has the time, so that recursion counts once.
    std::set<FunctionId> entered{steps.front().function};
    for (std::size_t at = 1; at < steps.size(); ++at) {
      Nanoseconds& time = costs[steps[at - 1].function][steps[at - 1].place].calls[steps[at].function];
      if (entered.insert(steps[at].function).second) time += stack_total.cost.duration();
    }
    costs[steps.back().function][steps.back().place].self += stack_total.cost.duration();
  });
  return costs;
}

}  // namespace

Export to_callgrind(const Selection& selection) {
  const Profile& profile = selection.profile();
  const Functions& functions = selection.functions();
  const MeasuredCalls& counts = selection.calls();
  auto measured = counts.arcs();
  std::string text = fmt::format(
      "# callgrind format\nversion: 1\ncreator: prof\ncmd: {}\n"
      "desc: Calls: {} count was not measured; the format demands one, so it is given as 1\n{}"
      "positions: line\nevent: ns : Sampled time in nanoseconds\nevents: ns\nsummary: {}\n",
      printable(target_of(profile)), measured.empty() ? "the" : "where no probe counted a call, its",
      counts.doubt().empty() ? "" : fmt::format("desc: [calls incomplete]: {}\n", counts.doubt()),
      selection.total().value);

  Names modules;
  Names files;
  Names names;
  const auto module_of = [&](const Function& function) {
    return modules(function.module ? std::string_view(profile.modules[*function.module].path) : "");
  };
  const auto name_of = [&](FunctionId id) {
    return names(functions[id].name + (counts.is_complete(id) ? "" : " [calls incomplete]"));
  };
  for (const auto& [id, lines] : costs_of(selection)) {
    const Function& function = functions[id];
    text += fmt::format("\nob={}\nfl={}\nfn={}\n", module_of(function), files(function.file), name_of(id));
    std::string_view current_file = function.file;
    for (const auto& [place_id, cost] : lines) {
      const Place& place = functions[place_id];
      if (!place.path().empty() && std::exchange(current_file, place.path()) != place.path())
        text += fmt::format("fi={}\n", files(place.path()));
      if (cost.self > Nanoseconds{}) text += fmt::format("{} {}\n", place.line, cost.self.count());
      for (const auto& [callee_id, time] : cost.calls) {
        const Function& callee = functions[callee_id];
        const auto calls = measured.extract({id, callee_id});
        text += fmt::format("cob={}\ncfi={}\ncfn={}\ncalls={} {}\n{} {}\n", module_of(callee), files(callee.file),
                            name_of(callee_id), calls ? calls.mapped() : 1, callee.symbol ? callee.symbol->line : 0,
                            place.line, time.count());
      }
    }
  }
  Export result{std::move(text)};
  if (!counts.why_blank().empty()) result.notes.push_back(counts.why_blank());
  return result;
}

}  // namespace prof
