#include <fmt/core.h>

#include <memory>
#include <mutex>

#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/live_line.h"
#include "cli/record_options.h"
#include "cli/version.h"
#include "core/record/session.h"
#include "platform/interrupt.h"
#include "platform/output_file.h"
#include "platform/start_sampler.h"
#include "symbolize/unwind/make_unwinder.h"

namespace prof::cli {
namespace {

using namespace std::chrono_literals;

// The first interrupt stops sampling, and a second gives up on names and on waiting for the command.
// Safe to use from several threads.
class Interrupts {
 public:
  std::optional<platform::Interrupt> first() {
    const std::lock_guard lock(mutex_);
    poll();
    return first_;
  }

  bool repeated() {
    const std::lock_guard lock(mutex_);
    poll();
    return repeated_;
  }

 private:
  void poll() {
    const std::optional<platform::Interrupt> interrupt = watch_.poll();
    if (!interrupt) return;
    const auto now = std::chrono::steady_clock::now();
    if (!first_) {
      first_ = interrupt;
      first_time_ = now;
    }
    // timeout and sudo send one signal twice: to prof, and to its process group.
    repeated_ = repeated_ || now - first_time_ > 300ms;
  }

  std::mutex mutex_;
  platform::InterruptWatch watch_;
  std::optional<platform::Interrupt> first_;
  std::chrono::steady_clock::time_point first_time_;
  bool repeated_ = false;
};

RecordingInfo describe(const Sampler& sampler, const SamplerOptions& options) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.system = sampler.system(),
          .prof_version = version,
          .sampler = sampler.name(),
          .command = options.command,
          .attached = options.pids,
          .started_unix_seconds = std::chrono::duration_cast<std::chrono::seconds>(now).count(),
          .rate_hz = options.rate_hz};
}

void sample(Session& session, Sampler& sampler, Interrupts& interrupts) {
  LiveLine line;
  const auto should_stop = [&](const Progress& progress) {
    line.show(fmt::format("prof: recording {:.1f} s, {} samples, {} lost (Ctrl-C stops)", to_seconds(progress.elapsed),
                          progress.samples, progress.lost_samples));
    return interrupts.first().has_value();
  };
  const auto on_note = [&](const std::string& text) {
    line.clear();
    print_note(text);
  };
  session.record(sampler, {should_stop, on_note});
}

void add_names(Session& session, const RecordOptions& options, Interrupts& interrupts) {
  LiveLine line;
  line.show("prof: reading symbols");
  ChildSymbolizer symbolizer([&] { return interrupts.repeated(); });
  session.finish(symbolizer, options.symbol_paths);
}

void print_closing_line(const std::string& path, const Progress& progress, std::uint64_t bytes) {
  const std::string lost = progress.lost_samples > 0 ? fmt::format(", {} lost", progress.lost_samples) : "";
  const std::string quoted = path.find_first_of(" '&;()") == std::string::npos ? path : '"' + path + '"';
  const std::string next = progress.samples == 0
                               ? "The target used next to no CPU time: record while it is busy, or raise -F"
                               : "Next: prof report" + (path == default_recording ? "" : ' ' + quoted);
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

int record(const RecordOptions& options, const SamplerOptions& target) {
  Interrupts interrupts;
  platform::OutputFile file(options.output, platform::Access::OwnerOnly, platform::OutputFile::Earlier::KeepAsOld);
  store::Writer writer(file);
  const std::unique_ptr<Sampler> sampler = platform::start_sampler(target);
  LaunchedCommand* const command = sampler->command();
  try {
    file.publish();
    Session session(describe(*sampler, target), make_unwinder(), writer);
    sample(session, *sampler, interrupts);
    if (options.kill) command->terminate();
    add_names(session, options, interrupts);
    print_closing_line(options.output, session.progress(), writer.bytes_written());
  } catch (const Error& error) {
    if (!command) throw;
    print_error(error);
    if (options.kill) command->terminate();
    wait_for(*command, interrupts);
    return static_cast<int>(ExitStatus::RecorderFailure);
  }
  return command ? wait_for(*command, interrupts) : 0;
}

int run(const RecordOptions& options) {
  const SamplerOptions target = options.sampler_options();
  try {
    return record(options, target);
  } catch (const Error& error) {
    // Status 1 could be the command's own.
    if (target.command.empty() || error.status() != ExitStatus::Failure) throw;
    throw Error(error.what(), error.hint(), ExitStatus::RecorderFailure);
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
              "  prof record -F 4999 -d 5 --kill -- ./server\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
