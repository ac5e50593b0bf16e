#include "cli/run_session.h"

#include <fmt/core.h>

#include <ctime>
#include <memory>

#include "cli/call_counting.h"
#include "cli/child_symbolizer.h"
#include "cli/console.h"
#include "cli/habits.h"
#include "cli/version.h"
#include "core/base/exit_status.h"
#include "platform/make_sampler.h"
#include "platform/process_directory.h"
#include "platform/resource_limits.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/unwind/make_unwinder.h"

namespace prof::cli {

int run_session(const RecordOptions& options, const RecordPlan& plan, InputSource& input, Destination destination,
                SessionObserver& observer) {
  const ResourceLimits limits = platform::resource_limits();
  EventQueue events(limits.backlog_bytes());
  const SamplingBackend backend = platform::make_sampler(plan.sampler, events);
  const std::unique_ptr<Launcher> launcher = platform::make_launcher(events);

  SessionParts parts{.time = real_time(),
                     .events = events,
                     .launcher = *launcher,
                     .tracker = *backend.tracker,
                     .sampler = *backend.sampler,
                     .input = input,
                     .destination = destination,
                     .unwinder = make_unwinder(plan.symbol_paths, plan.named_modules),
                     .call_counter = make_call_counter(options, events),
                     .open_directory = [&] { return platform::open_process_directory(*plan.wanted); },
                     .list_descendants = platform::list_descendants,
                     .make_symbolizer =
                         [&](std::function<bool()> is_interrupted) {
                           return std::make_unique<ChildSymbolizer>(options.is_offline, std::move(is_interrupted));
                         },
                     .prof_version = version,
                     .unix_seconds = [] { return std::time(nullptr); },
                     .read_live_stack = backend.read_live_stack,
                     .limits = limits,
                     .after_launch = platform::offer_to_oom_killer};
  return Session(plan, std::move(parts), observer).run();
}

int with_launch_statuses(const std::string& subcommand, const RecordPlan& plan, const std::function<int()>& record) {
  if (plan.command.empty()) return record();
  const std::string& program = plan.command.front();
  const std::string hint = hint_for_target(subcommand, program);
  try {
    // Linux would start it, and it would crash at once.
    if (!hint.empty() && is_elf_library(program))
      throw Error(fmt::format("cannot run '{}': it is a shared library", program), "", ErrorKind::CommandCannotRun);
    return record();
  } catch (const Error& error) {
    const bool could_not_start =
        error.kind() == ErrorKind::CommandNotFound || error.kind() == ErrorKind::CommandCannotRun;
    print_error(could_not_start && !hint.empty() ? Error(error.what(), hint) : error);
    // Status 1 could be the command's own.
    return static_cast<int>(exit_status_of(error, ExitStatus::RecorderFailure));
  }
}

}  // namespace prof::cli
