#include <fmt/core.h>

#include <memory>

#include "cli/call_counting.h"
#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/live_line.h"
#include "cli/record_options.h"
#include "cli/target.h"
#include "cli/version.h"
#include "core/base/exit_status.h"
#include "core/query/health.h"
#include "core/record/session.h"
#include "platform/make_sampler.h"
#include "platform/output_file.h"
#include "symbolize/unwind/make_unwinder.h"

namespace prof::cli {
namespace {

using namespace std::chrono_literals;

RecordingInfo describe(const Sampler& sampler, const RecordPlan& plan) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  RecordingInfo info{.prof_version = version,
                     .command = plan.command,
                     .target = plan.target(),
                     .started_unix_seconds = std::chrono::duration_cast<std::chrono::seconds>(now).count(),
                     .rate_hz = plan.sampler.rate_hz,
                     .covers_waiting = plan.sampler.wall};
  sampler.describe(info);
  return info;
}

void sample(Session& session, Sampler& sampler, EventQueue& events, Schedule schedule, Target& target, Operator& user,
            CallCounter* counter) {
  LiveLine line;
  const auto on_progress = [&](const Progress& progress) {
    const bool is_paused = user.controls().paused;
    const char* key = !user.has_keyboard() ? "" : is_paused ? "space resumes, " : "space pauses, ";
    line.show(fmt::format("prof: {} {:.1f} s, {} samples, {} lost ({}Ctrl-C stops)",
                          is_paused ? "paused at" : "recording", to_seconds(progress.elapsed), progress.samples,
                          progress.lost_samples, key));
  };
  const auto on_note = [&](const std::string& text) {
    line.clear();
    print_note(text);
  };
  schedule.keep_going = [&] {
    user.poll();
    if (counter) counter->poll([&](Pid pid) { return sampler.is_attached(pid); }, user.controls().paused);
    return !user.controls().stop && target.keep_going();
  };
  if (counter) schedule.on_end = [&] { counter->finish(); };
  session.record(sampler, events, schedule, user.controls(), {on_progress, on_note});
  user.release_keyboard();
}

void add_names(Session& session) {
  LiveLine line;
  line.show("prof: reading symbols");
  session.finish();
}

void print_closing_lines(const std::string& path, const Session& session, std::uint64_t bytes) {
  if (const std::optional<std::string> warning = symbol_warning(session.profile(), session.time_by_module())) {
    print_warning(fmt::format("{}; `prof symbols{}` says why", *warning, file_argument(path)));
  }
  const Progress progress = session.progress();
  const std::string lost = progress.lost_samples > 0 ? fmt::format(", {} lost", progress.lost_samples) : "";
  const std::string next =
      progress.samples == 0
          ? "The target used next to no CPU time while it was sampled: record while it is busy, or raise -F"
          : "Next: prof report" + file_argument(path);
  print_status(fmt::format("wrote {} ({} samples in {:.2f} s{}, {} KB). {}", path, progress.samples,
                           to_seconds(progress.elapsed), lost, (bytes + 999) / 1000, next));
}

// The status to exit with. An interrupt that the command did not get is never passed on to it.
int wait_for(LaunchedCommand& command, Interrupts& interrupts) {
  for (bool told = false;; told = true) {
    if (const std::optional<int> status = command.wait(200ms)) return *status;
    const std::optional<platform::Interrupt> interrupt = interrupts.first();
    if (interrupt && (!interrupt->from_terminal || interrupts.repeated())) {
      if (const std::optional<int> status = command.wait(200ms)) return *status;  // its group may have got it too
      print_status(fmt::format("the command runs on, as process {}", number(command.pid())));
      return 128 + interrupt->signal;
    }
    if (!told) print_status(fmt::format("waiting for the command, process {}, to end", number(command.pid())));
  }
}

int record(const RecordOptions& options, const RecordPlan& plan) {
  Operator user(options.output, plan.command.empty());
  user.controls().paused = plan.sampler.paused;
  Interrupts& interrupts = user.interrupts();
  platform::OutputFile file(options.output, platform::Access::OwnerOnly, platform::OutputFile::Earlier::KeepAsOld);
  store::Writer writer(file);
  EventQueue events;
  const std::unique_ptr<Sampler> sampler = platform::make_sampler(plan.sampler, events);
  std::unique_ptr<CallCounter> counter = make_call_counter(options, events);
  Target target(plan, *sampler, events, user, counter.get());
  LaunchedCommand* const command = target.command();
  try {
    file.publish();
    bool was_interrupted = false;  // the Ctrl-C that ends the sampling does not end the search for names
    ChildSymbolizer symbolizer(
        [&] { return was_interrupted ? interrupts.repeated() : interrupts.first().has_value(); });
    Session session(describe(*sampler, plan), make_unwinder(), writer, target.start(), symbolizer,
                    options.symbol_paths);
    sample(session, *sampler, events, plan.schedule, target, user, counter.get());
    if (options.kill) command->terminate();
    was_interrupted = interrupts.first().has_value();
    add_names(session);
    if (file.was_restored())
      print_note(fmt::format("{} was deleted during the recording, and is written again", options.output));
    print_closing_lines(file.path(), session, writer.bytes_written());
    user.stop_listening();
  } catch (const Error& error) {
    if (!command) throw;
    print_error(error);
    counter.reset();  // it may be holding the command
    if (options.kill) command->terminate();
    wait_for(*command, interrupts);
    return static_cast<int>(ExitStatus::RecorderFailure);
  }
  return command ? wait_for(*command, interrupts) : 0;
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
