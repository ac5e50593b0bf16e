#include "core/query/earlier_code.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

namespace prof {
namespace {

// Above the addresses that a process has, and low enough to be a JavaScript number.
constexpr std::uint64_t first_free_address = std::uint64_t{1} << 48;

class Separator {
 public:
  explicit Separator(Profile& profile)
      : profile_(profile), histories_(profile.frames.size()), stacks_(profile.stacks.size()) {
    for (const FrameId id : profile.frames.ids()) {
      const auto symbols = profile.symbols.find(profile.frames[id].module);
      if (symbols == profile.symbols.end()) continue;
      const auto history = symbols->second.earlier_code.find(profile.frames[id].lookup_address());
      if (history != symbols->second.earlier_code.end()) histories_[id] = &history->second;
    }
  }

  StackId stack_at(StackId stack, Nanoseconds time) {
    std::vector<StackId> outdated;
    for (StackId id = stack; !is_root(id) && !stacks_[id].covers(time); id = profile_.stacks[id].caller)
      outdated.push_back(id);
    for (const StackId id : std::views::reverse(outdated)) update(id, time);
    return is_root(stack) ? stack : stacks_[stack].stack;
  }

 private:
  // What a stack stands for in a span of time. Samples are nearly in order, so the latest one is mostly right.
  struct Span {
    Nanoseconds from{};
    Nanoseconds until{};
    StackId stack{};

    bool covers(Nanoseconds time) const { return time >= from && time < until; }
  };

  // Its caller is up to date.
  void update(StackId id, Nanoseconds time) {
    const Stack original = profile_.stacks[id];
    Span span = is_root(original.caller) ? Span{Nanoseconds::min(), Nanoseconds::max(), original.caller}
                                         : stacks_[original.caller];
    FrameId frame = original.frame;
    if (const std::vector<EarlierCode>* history = histories_[frame]) {
      const auto code = std::ranges::upper_bound(*history, time, {}, &EarlierCode::until);
      if (code != history->begin()) span.from = std::max(span.from, std::prev(code)->until);
      if (code != history->end()) {
        span.until = std::min(span.until, code->until);
        frame = frame_for(profile_.frames[frame].module, code->location);
      }
    }
    span.stack = span.stack == original.caller && frame == original.frame ? id : stack_for({span.stack, frame});
    stacks_[id] = span;
  }

  FrameId frame_for(ModuleId module, const Location& location) {
    const auto [entry, is_new] = new_frames_.try_emplace({module, location.symbol, location.file, location.line});
    if (is_new) {
      const std::uint64_t address = first_free_address + new_frames_.size();
      profile_.symbols.at(module).locations[address] = {location};
      entry->second = profile_.frames.add({module, address});
    }
    return entry->second;
  }

  StackId stack_for(Stack stack) {
    const auto [entry, is_new] = new_stacks_.try_emplace({stack.caller, stack.frame});
    if (is_new) entry->second = profile_.stacks.add(stack);
    return entry->second;
  }

  Profile& profile_;
  Table<FrameId, const std::vector<EarlierCode>*> histories_;
  Table<StackId, Span> stacks_;
  std::map<std::tuple<ModuleId, SymbolId, std::optional<SourceFileId>, std::uint32_t>, FrameId> new_frames_;
  std::map<std::pair<StackId, FrameId>, StackId> new_stacks_;
};

}  // namespace

void separate_earlier_code(Profile& profile) {
  if (std::ranges::all_of(profile.symbols, [](const auto& module) { return module.second.earlier_code.empty(); }))
    return;
  Separator separator(profile);
  for (Sample& sample : profile.samples) sample.stack = separator.stack_at(sample.stack, sample.time);
  for (auto& [module, symbols] : profile.symbols) symbols.earlier_code.clear();
}

}  // namespace prof
