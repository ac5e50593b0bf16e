#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/record_console.h"
#include "cli/run_session.h"

namespace prof::cli {
namespace {

int run(const RecordOptions& options) {
  const RecordPlan plan = options.plan();
  return with_launch_statuses("record", plan, [&] {
    platform::OutputFile file(options.output, platform::Access::OwnerOnly, platform::OutputFile::Earlier::KeepAsOld);
    if (file.keep_streams_out() && !plan.command.empty())
      print_note("the recording goes to standard output, so the command's output goes to standard error");
    TerminalInput input(options.output, plan.command.empty());
    store::Writer writer(file);
    RecordConsole console(file, input);
    return run_session(options, plan, input, &writer, console);
  });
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
              "  prof record -e page-faults -- ./host   also where it takes page faults\n"
              "  prof record -F 4999 -d 5 --kill -- ./server\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
