#include "core/query/lines.h"

#include <algorithm>
#include <set>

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
