#include "symbolize/code/uprobe_site.h"

#include <algorithm>
#include <set>

#include "symbolize/code/prefixes.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Operation = Instruction::Operation;
using Code = std::vector<Instruction>;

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

bool is_part_of_epilog(const Instruction& instruction) {
  return instruction.operation == Operation::Pop || instruction.operation == Operation::Leave ||
         (instruction.operation == Operation::Add && instruction.destination == Instruction::Register::Rsp);
}

// Its returns and tail calls. None if one of them cannot be probed, or is conditional: a uprobe on a branch fires
// whether or not it is taken.
std::vector<std::uint64_t> exits_of(const Code& code) {
  std::set<std::uint64_t> own;
  for (const Instruction& instruction : code) own.insert(instruction.address);
  const bool has_return = std::ranges::find(code, Flow::Return, &Instruction::flow) != code.end();
  const auto is_exit = [&](std::size_t index) {
    const Instruction& instruction = code[index];
    if (instruction.flow == Flow::Return) return true;
    if (instruction.target) return instruction.flow != Flow::Call && !own.contains(*instruction.target);
    if (instruction.flow != Flow::Jump) return false;
    // An indirect jump is a switch, unless it goes through a GOT slot, is the only way out, or follows an epilog.
    return instruction.data || !has_return || (index > 0 && is_part_of_epilog(code[index - 1]));
  };

  std::vector<std::uint64_t> exits;
  for (std::size_t index = 0; index < code.size(); ++index) {
    if (!is_exit(index)) continue;
    if (code[index].flow == Flow::Branch || !is_fit_for_uprobe(code[index])) return {};
    exits.push_back(code[index].address);
  }
  return exits;
}

bool is_exit_of(const UprobeSite& site, std::uint64_t address) {
  return std::ranges::find(site.exits, address) != site.exits.end();
}

}  // namespace

ProbeSite::Probe choose_uprobes(const Code& code) {
  // Every call runs the instructions up to the first that changes the flow, so any of those will do.
  const auto probed = std::ranges::find_if(code, [](const Instruction& instruction) {
    return is_fit_for_uprobe(instruction) || instruction.flow != Flow::Next;
  });
  if (probed == code.end() || !is_fit_for_uprobe(*probed))
    return SkippedSite{"the kernel cannot probe its first instruction"};
  UprobeSite site{probed->address, is_emulated_by_kernel(*probed), exits_of(code)};
  // If one instruction is both the entry and an exit, there is no time between them to measure.
  if (is_exit_of(site, site.address)) site.exits.clear();
  return site;
}

std::vector<std::uint64_t> uprobe_edges(const UprobeSite& site, const Code& code, bool times_calls) {
  constexpr std::uint64_t breakpoint_size = 1;
  std::vector<std::uint64_t> edges;
  for (const Instruction& instruction : code) {
    // A callee's probed return leads here.
    if (times_calls && instruction.flow == Flow::Call) edges.push_back(instruction.end());
    const bool is_probed =
        instruction.address == site.address || (times_calls && is_exit_of(site, instruction.address));
    if (!is_probed) continue;
    edges.push_back(instruction.address);
    edges.push_back(instruction.address + breakpoint_size);
    edges.push_back(instruction.target.value_or(instruction.end()));
  }
  return edges;
}

}  // namespace prof
