#include <exception>
#include <new>
#include <system_error>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/base/error.h"
#include "core/base/exit_status.h"
#include "platform/startup.h"

int main(int argc, char** argv) {
  using namespace prof;
  constexpr const char* bug_hint = "this is a bug in prof: please report it, with the command that you ran";
  const auto fail = [](const Error& error) {
    cli::print_error(error);
    return static_cast<int>(exit_status_of(error));
  };
  try {
    std::vector<cli::Command> commands{
        cli::record_command(),  cli::top_command(),    cli::report_command(),  cli::annotate_command(),
        cli::diff_command(),    cli::export_command(), cli::symbols_command(), cli::merge_command(),
        cli::control_command(), cli::ps_command(),     cli::doctor_command(),  cli::resolve_command(),
        cli::known_command(),   cli::dotnet_command(),
    };
    commands.push_back(cli::manual_command(commands));
    const std::vector<std::string> arguments = platform::start_up(argc, argv);
    if (const std::optional<int> status = platform::run_helper(arguments)) return *status;
    return cli::run_command_line(commands, arguments);
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail(Error("out of memory", "free some memory, or use a shorter recording"));
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::resource_unavailable_try_again) return fail(Error(failure.what(), bug_hint));
    return fail(Error("cannot start a thread: " + failure.code().message(),
                      "raise the limit on processes: `ulimit -u`, or the container's"));
  } catch (const std::exception& failure) {
    return fail(Error(failure.what(), bug_hint));
  }
}
