#include "cli/record_console.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/open_recording.h"
#include "core/query/health.h"

namespace prof::cli {

void RecordConsole::on_waiting_for_target(const std::string& wanted) {
  print_status(fmt::format("waiting for {} (Ctrl-C stops)", wanted));
}

void RecordConsole::on_still_waiting(Nanoseconds waited) {
  line_->show(fmt::format("prof: waited {:.0f} s", to_seconds(waited)));
}

// Until now, an earlier recording has kept its name.
void RecordConsole::on_started() {
  line_.emplace();
  file_.publish();
}

void RecordConsole::on_progress(const Progress& progress) {
  const char* key = "";
  if (input_.has_keyboard()) key = progress.is_paused ? "space resumes, " : "space pauses, ";
  line_->show(fmt::format("prof: {} {:.1f} s, {} samples, {} lost ({}Ctrl-C stops)",
                          progress.is_paused ? "paused at" : "recording", to_seconds(progress.elapsed),
                          progress.samples, progress.lost_samples, key));
}

void RecordConsole::on_note(const std::string& text) {
  line_->clear();
  print_note(text);
}

void RecordConsole::on_sampling_stopped() {
  input_.release_keyboard();
  line_.emplace();
}

void RecordConsole::on_reading_symbols() { line_->show("prof: reading symbols"); }

void RecordConsole::on_finished(const FinishedRecording& recording) {
  line_->clear();
  if (file_.was_restored())
    print_note(fmt::format("{} was deleted during the recording, and is written again", asked_path_));
  const std::string& path = file_.path();
  if (const std::optional<std::string> warning = symbol_warning(recording.profile, recording.time_by_module)) {
    print_warning(fmt::format("{}; `prof symbols{}` says why", *warning, file_argument(path)));
  }

  const Progress& totals = recording.totals;
  const std::string lost = totals.lost_samples > 0 ? fmt::format(", {} lost", totals.lost_samples) : "";
  const std::string next =
      totals.samples == 0
          ? "The target used next to no CPU time while it was sampled: record while it is busy, or raise -F"
          : "Next: prof report" + file_argument(path);
  const std::uint64_t kilobytes = (recording.bytes + 999) / 1000;
  print_status(fmt::format("wrote {} ({} samples in {:.2f} s{}, {} KB). {}", path, totals.samples,
                           to_seconds(totals.elapsed), lost, kilobytes, next));
  input_.stop_listening();
}

void RecordConsole::on_failed(const Error& error) {
  line_->clear();
  print_error(error);
}

void RecordConsole::on_waiting_for_command(Pid pid) {
  print_status(fmt::format("waiting for the command, process {}, to end", number(pid)));
}

void RecordConsole::on_command_left_running(Pid pid) {
  print_status(fmt::format("the command runs on, as process {}", number(pid)));
}

}  // namespace prof::cli
