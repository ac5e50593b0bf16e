#include "cli/call_counting.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "cli/child_symbolizer.h"
#include "core/query/name_match.h"
#include "platform/make_prober.h"
#include "platform/process_directory.h"
#include "symbolize/code/probe_sites.h"
#include "symbolize/locate/open_binary.h"

namespace prof::cli {
namespace {

ProbePlan plan_for(const LoadedCode& code, const RecordOptions& options) {
  SymbolRequest request{.module = describe_binary(code.readable_path),
                        .held_path = code.readable_path,
                        .symbol_paths = options.symbol_paths,
                        .function_list_limit = std::numeric_limits<std::uint64_t>::max()};
  request.module.path = code.path;
  const ModuleSymbols symbols = ChildSymbolizer().resolve(request).value_or(ModuleSymbols{});
  ProbePlan plan = plan_probes(
      request.module, *find_binary(request), symbols, !options.timed_modules.empty(), [&](const std::string& name) {
        return options.functions.empty() || std::ranges::any_of(options.functions, [&](const std::string& typed) {
                 return match_function(typed, name) != Match::None;
               });
      });
  if (!plan.sites.empty()) return plan;
  if (plan.code_end == 0)
    throw Error(fmt::format("{} has no function symbols", request.module.name()),
                "`prof symbols` says how to get them");
  throw Error(fmt::format("no function of {} matches {}", request.module.name(), fmt::join(options.functions, " or ")),
              "`prof report --all-functions` lists them");
}

}  // namespace

std::unique_ptr<CallCounter> make_call_counter(const RecordOptions& options, EventQueue& events) {
  const bool is_timed = !options.timed_modules.empty();
  if (!is_timed && options.counted_modules.empty()) return nullptr;
  return std::make_unique<CallCounter>(
      is_timed ? options.timed_modules : options.counted_modules,
      [&options](const LoadedCode& code) { return plan_for(code, options); }, platform::make_prober(is_timed, events),
      platform::open_process_directory(), events);
}

}  // namespace prof::cli
