#include "symbolize/code/plan_loaded_code.h"

#include <limits>

#include "core/base/error.h"
#include "symbolize/code/hook_planner.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/locate/open_binary.h"

namespace prof {

ProbePlan plan_loaded_code(const LoadedCode& code, const ProbeChoice& choice, Symbolizer& symbolizer,
                           const std::vector<std::string>& symbol_paths, const std::atomic<bool>& is_cancelled) {
  SymbolRequest request{.module = describe_binary(code.readable_path),
                        .held = {code.readable_path},
                        .symbol_paths = symbol_paths,
                        .function_list_limit = std::numeric_limits<std::uint64_t>::max(),
                        .is_named = true};
  request.module.path = code.path;
  const ModuleSymbols symbols = symbolizer.resolve(request).value_or(ModuleSymbols{});
  if (is_cancelled) throw Error("planning was cancelled");
  return plan_probes(request.module, *find_binary(request), symbols, choice, is_cancelled);
}

ProbePlan plan_export_hooks(const LoadedCode& code, const std::map<std::string, stubs::Routine>& exports) {
  const ElfImage image(code.readable_path);
  ModuleSymbols symbols;
  for (const SymbolTable::Entry& entry : elf_symbols(image, ElfTable::Dynamic)) {
    if (exports.contains(entry.name))
      symbols.symbols.add({.name = entry.name, .start = entry.start, .size = entry.size});
  }
  const ModuleCode module(image, symbols);
  if (module.symbols().empty()) return {};

  ProbePlan plan{.module = {ElfOrigin{}, code.path}, .code = module.extent()};
  const std::uint64_t start = plan.code.start;
  plan.file_offset_biases[0] =
      image.bytes_at(start).data() - image.file_bytes().data() - static_cast<std::int64_t>(start);
  HookPlanner hooks(module);
  for (const Symbol* function : module.symbols()) {
    const FunctionCode instructions = module.code_of(*function);
    if (instructions.instructions.empty()) continue;
    plan.sites.push_back(
        {function->name, function->start, hooks.add_function(instructions, exports.at(function->name), 0)});
  }
  plan.hooks = hooks.finish(plan.sites);
  return plan;
}

}  // namespace prof
