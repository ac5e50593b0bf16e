#include <ctime>
#include <memory>

#include "cli/call_counting.h"
#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/record_console.h"
#include "cli/record_options.h"
#include "cli/version.h"
#include "core/base/exit_status.h"
#include "core/record/session.h"
#include "platform/make_sampler.h"
#include "platform/process_directory.h"
#include "platform/resource_limits.h"
#include "symbolize/unwind/make_unwinder.h"

namespace prof::cli {
namespace {

int record(const RecordOptions& options, const RecordPlan& plan) {
  TerminalInput input(options.output, plan.command.empty());
  platform::OutputFile file(options.output, platform::Access::OwnerOnly, platform::OutputFile::Earlier::KeepAsOld);
  store::Writer writer(file);
  const ResourceLimits limits = platform::resource_limits();
  EventQueue events(limits.backlog_bytes());
  const SamplingBackend backend = platform::make_sampler(plan.sampler, events);
  const std::unique_ptr<Launcher> launcher = platform::make_launcher(events);
  RecordConsole console(file, input);

  SessionParts parts{.time = real_time(),
                     .events = events,
                     .launcher = *launcher,
                     .tracker = *backend.tracker,
                     .sampler = *backend.sampler,
                     .input = input,
                     .writer = writer,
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
  return Session(plan, std::move(parts), console).run();
}

int run(const RecordOptions& options) {
  const RecordPlan plan = options.plan();
  try {
    return record(options, plan);
  } catch (const Error& error) {
    if (plan.command.empty()) throw;
    print_error(error);
    // Status 1 could be the command's own.
    return static_cast<int>(exit_status_of(error, ExitStatus::RecorderFailure));
  }
}

}  // namespace

Command record_command() {
  const auto options = std::make_shared<RecordOptions>();
  return {.name = "record",
          .summary = "Sample a running program, or run one and sample it",
          .options = options->options(),
          .examples =
              "  prof record -p 4242                    until Ctrl-C, or until the process ends\n"
              "  prof record -p 4242 -d 10 -o a.data    for ten seconds, into a.data\n"
              "  prof record -- ./host song.wav         a command, with its threads and children\n"
              "  prof record --module foo.dll           whichever processes load it, until Ctrl-C\n"
              "  prof record --wall --name server       also where its threads wait\n"
              "  prof record --count-calls foo -- ./host\n"
              "  prof record -F 4999 -d 5 --kill -- ./server\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
