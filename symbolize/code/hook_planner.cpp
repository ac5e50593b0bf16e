#include "symbolize/code/hook_planner.h"

#include <algorithm>

#include "core/calls/patching/probe_writer.h"
#include "symbolize/code/relocator.h"

namespace prof {

using Flow = Instruction::Flow;

ProbeSite::Probe HookPlanner::add_function(const FunctionCode& code, stubs::Routine routine, std::uint32_t number) {
  if (number >= 1 << stubs::FunctionBits) return SkippedSite{"the module has too many functions; choose some"};
  HookRoom room(module_, code);
  if (const std::string_view reason = room.add_entry(); !reason.empty()) return SkippedSite{std::string(reason)};

  const bool times_calls = routine == stubs::BeginCall;
  if (times_calls) find_exits(code, room);
  if (!add_hook(code, room, room.spans().front(), EntryProbe{routine, number}, times_calls))
    return SkippedSite{"its first bytes are also another function's"};
  for (std::size_t index = 1; index < room.spans().size(); ++index)
    add_hook(code, room, room.spans()[index], std::nullopt, true);
  return PatchSite{};
}

void HookPlanner::find_exits(const FunctionCode& code, HookRoom& room) {
  with_exits_.insert(code.entry());
  room.add_exits();
  for (const AddressRange& padding : room.paddings()) paddings_.emplace(padding.end, padding.start);
}

std::uint32_t HookPlanner::callee_of(const Instruction& jump) {
  const Symbol* callee = jump.target ? module_.function_at(*jump.target) : nullptr;
  if (!callee) return 0;
  callees_.push_back(callee);
  return static_cast<std::uint32_t>(callee->start);
}

bool HookPlanner::add_hook(const FunctionCode& code, const HookRoom& room, const HookSpan& span,
                           std::optional<EntryProbe> entry, bool probes_exits) {
  const auto function = static_cast<std::uint32_t>(code.entry());
  Hook hook{.address = code.instructions[span.first].address, .written_size = span.written_size};
  if (entry) add_probe(hook, entry->routine, entry->number, function);
  for (std::size_t index = span.first; index <= span.last; ++index) {
    const Instruction& instruction = code.instructions[index];
    if (probes_exits && code.is_tail_jump(index)) {
      relocate_tail_jump(hook, instruction, function, callee_of(instruction));
    } else if (const Instruction* ret = room.return_reached_by(instruction)) {
      relocate_jump_to_return(hook, instruction, *ret, function);
    } else {
      if (probes_exits && instruction.flow == Flow::Return) add_probe(hook, stubs::EndCall, 0, function);
      relocate(hook, instruction);
    }
  }
  const Flow last = code.instructions[span.last].flow;
  if (last == Flow::Next || last == Flow::Branch) add_jump_back(hook);
  hook.original += span.padding;

  if (hook.written_size == short_jump_size) {
    short_hooks_.push_back(std::move(hook));
    return true;
  }
  // Functions can share code, as one that has several entries does.
  if (!is_free(AddressRange::sized(hook.address, hook.original.size()))) return false;
  hooks_.emplace(hook.address, std::move(hook));
  return true;
}

bool HookPlanner::is_free(AddressRange range) const {
  const auto next = hooks_.lower_bound(range.end);
  return next == hooks_.begin() || std::prev(next)->first + std::prev(next)->second.original.size() <= range.start;
}

// Islands come last, and from the end of each padding, as other hooks may need its start.
void HookPlanner::add_island(Hook hook) {
  constexpr std::uint64_t reach = 127;
  const AddressRange own = AddressRange::sized(hook.address, hook.original.size());
  const std::uint64_t from = hook.address + short_jump_size;
  if (!is_free(own)) return;
  for (auto padding = paddings_.lower_bound(from - std::min(from, reach)); padding != paddings_.end(); ++padding) {
    const auto [end, start] = *padding;
    if (start > from + reach) return;
    for (std::uint64_t place = end - jump_size; place >= start && place + reach >= from; place -= jump_size) {
      const AddressRange island = AddressRange::sized(place, jump_size);
      if (place > from + reach || island.overlaps(own) || !is_free(island)) continue;
      hooks_[own.start] = {
          .address = own.start, .original = hook.original, .written_size = short_jump_size, .island = place};
      hook.address = place;
      hook.original = module_.image().bytes_at(place).substr(0, jump_size);
      hook.written_size = jump_size;
      hook.is_island = true;
      hooks_[place] = std::move(hook);
      return;
    }
  }
}

std::vector<Hook> HookPlanner::finish(std::vector<ProbeSite>& sites) {
  while (!callees_.empty()) {
    const Symbol& callee = *callees_.back();
    callees_.pop_back();
    if (with_exits_.contains(callee.start)) continue;
    const FunctionCode code = module_.code_of(callee);
    HookRoom room(module_, code);
    find_exits(code, room);
    for (const HookSpan& span : room.spans()) add_hook(code, room, span, std::nullopt, true);
  }

  for (Hook& hook : short_hooks_) add_island(std::move(hook));

  std::vector<Hook> hooks;
  hooks.reserve(hooks_.size());
  for (auto& [address, hook] : hooks_) hooks.push_back(std::move(hook));
  for (ProbeSite& site : sites) {
    if (auto* patch = std::get_if<PatchSite>(&site.probe))
      patch->hook = std::ranges::lower_bound(hooks, site.entry, {}, &Hook::address) - hooks.begin();
  }
  return hooks;
}

}  // namespace prof
