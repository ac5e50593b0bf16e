#include "symbolize/code/probe_planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/query/name_match.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/code/relocator.h"
#include "symbolize/code/uprobe_site.h"

namespace prof {
namespace {

using Code = std::vector<Instruction>;

constexpr const char* branches_in = "a branch leads into its first bytes";

// GCC's name for unlikely code that it has moved out of a function, and prof's for MSVC's.
bool is_cold_part(const std::string& name) {
  return name.find(".cold") != std::string::npos || name.ends_with("[separated code]");
}

bool is_linker_stub(const std::string& name) { return name.ends_with("[thunk]") || name.ends_with("[import stub]"); }

bool is_chosen(const std::string& name, const ProbeChoice& choice) {
  return choice.functions.empty() || std::ranges::any_of(choice.functions, [&](const std::string& typed) {
           return match_function(typed, name) != Match::None;
         });
}

bool jumps_into(const Code& code, AddressRange range) {
  return std::ranges::any_of(code, [&](const Instruction& instruction) {
    return instruction.flow != Instruction::Flow::Call && instruction.target && range.contains(*instruction.target);
  });
}

// The code of all of a module's functions, chosen or not: any of them can branch into one that is probed.
class ModuleCode {
 public:
  ModuleCode(const Image& image, const ModuleSymbols& symbols) : image_(image) {
    for (const Symbol& symbol : symbols.symbols) {
      const bool has_own_code = symbol.size > 0 && !symbol.is_label && !image.bytes_at(symbol.start).empty();
      if (!has_own_code || symbol.name.ends_with("@plt")) continue;
      symbols_.push_back(&symbol);
      if (is_cold_part(symbol.name)) cold_parts_.emplace(without_clone_suffix(symbol.name), &symbol);
      for (const Instruction& instruction : decode(symbol)) {
        if (instruction.target) branch_targets_.insert(*instruction.target);
      }
    }
  }

  const std::vector<const Symbol*>& symbols() const { return symbols_; }

  // Whether a direct call, jump or branch leads there. Jump tables are not read.
  bool has_branch_into(AddressRange range) const {
    const auto target = branch_targets_.lower_bound(range.start);
    return target != branch_targets_.end() && range.contains(*target);
  }

  // Static functions of different files can share a name, so a cold part counts only if this one jumps to it.
  Code with_cold_parts(const Symbol& function) const {
    Code code = decode(function);
    for (auto [part, end] = cold_parts_.equal_range(without_clone_suffix(function.name)); part != end; ++part) {
      const Symbol& cold = *part->second;
      if (jumps_into(code, AddressRange::sized(cold.start, cold.size)))
        std::ranges::copy(decode(cold), std::back_inserter(code));
    }
    return code;
  }

 private:
  Code decode(const Symbol& symbol) const {
    return disassembler_.decode_all(image_.bytes_at(symbol.start).substr(0, symbol.size), symbol.start);
  }

  const Image& image_;
  Disassembler disassembler_;
  std::vector<const Symbol*> symbols_;
  std::multimap<std::string_view, const Symbol*> cold_parts_;  // by their function's name
  std::set<std::uint64_t> branch_targets_;
};

// Where no branch may lead. It would land in the middle of a patch's jump, or reach a uprobe without being a call.
AddressRange guarded_bytes(std::uint64_t entry, const ProbeSite::Probe& probe) {
  if (const auto* patch = std::get_if<PatchSite>(&probe)) return {entry + 1, entry + patch->original.size()};
  if (const auto* uprobe = std::get_if<UprobeSite>(&probe)) return {entry + 1, uprobe->address + 1};
  return {};
}

ProbeSite::Probe choose_probe(const Code& code, const ModuleCode& module, ProbeTechnique technique) {
  if (code.empty()) return SkippedSite{"it has no known extent"};
  const std::uint64_t entry = code.front().address;
  // Each turn of a loop back to the entry would count as a call.
  if (jumps_into(code, AddressRange::sized(entry, 1))) return SkippedSite{branches_in};
  ProbeSite::Probe probe =
      technique == ProbeTechnique::Patch ? relocate_first_instructions(code) : choose_uprobes(code);
  if (module.has_branch_into(guarded_bytes(entry, probe))) return SkippedSite{branches_in};
  return probe;
}

AddressRange extent_of(const std::vector<const Symbol*>& symbols) {
  AddressRange extent{symbols.front()->start, 0};
  for (const Symbol* symbol : symbols) {
    extent.start = std::min(extent.start, symbol->start);
    extent.end = std::max(extent.end, symbol->start + symbol->size);
  }
  return extent;
}

// It assumes that all the module's code is in one segment.
std::int64_t file_offset_bias(const Image& image, std::uint64_t address) {
  const std::int64_t file_offset = image.bytes_at(address).data() - image.file_bytes().data();
  return file_offset - static_cast<std::int64_t>(address);
}

}  // namespace

ProbePlan plan_probes(const Module& module, const Image& image, const ModuleSymbols& symbols,
                      const ProbeChoice& choice) {
  const ModuleCode module_code(image, symbols);
  if (module_code.symbols().empty())
    throw Error(fmt::format("{} has no function symbols", module.name()), "`prof symbols` says how to get them");

  std::map<std::uint64_t, const Symbol*> functions;  // of several names for one entry, the first
  for (const Symbol* symbol : module_code.symbols()) {
    if (!is_cold_part(symbol->name) && !is_linker_stub(symbol->name) && is_chosen(symbol->name, choice))
      functions.emplace(symbol->start, symbol);
  }
  if (functions.empty())
    throw Error(fmt::format("no function of {} matches {}", module.name(), fmt::join(choice.functions, " or ")),
                "`prof report --all-functions` lists them");

  ProbePlan plan{.module = module,
                 .code = extent_of(module_code.symbols()),
                 .file_offset_bias = file_offset_bias(image, module_code.symbols().back()->start)};
  for (const auto& [entry, function] : functions) {
    const Code code = module_code.with_cold_parts(*function);
    plan.sites.push_back({function->name, entry, choose_probe(code, module_code, choice.technique)});
    if (const auto* uprobe = std::get_if<UprobeSite>(&plan.sites.back().probe))
      std::ranges::copy(uprobe_edges(*uprobe, code, choice.times_calls), std::back_inserter(plan.probe_edges));
  }
  return plan;
}

}  // namespace prof
