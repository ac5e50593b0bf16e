#include "core/query/lines.h"

#include <algorithm>
#include <ranges>

namespace prof {
namespace {

using Line = FunctionLines::Line;

// One frame of a stack, as annotations see it.
struct SeenFrame {
  FrameId id{};
  std::span<const PlaceId> places;  // outermost first; only the host's with --no-inline
  bool is_innermost = false;
  bool has_self = false;  // it is the innermost, or --just-my-code charges all that are further in to it
};

// Walks one stack from its innermost frame outward, and charges its cost to lines.
class StackCharge {
 public:
  StackCharge(const Selection& selection, const StackTotal& stack_total)
      : selection_(selection), stack_total_(stack_total) {}

  template <class Visit>
  void for_each_frame(const Visit& visit) const {
    const Profile& profile = selection_.profile();
    const ModuleId innermost_module = profile.frames[profile.stacks[stack_total_.stack].frame].module;
    bool may_have_self = true;
    std::uint32_t depth = 0;
    for (StackId stack = stack_total_.stack; !is_root(stack) && stack_total_.counts(depth);
         stack = profile.stacks[stack].caller, ++depth) {
      const FrameId frame = profile.stacks[stack].frame;
      const std::span<const PlaceId> places = selection_.places_of(frame);
      const bool is_hidden = std::ranges::all_of(places, [&](PlaceId place) { return selection_.hides(place); });
      may_have_self = may_have_self && profile.frames[frame].module == innermost_module;
      visit(SeenFrame{frame, places, depth == 0, may_have_self});
      may_have_self = may_have_self && is_hidden;
    }
  }

  // A recursive call counts once.
  void charge(Line& line, bool is_self) {
    if (!counted_.insert(&line).second) return;
    line.total += stack_total_.cost;
    if (is_self) line.self += stack_total_.cost;
  }

 private:
  const Selection& selection_;
  const StackTotal& stack_total_;
  std::set<const Line*> counted_;
};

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
  const Functions& index = selection.functions();
  const auto is_wanted = [&](PlaceId place) {
    return std::ranges::find(functions, index[place].function) != functions.end();
  };
  FunctionLines result;
  std::map<std::string_view, FunctionLines::File> own;
  std::map<std::string_view, FunctionLines::File> inlined;

  for (const StackTotal& stack_total : selection.stack_totals()) {
    StackCharge stack(selection, stack_total);
    stack.for_each_frame([&](const SeenFrame& frame) {
      const auto first = std::ranges::find_if(frame.places, is_wanted);
      if (first == frame.places.end()) return;
      stack.charge(result.whole, frame.has_self);
      stack.charge(result.instructions[index.host_of(frame.id)][selection.profile().frames[frame.id].lookup_address()],
                   frame.is_innermost);
      auto ran = frame.places.end() - 1;
      while (ran != first && selection.hides(*ran)) --ran;
      for (auto id = first; id != frame.places.end(); ++id) {
        if (!is_wanted(*id) && id != ran) continue;  // of inlined code, only the line that ran
        const Place& place = index[*id];
        FunctionLines::File& file = (is_wanted(*id) ? own : inlined)[place.path()];
        file.source = place.file;
        stack.charge(file.lines[place.line], frame.has_self);
      }
    });
  }
  result.own = by_falling_time(std::move(own));
  result.inlined = by_falling_time(std::move(inlined));
  return result;
}

FileLines file_lines(const Selection& selection, const std::set<const SourceFile*>& entries) {
  FileLines result;
  for (const StackTotal& stack_total : selection.stack_totals()) {
    StackCharge stack(selection, stack_total);
    bool is_first = true;
    stack.for_each_frame([&](const SeenFrame& frame) {
      for (const PlaceId id : std::views::reverse(frame.places)) {
        const Place& place = selection.functions()[id];
        if (!entries.contains(place.file)) continue;
        const bool is_self = std::exchange(is_first, false) && frame.has_self;
        result.file.source = place.file;
        stack.charge(result.whole, is_self);
        stack.charge(result.file.lines[place.line], is_self);
      }
    });
  }
  return result;
}

Table<PlaceId, bool> sampled_places(const Selection& selection) {
  const Table<StackId, Stack>& stacks = selection.profile().stacks;
  Table<PlaceId, bool> is_sampled(selection.functions().place_count());
  Table<StackId, bool> is_seen_to_root(stacks.size());
  for (const StackTotal& stack_total : selection.stack_totals()) {
    std::uint32_t depth = 0;
    for (StackId stack = stack_total.stack; !is_root(stack) && !is_seen_to_root[stack] && stack_total.counts(depth++);
         stack = stacks[stack].caller) {
      is_seen_to_root[stack] = stack_total.cut_after == 0;
      for (const PlaceId place : selection.places_of(stacks[stack].frame)) is_sampled[place] = true;
    }
  }
  return is_sampled;
}

Table<FunctionId, bool> sampled_functions(const Selection& selection) {
  const Functions& functions = selection.functions();
  const Table<PlaceId, bool> is_sampled_place = sampled_places(selection);
  Table<FunctionId, bool> is_sampled(functions.size());
  for (const PlaceId place : functions.place_ids()) {
    if (is_sampled_place[place]) is_sampled[functions[place].function] = true;
  }
  return is_sampled;
}

}  // namespace prof
