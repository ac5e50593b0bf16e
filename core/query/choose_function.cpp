#include "core/query/choose_function.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/query/function_labels.h"
#include "core/query/hotspots.h"
#include "core/query/lines.h"

namespace prof {
namespace {

using Ids = std::vector<FunctionId>;

// Instances of one template, like inlined copies, share their place in the source.
bool have_same_source(const Function& own, const Function& other) {
  if (own.module != other.module || !own.symbol || !other.symbol) return false;
  const std::string name = base_name(other.name);
  const auto is_that = [&](const std::string& folded) { return base_name(folded) == name; };
  if (other.is_inlined && std::ranges::any_of(own.symbol->folded_with, is_that)) return true;
  if (file_name_of(own.file) != file_name_of(other.file) || base_name(own.name) != name) return false;
  // A PDB gives a function the line of its first code, and its inlined copies no parameters.
  return (own.symbol->line != 0 && own.symbol->line == other.symbol->line) ||
         (other.is_inlined && !own.is_inlined && !has_parameters(other.name)) ||
         (own.file.empty() && own.name == other.name);
}

// Each choice is a label, which means just that function. Its module is named too if the label is not enough.
Error ambiguity(const Selection& selection, const std::string& typed, const Ids& found) {
  const Functions& functions = selection.functions();
  const FunctionLabels& labels = functions.labels(false);
  std::vector<std::pair<std::int64_t, FunctionId>> ranked;
  std::map<FunctionId, Ids> families;
  for (const FunctionId id : found) families[labels.head_of(id)].push_back(id);
  for (const auto& [head, ids] : families) {
    const Cost total = function_lines(selection, ids).whole.total;
    ranked.emplace_back(total.with_waiting(), head);
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<std::int64_t, FunctionId>::first);

  constexpr std::size_t most_listed = 20;
  std::string hint = "type one of these, in quotes:";
  for (const auto& [time, id] : std::span(ranked).first(std::min(ranked.size(), most_listed))) {
    const Function& function = functions[id];
    const std::string& label = function.is_inlined ? labels.marked(id) : labels.plain(id);
    const std::string module = module_label(selection.profile(), selection.profile().modules[*function.module]);
    const bool needs_module =
        std::ranges::any_of(find_functions(label, functions, selection.resolved().chosen_modules),
                            [&](FunctionId other) { return functions[other].module != function.module; });
    hint += fmt::format(
        "\n  {}{}  ({}, in {}{})", needs_module ? module + '!' : "", label, selection.quantity().text(time), module,
        function.file.empty() ? "" : fmt::format(", {}:{}", file_name_of(function.file), function.symbol->line));
  }
  if (ranked.size() > most_listed) hint += fmt::format("\n  and {} smaller ones", ranked.size() - most_listed);
  return Error(fmt::format("'{}' could be any of {} functions", typed, ranked.size()), hint);
}

// Each function's own code comes first.
std::vector<Ids> by_source_function(const Functions& functions, Ids found) {
  const FunctionLabels& labels = functions.labels(false);
  std::ranges::stable_sort(
      found, {}, [&](FunctionId id) { return std::pair(functions[id].is_inlined, labels.head_of(id) != id); });
  std::vector<Ids> choices;
  for (const FunctionId id : found) {
    const FunctionId head = labels.head_of(id);
    const auto known = std::ranges::find_if(choices, [&](const Ids& choice) {
      const FunctionId other = labels.head_of(choice.front());
      return other == head || have_same_source(functions[other], functions[head]);
    });
    (known != choices.end() ? *known : choices.emplace_back()).push_back(id);
  }
  return choices;
}

}  // namespace

std::vector<FunctionId> with_other_copies(const Selection& selection, FunctionId function) {
  const Functions& functions = selection.functions();
  const FunctionLabels& labels = functions.labels(false);
  const Table<FunctionId, bool> is_sampled = sampled_functions(selection);
  Ids family;
  for (const FunctionId id : functions.ids()) {
    if (is_sampled[id] && labels.head_of(id) == labels.head_of(function)) family.push_back(id);
  }
  return by_source_function(functions, family).front();
}

FunctionId hottest_function(const Selection& selection) {
  for (const Hotspot& row : hotspots(selection)) {
    const bool is_code = row.code.module && (selection.profile().modules[*row.code.module].has_binary() ||
                                             selection.functions()[*row.code.function].symbol);
    if (is_code) return *row.code.function;
  }
  throw Error("no sample is in a function", "`prof report` shows where the time is");
}

std::vector<FunctionId> choose_function(const Selection& selection, const std::string& typed) {
  const Functions& functions = selection.functions();
  Ids found = find_functions(typed, functions, selection.resolved().chosen_modules);
  std::erase_if(found, [is_sampled = sampled_functions(selection)](FunctionId id) { return !is_sampled[id]; });
  if (const std::string filters = selection.filter().text(); found.empty() && !filters.empty())
    throw Error(fmt::format("{} has no samples with {}", typed, filters),
                "leave out a filter, or name another function");
  if (found.empty()) {
    throw Error(
        fmt::format("{} has no samples{}", typed, selection.filter().keeps_inlined ? "" : " in code of its own"),
        selection.filter().keeps_inlined ? "`prof report` lists the functions that have"
                                         : "leave out --no-inline to see its inlined copies");
  }
  const auto is_unseen = [&](FunctionId id) {
    return selection.profile().modules[*functions[id].module].kind() == ModuleKind::Unseen;
  };
  if (std::ranges::all_of(found, is_unseen)) {
    throw Error("[unseen] is CPU time that no sample saw, so it has no lines or instructions",
                "`prof report --group-by thread,module` shows which threads used it");
  }
  const std::vector<Ids> choices = by_source_function(functions, found);
  if (choices.size() > 1) throw ambiguity(selection, typed, found);
  return choices.front();
}

}  // namespace prof
