#include "symbolize/code/hook_room.h"

#include <algorithm>
#include <utility>

#include "symbolize/code/relocator.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;

bool ends_flow(const Instruction& instruction) {
  return instruction.flow == Flow::Return || instruction.flow == Flow::Jump;
}

bool makes_frame(const Instruction& instruction) {
  return instruction.flow == Flow::Call || instruction.operation == Instruction::Operation::Push ||
         instruction.destination == Instruction::Register::Rsp;
}

// A branch can lead into the middle of an instruction, as one does that skips a lock prefix. Those bytes are then part
// of two instructions, and cannot be overwritten for one.
bool can_move(const ModuleCode& module, const FunctionCode& code, std::size_t index) {
  constexpr std::size_t longest_instruction = 15;
  const Instruction& own = code.instructions[index];
  const std::size_t end = std::min(index + 2, code.instructions.size());
  for (std::size_t other = index - std::min(index, longest_instruction); other < end; ++other) {
    const Instruction& neighbour = code.instructions[other];
    if (other != index && neighbour.address < own.end() && own.address < neighbour.end()) return false;
  }
  const std::span relocations = module.relocations_in(own);
  const bool has_whole_addresses =
      relocations.empty() || (!own.target && relocations.back() + sizeof(std::uint32_t) <= own.end());
  return has_whole_addresses && !module.is_relocated_late(own) && can_relocate(own);
}

}  // namespace

bool is_in_short_reach(std::uint64_t jump, std::uint64_t target) {
  return std::in_range<std::int8_t>(static_cast<std::int64_t>(target - (jump + short_jump_size)));
}

HookRoom::HookRoom(const ModuleCode& module, const FunctionCode& code)
    : module_(module),
      code_(code),
      own_targets_(code.indirect_targets),
      has_hidden_targets_(code.has_hidden_targets()),
      has_pe_frame_(module.image().dwarf_base() != 0 && std::ranges::any_of(code.instructions, makes_frame)) {
  // The module's own list can lack some, where data among the code has misled the decoding.
  for (const Instruction& instruction : code.instructions) {
    if (instruction.target) own_targets_.insert(*instruction.target);
  }
}

bool HookRoom::is_entered(AddressRange range) const {
  const auto own = own_targets_.lower_bound(range.start);
  return module_.refers_to(range) || (own != own_targets_.end() && range.contains(*own));
}

std::string_view HookRoom::padding_after(std::size_t index) const {
  if (!ends_flow(at(index))) return {};
  const std::uint64_t start = at(index).end();
  const std::string_view padding = module_.padding_at(start);
  const AddressRange range = AddressRange::sized(start, padding.size());
  const bool is_reached = index + 1 < code_.instructions.size() && range.contains(at(index + 1).address);
  return is_reached || is_entered(range) ? std::string_view() : padding;
}

std::string_view HookRoom::add_entry() {
  const std::uint64_t entry = at(0).address;
  const auto size_up_to = [&](std::size_t last) { return at(last).end() - entry; };
  // What lies in a gap cannot be reached from the entry. It may be data.
  std::size_t last = 0;
  while (size_up_to(last) < jump_size && !ends_flow(at(last)) && last + 1 < code_.instructions.size() &&
         at(last + 1).address == at(last).end())
    ++last;

  for (std::size_t index = 0; index <= last; ++index) {
    const bool returns_into_jump = at(index).flow == Flow::Call && size_up_to(index) < jump_size;
    if (returns_into_jump || !can_move(module_, code_, index)) return "its first instructions cannot be moved";
  }
  const std::size_t lacking = jump_size - std::min<std::size_t>(size_up_to(last), jump_size);
  const std::string_view padding = padding_after(last).substr(0, lacking);
  if (padding.size() < lacking) return "it is too short to patch";

  const auto target = code_.indirect_targets.lower_bound(entry);
  const bool may_jump_in = target != code_.indirect_targets.end() && *target < at(last).end();
  if (may_jump_in && !module_.refers_to({entry + 1, at(last).end()})) return jump_table_leads_in;
  if (is_entered({entry + 1, at(last).end()})) return branch_leads_in;
  for (std::size_t index = 1; index <= last; ++index) {
    if (module_.is_pointed_to(at(index).address)) return "a pointer or a symbol may lead into its first bytes";
  }
  // Go makes the address after the nop of its runtime.goexit the return address of every goroutine.
  if (last > 0 && at(0).operation == Instruction::Operation::Nop && at(1).flow == Flow::Call)
    return "a return may lead into its first bytes";
  spans_.push_back({0, last, padding});
  return {};
}

// Whether that instruction is reached only from the one before it, and nothing leads into the middle of that one.
bool HookRoom::follows_only(std::size_t index) const {
  if (index == 0) return false;
  const Instruction& before = at(index - 1);
  return before.end() == at(index).address && (before.flow == Flow::Next || before.flow == Flow::Branch) &&
         !is_entered({before.address + 1, before.end() + 1}) && !module_.is_pointed_to(before.end());
}

// Where Windows goes on after an exception is in tables that differ by compiler and language, and a fault in a stub
// would find no handler. An epilog has neither.
bool HookRoom::may_be_inside_exit_span(std::size_t index) const {
  return follows_only(index) && !has_hidden_targets_ && (!has_pe_frame_ || is_part_of_epilog(at(index - 1)));
}

// Windows unwinds from a return address in an epilog by reading the epilog's code.
std::size_t HookRoom::jump_size_at(std::size_t first, std::size_t exit) const {
  if (!has_pe_frame_ || first == exit) return jump_size;
  std::size_t start = first;
  while (start > 0 && is_part_of_epilog(at(start - 1))) --start;
  return start > 0 && at(start - 1).flow == Flow::Call ? disguised_jump_size : jump_size;
}

// A return that is a branch's target and has no padding after it is a single byte. The ways into it are probed instead.
void HookRoom::add_exits() {
  const std::vector<HookSpan> entry_span = spans_;
  for (std::size_t index = 0; index < code_.instructions.size(); ++index) {
    const bool is_return = at(index).flow == Flow::Return;
    if ((is_return || code_.is_tail_jump(index)) && !add_exit(index) && is_return)
      returns_without_room_[at(index).address] = index;
  }
  if (returns_without_room_.empty()) return;

  spans_ = entry_span;
  for (std::size_t index = 0; index < code_.instructions.size(); ++index) {
    if (returns_without_room_.contains(at(index).address)) {
      add_way_into_return(index);
    } else if (at(index).flow == Flow::Return || code_.is_tail_jump(index) || return_reached_by(at(index))) {
      add_exit(index);
    }
  }
}

const Instruction* HookRoom::return_reached_by(const Instruction& branch) const {
  if (!branch.target || branch.flow == Flow::Call) return nullptr;
  const auto found = returns_without_room_.find(*branch.target);
  return found == returns_without_room_.end() ? nullptr : &at(found->second);
}

// The span's jump ends before the return, which stays as it is.
void HookRoom::add_way_into_return(std::size_t index) {
  if (index == 0) return;
  const Instruction& before = at(index - 1);
  const bool falls_in = before.end() == at(index).address && (before.flow == Flow::Next || before.flow == Flow::Branch);
  if (falls_in && (!has_pe_frame_ || is_part_of_epilog(before)) && add_exit(index - 1)) spans_.back().last = index;
}

bool HookRoom::add_exit(std::size_t index) {
  if (!spans_.empty() && spans_.back().last >= index) return true;
  return !is_entered({at(index).address + 1, at(index).end()}) &&
         (add_exit_span(index, false) || add_exit_span(index, true));
}

bool HookRoom::add_exit_span(std::size_t index, bool is_short) {
  const std::string_view padding = padding_after(index);
  for (std::size_t first = index; can_move(module_, code_, first); --first) {
    const std::size_t size = at(index).end() - at(first).address;
    std::size_t needed = jump_size_at(first, index);
    if (is_short && needed == jump_size) needed = short_jump_size;
    if (size + padding.size() >= needed) {
      spans_.push_back({first, index, padding.substr(0, needed - std::min(size, needed)), needed});
      return true;
    }
    if (!spans_.empty() && spans_.back().last + 1 == first) {
      // These bytes are past that span's jump and stay as they are, so no way into them can do harm.
      if (!follows_only(first)) return false;
      spans_.back().last = index;
      return true;
    }
    if (!may_be_inside_exit_span(first)) break;
  }
  return false;
}

std::optional<HookSpan> HookRoom::take_room_for_island(std::uint64_t short_jump) {
  if (has_pe_frame_) return std::nullopt;
  const auto is_spare = [&](std::size_t index) {
    const auto has_it = [&](const HookSpan& span) { return span.first <= index && index <= span.last; };
    return index < code_.instructions.size() && at(index).flow == Flow::Next && can_move(module_, code_, index) &&
           !is_entered({at(index).address + 1, at(index).end()}) && std::ranges::none_of(spans_, has_it) &&
           std::ranges::none_of(island_spans_, has_it);
  };
  for (std::size_t first = 0; first < code_.instructions.size(); ++first) {
    if (!is_in_short_reach(short_jump, at(first).address + jump_size)) continue;
    for (std::size_t last = first; is_spare(last) && (last == first || may_be_inside_exit_span(last)); ++last) {
      if (at(last).end() - at(first).address >= two_jumps_size)
        return island_spans_.emplace_back(HookSpan{first, last, {}, two_jumps_size});
    }
  }
  return std::nullopt;
}

std::vector<AddressRange> HookRoom::paddings() const {
  std::vector<AddressRange> all;
  for (std::size_t index = 0; index < code_.instructions.size(); ++index) {
    if (const std::size_t size = padding_after(index).size(); size > 0)
      all.push_back(AddressRange::sized(at(index).end(), size));
  }
  return all;
}

}  // namespace prof
