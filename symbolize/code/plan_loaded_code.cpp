#include "symbolize/code/plan_loaded_code.h"

#include <limits>

#include "symbolize/locate/open_binary.h"

namespace prof {

ProbePlan plan_loaded_code(const LoadedCode& code, const ProbeChoice& choice, Symbolizer& symbolizer,
                           const std::vector<std::string>& symbol_paths) {
  SymbolRequest request{.module = describe_binary(code.readable_path),
                        .held_path = code.readable_path,
                        .symbol_paths = symbol_paths,
                        .function_list_limit = std::numeric_limits<std::uint64_t>::max()};
  request.module.path = code.path;
  const ModuleSymbols symbols = symbolizer.resolve(request).value_or(ModuleSymbols{});
  return plan_probes(request.module, *find_binary(request), symbols, choice);
}

}  // namespace prof
