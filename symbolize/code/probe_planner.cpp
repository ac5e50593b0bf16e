#include "symbolize/code/probe_planner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/query/name_match.h"
#include "symbolize/code/hook_planner.h"
#include "symbolize/code/module_code.h"
#include "symbolize/code/uprobe_site.h"

namespace prof {
namespace {

bool is_linker_stub(const std::string& name) {
  // The last is how 32-bit code reads its own address.
  return name.ends_with("[thunk]") || name.ends_with("[import stub]") || name.starts_with("__x86.get_pc_thunk.");
}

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

// Why no kind of probe at its entry would be hit once in each call; empty if one would.
std::string_view obstacle_at_entry(const FunctionCode& code, const ModuleCode& module) {
  if (code.instructions.empty()) return "it has no known extent, or its first instruction is unknown";
  if (module.is_inside_instruction(code.entry())) return "it starts inside an instruction of another function";
  const bool loops_to_entry = std::ranges::any_of(code.instructions, [&](const Instruction& instruction) {
    return instruction.flow != Instruction::Flow::Call && instruction.target == code.entry();
  });
  return loops_to_entry ? branch_leads_in : "";
}

ProbeSite::Probe choose_uprobes(const FunctionCode& code, const ModuleCode& module, bool times_calls) {
  ProbeSite::Probe probe = choose_entry_uprobe(code);
  auto* site = std::get_if<UprobeSite>(&probe);
  if (!site) return probe;
  // A branch there would reach the probe without being a call.
  if (module.refers_to({code.entry() + 1, site->address + 1})) return SkippedSite{std::string(branch_leads_in)};
  const auto target = code.indirect_targets.lower_bound(code.entry());
  if (target != code.indirect_targets.end() && *target <= site->address)
    return SkippedSite{std::string(jump_table_leads_in)};
  if (times_calls) add_exits(*site, code, module);
  return probe;
}

std::map<std::uint64_t, const Symbol*> choose_some(const Module& module, const ModuleCode& code,
                                                   const ProbeChoice& choice) {
  if (code.symbols().empty()) {
    throw Error(fmt::format("{} has no function symbols", module.name()), "`prof symbols` says how to get them",
                ErrorKind::Usage);
  }
  std::map<std::uint64_t, const Symbol*> functions = choose_functions(code.symbols(), choice);
  if (!functions.empty()) return functions;
  ProbeChoice without_exclusions = choice;
  without_exclusions.excluded_functions.clear();
  if (!choose_functions(code.symbols(), without_exclusions).empty()) {
    throw Error(fmt::format("no function of {} is left to count", module.name()),
                "exclude fewer with --exclude-function", ErrorKind::Usage);
  }
  throw Error(fmt::format("no function of {} matches {}", module.name(), fmt::join(choice.functions, " or ")),
              "`prof report --all-functions` lists them; inlined ones cannot be counted", ErrorKind::Usage);
}

std::map<std::uint64_t, std::int64_t> file_offset_biases(const Image& image, std::vector<const Symbol*> symbols) {
  std::ranges::sort(symbols, {}, &Symbol::start);
  std::map<std::uint64_t, std::int64_t> biases;
  for (const Symbol* symbol : symbols) {
    const std::int64_t file_offset = image.bytes_at(symbol->start).data() - image.file_bytes().data();
    const std::int64_t bias = file_offset - static_cast<std::int64_t>(symbol->start);
    if (biases.empty() || biases.rbegin()->second != bias) biases[biases.empty() ? 0 : symbol->start] = bias;
  }
  return biases;
}

}  // namespace

ProbePlan plan_probes(const Module& module, const Image& image, const ModuleSymbols& symbols, const ProbeChoice& choice,
                      const std::atomic<bool>& is_cancelled) {
  const ModuleCode module_code(image, symbols, unwound_code(image), module.name(), &is_cancelled);
  const std::map<std::uint64_t, const Symbol*> functions = choose_some(module, module_code, choice);
  ProbePlan plan{.module = module,
                 .code = module_code.extent(),
                 .file_offset_biases = file_offset_biases(image, module_code.symbols())};
  HookPlanner hooks(module_code);
  for (const auto& [entry, function] : functions) {
    if (is_cancelled) throw Error("planning was cancelled");
    const FunctionCode code = module_code.code_of(*function);
    const auto number = static_cast<std::uint32_t>(plan.sites.size());
    ProbeSite::Probe& probe = plan.sites.emplace_back(ProbeSite{function->name, entry}).probe;
    if (const std::string_view obstacle = obstacle_at_entry(code, module_code); !obstacle.empty()) {
      probe = SkippedSite{std::string(obstacle)};
    } else if (choice.technique == ProbeTechnique::Patch) {
      probe = hooks.add_function(code, choice.times_calls ? stubs::BeginCall : stubs::CountCall, number);
    } else {
      probe = choose_uprobes(code, module_code, choice.times_calls);
    }
    if (const auto* uprobe = std::get_if<UprobeSite>(&probe))
      std::ranges::copy(uprobe_edges(*uprobe, code, choice.times_calls), std::back_inserter(plan.probe_edges));
  }
  plan.hooks = hooks.finish(plan.sites);
  return plan;
}

}  // namespace prof
