#include "cli/call_counting.h"

#include "cli/child_symbolizer.h"
#include "platform/probe_tools.h"
#include "platform/process_directory.h"
#include "symbolize/code/plan_loaded_code.h"

namespace prof::cli {

std::unique_ptr<CallCounter> make_call_counter(const RecordOptions& options, EventQueue& events) {
  const bool times_calls = !options.timed_modules.empty();
  const std::vector<std::string>& modules = times_calls ? options.timed_modules : options.counted_modules;
  if (modules.empty()) return nullptr;

  const auto plan = [&options, times_calls](const LoadedCode& code, ProbeTechnique technique,
                                            const std::atomic<bool>& is_cancelled) {
    ChildSymbolizer symbolizer(options.is_offline, [&] { return is_cancelled.load(); });
    return plan_loaded_code(code, {technique, times_calls, options.functions, options.excluded_functions}, symbolizer,
                            options.symbol_paths, is_cancelled);
  };
  const auto start_plan = [plan](const LoadedCode& code, ProbeTechnique technique,
                                 const std::atomic<bool>& is_cancelled) {
    return std::async(std::launch::async, plan, code, technique, std::cref(is_cancelled));
  };
  const platform::ProbeOptions probes{probe_techniques().parse(options.probes), times_calls, plan_export_hooks};
  return std::make_unique<CallCounter>(modules, start_plan, platform::make_probe_tools(probes, events),
                                       platform::open_process_directory(), events, real_time());
}

}  // namespace prof::cli
