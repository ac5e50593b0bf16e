#include "core/query/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"

namespace prof {
namespace {

using Line = FunctionLines::Line;

std::vector<FunctionLines::File> by_falling_time(std::map<std::string_view, FunctionLines::File> files) {
  std::vector<FunctionLines::File> sorted;
  sorted.reserve(files.size());
  for (auto& entry : files) sorted.push_back(std::move(entry.second));
  std::ranges::stable_sort(sorted, std::greater(), [](const FunctionLines::File& file) {
    std::int64_t sum = 0;
    for (const auto& line : file.lines) sum += line.second.total.with_waiting();
    return sum;
  });
  return sorted;
}

}  // namespace

std::vector<FunctionId> choose_function(const Selection& selection, const std::string& typed) {
  const Functions& functions = selection.functions();
  const std::size_t colon = typed.find(':');
  const bool has_file = colon != std::string::npos && typed.find('.') < colon && typed.compare(colon, 2, "::") != 0;
  std::vector<FunctionId> found =
      find_functions(typed.substr(has_file ? colon + 1 : 0), functions, selection.resolved().chosen_modules);
  const auto time_of = [&](const std::vector<FunctionId>& ids) {
    const Cost total = function_lines(selection, ids).whole.total;
    return total.duration() + total.waiting_beside;
  };
  Table<FunctionId, bool> is_sampled(functions.size());
  Table<StackId, bool> is_seen(selection.profile().stacks.size());
  for (const StackTotal& stack_total : selection.stack_totals()) {
    for (StackId stack = stack_total.stack; !is_root(stack) && !is_seen[stack];
         stack = selection.profile().stacks[stack].caller) {
      is_seen[stack] = true;
      for (const PlaceId place : functions.places_of(selection.profile().stacks[stack].frame))
        is_sampled[functions[place].function] = true;
    }
  }
  std::erase_if(found, [&](FunctionId id) {
    return !is_sampled[id] || (has_file && file_name_of(functions[id].file) != file_name_of(typed.substr(0, colon)));
  });
  if (found.empty())
    throw Error(fmt::format("{} has no samples", typed), "`prof report` lists the functions that have");
  const auto is_unseen = [&](FunctionId id) {
    return selection.profile().modules[*functions[id].module].kind() == ModuleKind::Unseen;
  };
  if (std::ranges::all_of(found, is_unseen)) {
    throw Error("[unseen] is CPU time that no sample saw, so it has no lines or instructions",
                "`prof report --group-by thread,module` shows which threads used it");
  }
  std::ranges::stable_sort(found, {}, [&](FunctionId id) { return functions[id].is_inlined; });

  // Instances of one template, like inlined copies, share their place in the source.
  std::map<std::tuple<ModuleId, std::string, std::string_view, std::uint32_t>, std::vector<FunctionId>> choices;
  for (const FunctionId id : found) {
    const Function& function = functions[id];
    const std::uint32_t line = function.symbol ? function.symbol->line : 0;
    const auto is_same = [&](const auto& choice) {
      const Function& other = functions[choice.second.front()];
      if (other.module != function.module || file_name_of(other.file) != file_name_of(function.file)) return false;
      if (without_clone_suffix(other.name) == without_clone_suffix(function.name)) return true;
      // A PDB gives a function the line of its first code, and its inlined copies no parameters.
      return base_name(other.name) == base_name(function.name) &&
             ((line != 0 && line == std::get<3>(choice.first)) || !has_parameters(function.name));
    };
    const auto known = std::ranges::find_if(choices, is_same);
    (known != choices.end() ? known->second : choices[{*function.module, function.name, function.file, line}])
        .push_back(id);
  }
  if (choices.size() == 1) return choices.begin()->second;

  constexpr std::size_t most_listed = 20;
  std::string hint = "choose with its full name, FILE:NAME or --module:";
  for (std::size_t listed = 0; const auto& [key, ids] : choices) {
    if (listed++ == most_listed) break;
    const auto& [module, name, file, line] = key;
    hint += fmt::format("\n  {}  ({:.3f} s, in {}{})", name, to_seconds(time_of(ids)),
                        selection.profile().modules[module].name(),
                        file.empty() ? "" : fmt::format(", {}:{}", file_name_of(file), line));
  }
  throw Error(fmt::format("'{}' could be any of {} functions", typed, choices.size()), hint);
}

FunctionLines function_lines(const Selection& selection, const std::vector<FunctionId>& functions) {
  const Profile& profile = selection.profile();
  const Functions& index = selection.functions();
  const auto is_wanted = [&](PlaceId place) {
    return std::ranges::find(functions, index[place].function) != functions.end();
  };
  FunctionLines result;
  std::map<std::string_view, FunctionLines::File> own;
  std::map<std::string_view, FunctionLines::File> inlined;

  for (const StackTotal& stack_total : selection.stack_totals()) {
    std::set<const Line*> counted;  // a recursive call counts once
    for (StackId stack = stack_total.stack; !is_root(stack); stack = profile.stacks[stack].caller) {
      const FrameId frame = profile.stacks[stack].frame;
      const std::span<const PlaceId> places = index.places_of(frame);
      const auto first = std::ranges::find_if(places, is_wanted);
      if (first == places.end()) continue;
      const auto charge = [&](Line& line) {
        if (!counted.insert(&line).second) return;
        line.total += stack_total.cost;
        if (stack == stack_total.stack) line.self += stack_total.cost;
      };
      charge(result.whole);
      charge(result.instructions[index.host_of(frame)][profile.frames[frame].lookup_address()]);
      for (auto id = first; id != places.end(); ++id) {
        const Place& place = index[*id];
        if (!is_wanted(*id) && id + 1 != places.end()) continue;  // of inlined code, only the line that ran
        FunctionLines::File& file = (is_wanted(*id) ? own : inlined)[place.path()];
        file.source = place.file;
        charge(file.lines[place.line]);
      }
    }
  }
  result.own = by_falling_time(std::move(own));
  result.inlined = by_falling_time(std::move(inlined));
  return result;
}

}  // namespace prof
