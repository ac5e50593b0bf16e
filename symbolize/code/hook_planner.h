#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/calls/patching/stub_layout.h"
#include "core/calls/probe_plan.h"
#include "symbolize/code/hook_room.h"

namespace prof {

// Makes the hooks of one module, no two of which overlap. The module must outlive it.
class HookPlanner {
 public:
  explicit HookPlanner(const ModuleCode& module) : module_(module) {}

  // A hook at the entry, whose probe calls that routine with that number. For BeginCall, also one at each exit that has
  // room. The result's PatchSite::hook is set by finish().
  ProbeSite::Probe add_function(const FunctionCode& code, stubs::Routine routine, std::uint32_t number);

  // Adds the exits of the functions that timed ones end by jumping to, and gives all the hooks in order.
  std::vector<Hook> finish(std::vector<ProbeSite>& sites);

 private:
  // A hook with room only for a short jump. It has its stub, and no island yet.
  struct ShortHook {
    Hook hook;
    std::optional<Hook> moved_code;  // to make room for the island, if no padding has any
  };

  Hook new_hook() const { return {.is_32_bit = module_.image().arch().is_32_bit()}; }
  void find_exits(const FunctionCode& code, HookRoom& room);
  void add_exit_hook(const FunctionCode& code, HookRoom& room, const HookSpan& span);
  // Adds the span's instructions to the hook.
  void fill(Hook& hook, const FunctionCode& code, const HookRoom& room, const HookSpan& span, bool probes_exits);
  std::uint32_t callee_of(const Instruction& jump);

  bool is_free(AddressRange range) const;
  bool add(Hook hook);
  std::optional<Hook> padding_for_island(const Hook& short_hook) const;
  void add_with_island(ShortHook short_hook);

  const ModuleCode& module_;
  std::map<std::uint64_t, Hook> hooks_;
  std::set<std::uint64_t> with_exits_;  // the functions whose exits have been looked for
  std::vector<const Symbol*> callees_;
  std::map<std::uint64_t, std::uint64_t> paddings_;  // each one's start, by its end
  std::vector<ShortHook> short_hooks_;
};

}  // namespace prof
