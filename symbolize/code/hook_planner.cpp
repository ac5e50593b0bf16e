#include "symbolize/code/hook_planner.h"

#include <algorithm>
#include <utility>

#include "core/calls/patching/probe_writer.h"
#include "symbolize/code/relocator.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;

AddressRange range_of(const Hook& hook) { return AddressRange::sized(hook.address, hook.original.size()); }

}  // namespace

ProbeSite::Probe HookPlanner::add_function(const FunctionCode& code, stubs::Routine routine, std::uint32_t number) {
  if (number >= 1 << stubs::FunctionBits) return SkippedSite{"the module has too many functions; choose some"};
  HookRoom room(module_, code);
  if (const std::string_view reason = room.add_entry(); !reason.empty()) return SkippedSite{std::string(reason)};
  const bool times_calls = routine == stubs::BeginCall;
  if (times_calls) find_exits(code, room);

  Hook entry = new_hook();
  add_probe(entry, routine, number, static_cast<std::uint32_t>(code.entry()));
  fill(entry, code, room, room.spans().front(), times_calls);
  if (!add(std::move(entry))) return SkippedSite{"its first bytes are also another function's"};
  for (std::size_t index = 1; index < room.spans().size(); ++index) add_exit_hook(code, room, room.spans()[index]);
  return PatchSite{};
}

void HookPlanner::find_exits(const FunctionCode& code, HookRoom& room) {
  with_exits_.insert(code.entry());
  room.add_exits();
  for (const AddressRange& padding : room.paddings()) paddings_.emplace(padding.end, padding.start);
}

void HookPlanner::add_exit_hook(const FunctionCode& code, HookRoom& room, const HookSpan& span) {
  Hook hook = new_hook();
  fill(hook, code, room, span, true);
  if (hook.written_size != short_jump_size) {
    add(std::move(hook));
    return;
  }
  ShortHook& short_hook = short_hooks_.emplace_back(ShortHook{std::move(hook)});
  if (const std::optional<HookSpan> spare = room.take_room_for_island(short_hook.hook.address))
    fill(short_hook.moved_code.emplace(new_hook()), code, room, *spare, false);
}

std::uint32_t HookPlanner::callee_of(const Instruction& jump) {
  const Symbol* callee = jump.target ? module_.function_at(*jump.target) : nullptr;
  if (!callee) return 0;
  callees_.push_back(callee);
  return static_cast<std::uint32_t>(callee->start);
}

void HookPlanner::fill(Hook& hook, const FunctionCode& code, const HookRoom& room, const HookSpan& span,
                       bool probes_exits) {
  const auto function = static_cast<std::uint32_t>(code.entry());
  hook.address = code.instructions[span.first].address;
  hook.written_size = span.written_size;
  for (std::size_t index = span.first; index <= span.last; ++index) {
    const Instruction& instruction = code.instructions[index];
    const std::size_t stub_start = hook.stub.size();
    if (probes_exits && code.is_tail_jump(index)) {
      relocate_tail_jump(hook, instruction, function, callee_of(instruction));
    } else if (const Instruction* ret = room.return_reached_by(instruction)) {
      relocate_jump_to_return(hook, instruction, *ret, function);
    } else {
      if (probes_exits && instruction.flow == Flow::Return) add_probe(hook, stubs::EndCall, 0, function);
      relocate(hook, instruction);
    }
    for (const std::uint64_t field : module_.relocations_in(instruction))
      add_relocation(hook, instruction, field - instruction.address, module_.image().dwarf_base(), stub_start);
  }
  const Flow last = code.instructions[span.last].flow;
  if (last == Flow::Next || last == Flow::Branch) add_jump_back(hook);
  hook.original += span.padding;
}

bool HookPlanner::is_free(AddressRange range) const {
  const auto next = hooks_.lower_bound(range.end);
  return next == hooks_.begin() || range_of(std::prev(next)->second).end <= range.start;
}

// Functions can share code, as one that has several entries does.
bool HookPlanner::add(Hook hook) {
  const AddressRange range = range_of(hook);
  return is_free(range) && hooks_.emplace(range.start, std::move(hook)).second;
}

// It is taken from the end of a padding, as a short hook that comes later may need the start.
std::optional<Hook> HookPlanner::padding_for_island(const Hook& short_hook) const {
  constexpr std::uint64_t longest_reach = 256;
  const std::uint64_t from = short_hook.address;
  for (auto padding = paddings_.lower_bound(from - std::min(from, longest_reach));
       padding != paddings_.end() && padding->second < from + longest_reach; ++padding) {
    for (auto [end, start] = std::pair(padding->first, padding->second); end >= start + jump_size; end -= jump_size) {
      const AddressRange island{end - jump_size, end};
      if (is_in_short_reach(from, island.start) && !island.overlaps(range_of(short_hook)) && is_free(island))
        return Hook{.address = island.start,
                    .original = std::string(module_.image().bytes_at(island.start).substr(0, jump_size)),
                    .is_32_bit = short_hook.is_32_bit};
    }
  }
  return std::nullopt;
}

void HookPlanner::add_with_island(ShortHook short_hook) {
  Hook& hook = short_hook.hook;
  std::optional<Hook> island = padding_for_island(hook);
  if (!island) island = std::move(short_hook.moved_code);
  if (!island || !is_free(range_of(hook)) || !is_free(range_of(*island))) return;

  const std::size_t entry = island->stub.size();
  island->island_entry = entry;
  island->stub += std::exchange(hook.stub, {});
  for (const Fixup& fixup : std::exchange(hook.fixups, {}))
    island->fixups.push_back({fixup.kind, entry + fixup.offset, entry + fixup.instruction_end, fixup.target});
  hook.island = island->address + island->written_size - jump_size;
  add(std::move(*island));
  add(std::move(hook));
}

std::vector<Hook> HookPlanner::finish(std::vector<ProbeSite>& sites) {
  while (!callees_.empty()) {
    const Symbol& callee = *callees_.back();
    callees_.pop_back();
    if (with_exits_.contains(callee.start)) continue;
    const FunctionCode code = module_.code_of(callee);
    HookRoom room(module_, code);
    find_exits(code, room);
    for (const HookSpan& span : room.spans()) add_exit_hook(code, room, span);
  }
  // Islands come last, as they can use only what no other hook needs.
  for (ShortHook& hook : short_hooks_) add_with_island(std::move(hook));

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
