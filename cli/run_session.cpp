#include "cli/run_session.h"

#include <fmt/core.h>

#include <ctime>
#include <filesystem>
#include <memory>

#include "cli/call_counting.h"
#include "cli/child_symbolizer.h"
#include "cli/console.h"
#include "cli/habits.h"
#include "cli/version.h"
#include "core/base/exit_status.h"
#include "core/base/text/letters.h"
#include "core/base/text/path.h"
#include "core/base/text/shell_word.h"
#include "platform/make_sampler.h"
#include "platform/process_directory.h"
#include "platform/resource_limits.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/unwind/make_unwinder.h"

namespace prof::cli {
namespace {

// The status of a process that Windows' loader gave up on. The loader itself prints nothing.
constexpr auto dll_not_found = static_cast<int>(0xc0000135);

// For mistakes that the system's own error does not tell apart.
std::string hint_for_program(const std::string& subcommand, const std::string& program, const Error& error) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(to_native_path(program), ignored);
  if (std::filesystem::is_directory(status)) return "it is a folder: name a program";
  if (!std::filesystem::exists(status) && program.find(' ') != std::string::npos)
    return error.hint() + "\nif that is a program and its arguments, leave out the quotes around them";
  if (error.kind() != ErrorKind::CommandCannotRun || !std::filesystem::exists(status)) return error.hint();
  for (const auto& [ending, interpreter] : {std::pair(".py", "python"), {".ps1", "powershell -File"}, {".sh", "sh"}}) {
    if (lower_case(program).ends_with(ending)) {
      return fmt::format("give a script with its interpreter, as in `prof {} -- {} {}`", subcommand, interpreter,
                         shell_word(program));
    }
  }
  return error.hint();
}

}  // namespace

int run_session(const RecordOptions& options, const RecordPlan& plan, InputSource& input, Destination destination,
                SessionObserver& observer) {
  const ResourceLimits limits = platform::resource_limits();
  EventQueue events(limits.backlog_bytes());
  const SamplingBackend backend = platform::make_sampler(plan.sampler, events);
  const std::unique_ptr<Launcher> launcher = platform::make_launcher(events, plan.kills_command);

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
    const int status = record();
    if (status == dll_not_found) {
      print_error(Error(
          fmt::format("'{}' ended with status 0xc0000135: a DLL that it needs was not found", program),
          "put that DLL beside the program, or its folder on PATH; `dumpbin /dependents` or `objdump -p` lists them"));
    }
    return status;
  } catch (const Error& error) {
    const bool could_not_start =
        error.kind() == ErrorKind::CommandNotFound || error.kind() == ErrorKind::CommandCannotRun;
    print_error(could_not_start
                    ? Error(error.what(), hint.empty() ? hint_for_program(subcommand, program, error) : hint)
                    : error);
    // Status 1 could be the command's own.
    return static_cast<int>(exit_status_of(error, ExitStatus::RecorderFailure));
  }
}

}  // namespace prof::cli
