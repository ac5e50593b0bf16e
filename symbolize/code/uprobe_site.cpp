#include "symbolize/code/uprobe_site.h"

#include <algorithm>

#include "symbolize/code/prefixes.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Operation = Instruction::Operation;

// Each one that is followed adds probes to code that may be hot for its own sake.
constexpr std::size_t most_tail_callees = 32;

// The kernel refuses traps, and instructions with these prefixes (arch/x86/kernel/uprobes.c). Some kernels mistake AVX
// instructions for jumps. endbr64 would work, but is single-stepped, while the push that usually follows is emulated.
bool is_fit_for_uprobe(const Instruction& instruction) {
  const Prefixes prefixes = prefixes_of(instruction.bytes);
  return !prefixes.has_lock && !prefixes.has_ignored_segment && !prefixes.is_vex && instruction.flow != Flow::Trap &&
         instruction.operation != Operation::EndBranch;
}

bool is_emulated_by_kernel(const Instruction& instruction) {
  return instruction.target || instruction.operation == Operation::Push || instruction.operation == Operation::Nop;
}

// The ways in which a call can end, in a function and in those that it jumps to.
struct Ends {
  std::vector<std::uint64_t> returns;
  std::vector<std::uint64_t> departures;
  std::vector<const Symbol*> callees;
  bool has_unprobed = false;

  void add(const FunctionCode& code, const ModuleCode& module) {
    for (std::size_t index = 0; index < code.instructions.size(); ++index) {
      const Instruction& instruction = code.instructions[index];
      const bool is_return = instruction.flow == Flow::Return;
      if (!is_return && (!code.is_tail_jump(index) || follows(instruction, module))) continue;
      // A uprobe on a branch fires whether or not it is taken.
      if (instruction.flow == Flow::Branch || !is_fit_for_uprobe(instruction)) {
        has_unprobed = true;
      } else {
        (is_return ? returns : departures).push_back(instruction.address);
      }
    }
  }

  bool follows(const Instruction& jump, const ModuleCode& module) {
    const Symbol* callee = jump.target ? module.function_at(*jump.target) : nullptr;
    if (!callee) return false;
    if (std::ranges::find(callees, callee) != callees.end()) return true;
    if (callees.size() == most_tail_callees) return false;
    callees.push_back(callee);
    return true;
  }
};

}  // namespace

ProbeSite::Probe choose_entry_uprobe(const FunctionCode& code) {
  // Every call runs the instructions up to the first that changes the flow, so any of those will do.
  const auto probed = std::ranges::find_if(code.instructions, [](const Instruction& instruction) {
    return is_fit_for_uprobe(instruction) || instruction.flow != Flow::Next;
  });
  if (probed == code.instructions.end() || !is_fit_for_uprobe(*probed))
    return SkippedSite{"the kernel cannot probe its first instruction"};
  return UprobeSite{probed->address, is_emulated_by_kernel(*probed)};
}

void add_exits(UprobeSite& site, const FunctionCode& code, const ModuleCode& module) {
  Ends ends;
  ends.add(code, module);
  // If one instruction is both the entry and an exit, there is no time between them to measure.
  if (std::ranges::find(ends.returns, site.address) != ends.returns.end()) return;
  site.exits = ends.returns;

  for (std::size_t index = 0; index < ends.callees.size(); ++index) {
    const Symbol& callee = *ends.callees[index];
    if (callee.start != code.parts.front().start) ends.add(module.code_of(callee), module);
  }
  // A call that was left open could be ended by a later one to a callee. Its own returns always follow a new entry.
  if (ends.has_unprobed || ends.returns.size() == site.exits.size()) return;
  site.exits = std::move(ends.returns);
  site.departures = std::move(ends.departures);
}

std::vector<std::uint64_t> uprobe_edges(const UprobeSite& site, const FunctionCode& code, bool times_calls) {
  constexpr std::uint64_t breakpoint_size = 1;
  std::vector<std::uint64_t> edges;
  for (const Instruction& instruction : code.instructions) {
    // A callee's probed return leads here.
    if (times_calls && instruction.flow == Flow::Call) edges.push_back(instruction.end());
    if (instruction.address != site.address) continue;
    edges.insert(edges.end(),
                 {site.address, site.address + breakpoint_size, instruction.target.value_or(instruction.end())});
  }
  for (const auto* probes : {&site.exits, &site.departures}) {
    for (const std::uint64_t address : *probes) edges.insert(edges.end(), {address, address + breakpoint_size});
  }
  return edges;
}

}  // namespace prof
