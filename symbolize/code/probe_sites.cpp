#include "symbolize/code/probe_sites.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text/function_name.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/code/encoding.h"
#include "symbolize/code/moved_code.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Code = std::vector<Instruction>;

constexpr const char* branches_in = "a branch leads into its first bytes";

bool is_cold_part(const std::string& name) {
  return name.find(".cold") != std::string::npos || name.ends_with("[separated code]");
}

// Those with a prefix that uprobes refuse, AVX ones, which some kernels mistake for jumps, and endbr64, which is slow.
bool is_unfit_for_uprobe(const Instruction& instruction) {
  const std::size_t first = std::min(instruction.bytes.find_first_not_of('\x66'), instruction.bytes.size() - 1);
  return std::string_view("\x26\x2e\x36\x3e\xf0\x62\xc4\xc5").find(instruction.bytes[first]) !=
             std::string_view::npos ||
         instruction.bytes == "\xf3\x0f\x1e\xfa" || instruction.flow == Flow::Trap;
}

bool is_emulated(const Instruction& instruction) {
  const std::string_view bytes = instruction.bytes;
  const bool is_push = bytes.size() <= 2 && (byte_at(bytes, bytes.size() - 1) & 0xf8U) == 0x50 &&
                       (bytes.size() == 1 || bytes[0] == '\x41');
  return is_push || instruction.target || bytes == "\x90";
}

bool ends_frame(const Instruction& instruction) {
  const std::string_view bytes = instruction.bytes;
  return (bytes.size() <= 2 && (byte_at(bytes, bytes.size() - 1) & 0xf8U) == 0x58) || bytes == "\xc9" ||
         bytes.starts_with("\x48\x83\xc4") || bytes.starts_with("\x48\x81\xc4");
}

// Its returns and tail calls, or none if one of them cannot be probed.
std::vector<std::uint64_t> exits_of(const Code& code) {
  std::set<std::uint64_t> own;
  for (const Instruction& instruction : code) own.insert(instruction.address);
  const bool returns = std::ranges::find(code, Flow::Return, &Instruction::flow) != code.end();
  std::vector<std::uint64_t> exits;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const Instruction& instruction = code[index];
    const bool jumps_out = instruction.target && instruction.flow != Flow::Call && !own.contains(*instruction.target);
    // Any other jump through a register is a switch.
    const bool is_indirect_tail_call = instruction.flow == Flow::Jump && !instruction.target &&
                                       (instruction.data || !returns || (index > 0 && ends_frame(code[index - 1])));
    if (instruction.flow != Flow::Return && !jumps_out && !is_indirect_tail_call) continue;
    if (instruction.flow == Flow::Branch || is_unfit_for_uprobe(instruction)) return {};
    exits.push_back(instruction.address);
  }
  return exits;
}

void plan_uprobes(ProbeSite& site, const Code& code, const std::set<std::uint64_t>& targets) {
  const auto probe = std::ranges::find_if(code, [](const Instruction& instruction) {
    return !is_unfit_for_uprobe(instruction) || instruction.flow != Flow::Next;
  });
  if (probe == code.end() || is_unfit_for_uprobe(*probe)) {
    site.skip_reason = "the kernel cannot probe its first instruction";
  } else if (targets.upper_bound(site.entry) != targets.upper_bound(probe->address)) {
    site.skip_reason = branches_in;
  } else {
    site.probe = probe->address;
    site.is_emulated = is_emulated(*probe);
    site.exits = exits_of(code);
    if (std::ranges::find(site.exits, site.probe) != site.exits.end()) site.exits.clear();
  }
}

// Each probed instruction, the byte after its breakpoint, and wherever it leads.
void add_edges(std::vector<std::uint64_t>& edges, const ProbeSite& site, const Code& code, bool is_timed) {
  for (const Instruction& instruction : code) {
    if (is_timed && instruction.flow == Flow::Call) edges.push_back(instruction.end());
    const bool is_exit = is_timed && std::ranges::find(site.exits, instruction.address) != site.exits.end();
    if (instruction.address != site.probe && !is_exit) continue;
    edges.insert(edges.end(),
                 {instruction.address, instruction.address + 1, instruction.target.value_or(instruction.end())});
  }
}

void plan_patch(ProbeSite& site, const Code& code, const std::set<std::uint64_t>& targets) {
  move_first_instructions(site, code);
  if (site.skip_reason.empty() &&
      targets.upper_bound(site.entry) != targets.lower_bound(site.entry + site.original.size()))
    site.skip_reason = branches_in;
}

}  // namespace

ProbePlan plan_probes(const Module& module, const Image& image, const ModuleSymbols& symbols, bool is_timed,
                      const std::function<bool(const std::string&)>& is_wanted) {
  const Disassembler disassembler;
  const auto code_of = [&](const Symbol& symbol) {
    return disassembler.decode_all(image.bytes_at(symbol.start).substr(0, symbol.size), symbol.start);
  };
  std::map<std::uint64_t, const Symbol*> functions;
  std::multimap<std::string_view, const Symbol*> cold_parts;
  std::set<std::uint64_t> targets;
  ProbePlan plan{module, ~std::uint64_t{0}};
  for (const Symbol& symbol : symbols.symbols) {
    if (symbol.size == 0 || symbol.is_label || symbol.name.ends_with("@plt") || image.bytes_at(symbol.start).empty())
      continue;
    plan.code_start = std::min(plan.code_start, symbol.start);
    plan.code_end = std::max(plan.code_end, symbol.start + symbol.size);
    plan.file_offset_bias =
        image.bytes_at(symbol.start).data() - image.file_bytes().data() - static_cast<std::int64_t>(symbol.start);
    for (const Instruction& instruction : code_of(symbol)) {
      if (instruction.target) targets.insert(*instruction.target);
    }
    if (is_cold_part(symbol.name)) {
      cold_parts.emplace(without_clone_suffix(symbol.name), &symbol);
    } else if (!symbol.name.ends_with("[thunk]") && !symbol.name.ends_with("[import stub]") && is_wanted(symbol.name)) {
      functions.emplace(symbol.start, &symbol);
    }
  }

  for (const auto& [entry, symbol] : functions) {
    ProbeSite& site = plan.sites.emplace_back(ProbeSite{symbol->name, entry});
    Code code = code_of(*symbol);
    const auto leads_to = [&](std::uint64_t start, std::uint64_t size) {
      return std::ranges::any_of(code, [&](const Instruction& instruction) {
        return instruction.flow != Flow::Call && instruction.target && *instruction.target - start < size;
      });
    };
    if (code.empty()) site.skip_reason = "it has no known extent";
    for (auto [part, end] = cold_parts.equal_range(without_clone_suffix(symbol->name)); part != end; ++part) {
      if (leads_to(part->second->start, part->second->size))
        std::ranges::copy(code_of(*part->second), std::back_inserter(code));
    }
    // Each turn of such a loop would count as a call.
    if (leads_to(entry, 1)) site.skip_reason = branches_in;
    if (site.skip_reason.empty()) (module.kind() == ModuleKind::Pe ? plan_patch : plan_uprobes)(site, code, targets);
    if (site.probe != 0) add_edges(plan.probe_edges, site, code, is_timed);
  }
  return plan;
}

}  // namespace prof
