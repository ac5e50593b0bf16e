#include "symbolize/code/probe_planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/query/name_match.h"
#include "symbolize/code/module_code.h"
#include "symbolize/code/relocator.h"
#include "symbolize/code/uprobe_site.h"

namespace prof {
namespace {

constexpr const char* branches_in = "a branch leads into its first bytes";

bool is_linker_stub(const std::string& name) { return name.ends_with("[thunk]") || name.ends_with("[import stub]"); }

// A pattern such as *mix* is also in the names of all the containers of a type Mixer. So it is held against the
// functions' own names first, and against their template arguments and parameters only if that finds none.
std::set<const Symbol*> functions_matching(const std::vector<std::string>& patterns,
                                           const std::vector<const Symbol*>& functions) {
  std::set<const Symbol*> all;
  for (const std::string& typed : patterns) {
    std::vector<const Symbol*> found;
    for (const Symbol* function : functions) {
      if (match_function(typed, function->name) != Match::None) found.push_back(function);
    }
    const auto is_own = [&](const Symbol* function) {
      return match_function(typed, base_name(function->name)) != Match::None;
    };
    if (std::ranges::any_of(found, is_own)) std::erase_if(found, std::not_fn(is_own));
    all.insert(found.begin(), found.end());
  }
  return all;
}

// By entry. Of several names for one entry, the first that is chosen.
std::map<std::uint64_t, const Symbol*> choose_functions(std::vector<const Symbol*> functions,
                                                        const ProbeChoice& choice) {
  std::erase_if(functions,
                [](const Symbol* symbol) { return is_cold_part(symbol->name) || is_linker_stub(symbol->name); });
  const std::set<const Symbol*> wanted = functions_matching(choice.functions, functions);
  std::map<std::uint64_t, const Symbol*> chosen;
  for (const Symbol* function : functions) {
    if (choice.functions.empty() || wanted.contains(function)) chosen.emplace(function->start, function);
  }
  for (const Symbol* function : functions_matching(choice.excluded_functions, functions)) chosen.erase(function->start);
  return chosen;
}

// Where no branch may lead. It would land in the middle of a patch's jump, or reach a uprobe without being a call.
AddressRange guarded_bytes(std::uint64_t entry, const ProbeSite::Probe& probe) {
  if (const auto* patch = std::get_if<PatchSite>(&probe)) return {entry + 1, entry + patch->original.size()};
  if (const auto* uprobe = std::get_if<UprobeSite>(&probe)) return {entry + 1, uprobe->address + 1};
  return {};
}

ProbeSite::Probe choose_probe(const FunctionCode& code, const ModuleCode& module, ProbeTechnique technique) {
  if (code.instructions.empty()) return SkippedSite{"it has no known extent"};
  const std::uint64_t entry = code.instructions.front().address;
  // Each turn of a loop back to the entry would count as a call.
  const bool loops_to_entry = std::ranges::any_of(code.instructions, [&](const Instruction& instruction) {
    return instruction.flow != Instruction::Flow::Call && instruction.target == entry;
  });
  if (loops_to_entry) return SkippedSite{branches_in};

  ProbeSite::Probe probe =
      technique == ProbeTechnique::Patch ? relocate_first_instructions(code.instructions) : choose_entry_uprobe(code);
  const AddressRange guarded = guarded_bytes(entry, probe);
  if (module.refers_to(guarded)) return SkippedSite{branches_in};
  const auto target = code.indirect_targets.lower_bound(entry);
  if (target != code.indirect_targets.end() && *target < guarded.end)
    return SkippedSite{"a jump table or computed goto may lead into its first bytes"};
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

std::map<std::uint64_t, std::int64_t> file_offset_biases(const Image& image, std::vector<const Symbol*> symbols) {
  std::ranges::sort(symbols, {}, &Symbol::start);
  std::map<std::uint64_t, std::int64_t> biases;
  for (const Symbol* symbol : symbols) {
    const std::int64_t file_offset = image.bytes_at(symbol->start).data() - image.file_bytes().data();
    const std::int64_t bias = file_offset - static_cast<std::int64_t>(symbol->start);
    if (biases.empty() || biases.rbegin()->second != bias) biases[symbol->start] = bias;
  }
  return biases;
}

}  // namespace

ProbePlan plan_probes(const Module& module, const Image& image, const ModuleSymbols& symbols,
                      const ProbeChoice& choice) {
  const ModuleCode module_code(image, symbols);
  if (module_code.symbols().empty())
    throw Error(fmt::format("{} has no function symbols", module.name()), "`prof symbols` says how to get them");

  const std::map<std::uint64_t, const Symbol*> functions = choose_functions(module_code.symbols(), choice);
  if (functions.empty() && !choice.excluded_functions.empty())
    throw Error(fmt::format("no function of {} is left to count", module.name()),
                "exclude fewer with --exclude-function");
  if (functions.empty())
    throw Error(fmt::format("no function of {} matches {}", module.name(), fmt::join(choice.functions, " or ")),
                "`prof report --all-functions` lists them");

  ProbePlan plan{.module = module,
                 .code = extent_of(module_code.symbols()),
                 .file_offset_biases = file_offset_biases(image, module_code.symbols())};
  for (const auto& [entry, function] : functions) {
    const FunctionCode code = module_code.code_of(*function);
    plan.sites.push_back({function->name, entry, choose_probe(code, module_code, choice.technique)});
    auto* uprobe = std::get_if<UprobeSite>(&plan.sites.back().probe);
    if (!uprobe) continue;
    if (choice.times_calls) add_exits(*uprobe, code, module_code);
    std::ranges::copy(uprobe_edges(*uprobe, code, choice.times_calls), std::back_inserter(plan.probe_edges));
  }
  return plan;
}

}  // namespace prof
