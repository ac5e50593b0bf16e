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
  struct EntryProbe {
    stubs::Routine routine;
    std::uint32_t number;
  };

  void find_exits(const FunctionCode& code, HookRoom& room);
  bool add_hook(const FunctionCode& code, const HookRoom& room, const HookSpan& span, std::optional<EntryProbe> entry,
                bool probes_exits);
  bool is_free(AddressRange range) const;
  void add_island(Hook hook);
  std::uint32_t callee_of(const Instruction& jump);

  const ModuleCode& module_;
  std::map<std::uint64_t, Hook> hooks_;
  std::set<std::uint64_t> with_exits_;  // the functions whose exits have been looked for
  std::vector<const Symbol*> callees_;
  std::map<std::uint64_t, std::uint64_t> paddings_;  // each one's start, by its end
  std::vector<Hook> short_hooks_;                    // which have their stubs, and no islands yet
};

}  // namespace prof
