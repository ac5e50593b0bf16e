#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "core/calls/probe_plan.h"
#include "symbolize/code/module_code.h"

namespace prof {

// Neighbouring instructions of one function, which one hook replaces. Only the first may be reached other than from the
// one before it.
struct HookSpan {
  std::size_t first = 0;  // in FunctionCode::instructions
  std::size_t last = 0;
  std::string_view padding;  // after the last, where the jump needs it
  std::size_t written_size = jump_size;
};

inline constexpr std::string_view branch_leads_in = "a branch leads into its first bytes";
inline constexpr std::string_view jump_table_leads_in = "a jump table or computed goto may lead into its first bytes";

// Whether a short jump at the one address can lead to the other.
bool is_in_short_reach(std::uint64_t jump, std::uint64_t target);

// Finds room for jumps in one function. Both arguments must outlive it.
class HookRoom {
 public:
  HookRoom(const ModuleCode& module, const FunctionCode& code);

  // It must come first, if at all. Returns why there is no room; empty if there is.
  std::string_view add_entry();
  // Makes sure that a span has each return and tail jump, where there is room.
  void add_exits();
  // The return that this branch leads to, if that has no room itself, and the branch must be probed in its place.
  const Instruction* return_reached_by(const Instruction& branch) const;

  // Instructions that no span has, which could be moved to make room for an island that a short jump there would reach.
  // Each is given only once.
  std::optional<HookSpan> take_room_for_island(std::uint64_t short_jump);

  // All the padding among its code and after it, some of which its spans may use.
  std::vector<AddressRange> paddings() const;

  const std::vector<HookSpan>& spans() const { return spans_; }

 private:
  const Instruction& at(std::size_t index) const { return code_.instructions[index]; }
  std::string_view padding_after(std::size_t index) const;
  bool is_entered(AddressRange range) const;
  bool follows_only(std::size_t index) const;
  bool may_be_inside_exit_span(std::size_t index) const;
  bool add_exit(std::size_t index);
  void add_way_into_return(std::size_t index);
  bool add_exit_span(std::size_t index, bool is_short);
  std::size_t jump_size_at(std::size_t first, std::size_t exit) const;

  const ModuleCode& module_;
  const FunctionCode& code_;
  std::set<std::uint64_t> own_targets_;
  bool has_hidden_targets_;
  bool has_pe_frame_;
  std::vector<HookSpan> spans_;
  std::vector<HookSpan> island_spans_;
  std::map<std::uint64_t, std::size_t> returns_without_room_;  // their indexes, by address
};

}  // namespace prof
