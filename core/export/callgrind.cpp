#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/text/file_name.h"
#include "core/base/text/printable.h"
#include "core/export/every_quantity.h"
#include "core/export/formats.h"
#include "core/query/call_counts.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

// One for each of the file's events. Those at the end may be left out, and are then zero.
using Values = std::vector<std::int64_t>;

void add_value(Values& values, std::size_t event, std::int64_t value) {
  values.resize(std::max(values.size(), event + 1));
  values[event] += value;
}

struct LineCost {
  Values self;
  std::map<FunctionId, Values> calls;
};
using Costs = std::map<FunctionId, std::map<PlaceId, LineCost>>;

// The format's name compression: "(1) name" the first time, and "(1)" after that. It also lets a name start with "(".
// A reader binds an ID to what it first stood for, so IDs go by a key, which namesakes do not share.
template <class Key>
class CompressedNames {
 public:
  std::string operator()(const Key& key, std::string_view name) {
    const auto [entry, is_new] = ids_.try_emplace(key, ids_.size() + 1);
    return is_new ? fmt::format("({}) {}", entry->second, name.empty() ? "???" : printable(name))
                  : fmt::format("({})", entry->second);
  }

 private:
  std::map<Key, std::size_t> ids_;
};

// What the format calls objects, files and functions.
class Names {
 public:
  explicit Names(const Selection& selection)
      : selection_(selection), functions_(selection.functions()), labels_(selection, true) {
    for (const FunctionId id : functions_.ids()) ++functions_by_key_[kcachegrind_key(id)];
  }

  std::string object(FunctionId id) {
    const std::optional<ModuleId> module = functions_[id].module;
    if (!module) return objects_(module, "");
    // The label ends in the module's name, and then in a tag if several builds had that path.
    const std::string label = labels_.module(module);
    const std::string_view folder = folder_of(selection_.profile().modules[*module].path);
    return objects_(module, fmt::format("{}{}", folder, file_name_of(label)));
  }

  std::string file(std::string_view path) { return files_(path, path); }

  std::string function(FunctionId id) {
    std::string name = labels_.function(id);
    if (functions_by_key_.at(kcachegrind_key(id)) > 1)
      name += fmt::format(" (in {})", labels_.module(functions_[id].module));
    if (!selection_.calls().is_complete(id)) name += " [calls incomplete]";
    return function_names_(id, name);
  }

 private:
  using Key = std::array<std::string_view, 3>;

  // KCachegrind merges the functions that agree in this, whatever their IDs. It takes no account of folders.
  Key kcachegrind_key(FunctionId id) const {
    return {labels_.function(id), file_name_of(functions_[id].file), functions_.module_name(id)};
  }

  const Selection& selection_;
  const Functions& functions_;
  Labels labels_;
  std::map<Key, int> functions_by_key_;
  CompressedNames<std::optional<ModuleId>> objects_;
  CompressedNames<std::string_view> files_;
  CompressedNames<FunctionId> function_names_;
};

void add_costs(const Selection& selection, std::size_t event, Costs& costs) {
  std::vector<Step> steps;
  selection.for_each_path(Recursion::WithoutKnownCalls, [&](const StackTotal& stack_total, const Path& path) {
    steps = path.steps;
    steps.insert(steps.end(), path.callees.begin(), path.callees.end());
    // Only the outermost call of a function has the time, so that recursion counts once.
    std::set<FunctionId> entered{steps.front().function};
    for (std::size_t at = 1; at < steps.size(); ++at) {
      Values& values = costs[steps[at - 1].function][steps[at - 1].place].calls[steps[at].function];
      add_value(values, event, entered.insert(steps[at].function).second ? stack_total.cost.value : 0);
    }
    if (stack_total.cost.value > 0)
      add_value(costs[steps.back().function][steps.back().place].self, event, stack_total.cost.value);
  });
}

// An event's short name may have only letters and digits.
std::string events_header(const std::vector<const Selection*>& selections) {
  std::string text;
  std::vector<std::string> names;
  Values totals;
  for (const Selection* selection : selections) {
    const Quantity& quantity = selection->quantity();
    std::erase(names.emplace_back(quantity.is_time() ? "ns" : quantity.event), '-');
    text += fmt::format("event: {} : {}\n", names.back(),
                        quantity.is_time() ? "Sampled time in nanoseconds" : "Sampled " + quantity.event);
    totals.push_back(selection->total().value);
  }
  return fmt::format("{}events: {}\nsummary: {}\n", text, fmt::join(names, " "), fmt::join(totals, " "));
}

}  // namespace

Export to_callgrind(const Selection& selection) {
  const Profile& profile = selection.profile();
  const Functions& functions = selection.functions();
  const MeasuredCalls& counts = selection.calls();
  auto measured = counts.arcs();
  // Readers open at the first event.
  const EveryQuantity quantities(selection);
  std::vector<const Selection*> selections = quantities.selections();
  std::ranges::stable_partition(selections, [&](const Selection* each) { return each == &selection; });
  Costs costs;
  for (std::size_t event = 0; event < selections.size(); ++event) add_costs(*selections[event], event, costs);

  std::string text = fmt::format(
      "# callgrind format\nversion: 1\ncreator: prof\ncmd: {}\n"
      "desc: Calls: {} count was not measured; the format demands one, so it is given as 1\n{}"
      "positions: line\n{}",
      printable(target_of(profile)), measured.empty() ? "the" : "where no probe counted a call, its",
      counts.doubt().empty() ? "" : fmt::format("desc: [calls incomplete]: {}\n", counts.doubt()),
      events_header(selections));

  Names names(selection);
  for (const auto& [id, lines] : costs) {
    const Function& function = functions[id];
    text += fmt::format("\nob={}\nfl={}\nfn={}\n", names.object(id), names.file(function.file), names.function(id));
    std::string_view current_file = function.file;
    for (const auto& [place_id, cost] : lines) {
      const Place& place = functions[place_id];
      if (!place.path().empty() && std::exchange(current_file, place.path()) != place.path())
        text += fmt::format("fi={}\n", names.file(place.path()));
      if (!cost.self.empty()) text += fmt::format("{} {}\n", place.line, fmt::join(cost.self, " "));
      for (const auto& [callee_id, values] : cost.calls) {
        const Function& callee = functions[callee_id];
        const auto calls = measured.extract({id, callee_id});
        text += fmt::format("cob={}\ncfi={}\ncfn={}\ncalls={} {}\n{} {}\n", names.object(callee_id),
                            names.file(callee.file), names.function(callee_id), calls ? calls.mapped() : 1,
                            callee.symbol ? callee.symbol->line : 0, place.line, fmt::join(values, " "));
      }
    }
  }
  Export result{std::move(text)};
  quantities.add_notes(result.notes);
  if (!counts.why_blank().empty()) result.notes.push_back(counts.why_blank());
  return result;
}

}  // namespace prof
