#include "cli/record_console.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/open_recording.h"
#include "core/query/coverage.h"
#include "core/query/health.h"
#include "core/report/view.h"

namespace prof::cli {

void RecordConsole::on_waiting_for_target(const std::string& wanted) {
  printer_.post([wanted] { print_status(fmt::format("waiting for {} (Ctrl-C stops)", wanted)); });
}

void RecordConsole::on_still_waiting(Nanoseconds waited) {
  printer_.post_if_idle([this, waited] { line_->show(fmt::format("prof: waited {:.0f} s", to_seconds(waited))); });
}

// Until now, an earlier recording has kept its name.
void RecordConsole::on_started() {
  printer_.post([this] { line_.emplace(); });
  file_.publish();
}

void RecordConsole::on_progress(const Progress& progress) {
  // Waking the printer costs CPU time, which the target may need.
  constexpr std::chrono::milliseconds progress_interval{210};
  if (Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + progress_interval;
  const char* key = "";
  if (input_.has_keyboard()) key = progress.is_paused ? "space resumes, " : "space pauses, ";
  const std::string text = fmt::format("prof: {} {:.1f} s, {} samples, {} lost ({}Ctrl-C stops)",
                                       progress.is_paused ? "paused at" : "recording", to_seconds(progress.elapsed),
                                       progress.samples, progress.lost_samples, key);
  printer_.post_if_idle([this, text] { line_->show(text); });
}

void RecordConsole::on_note(const std::string& text) {
  printer_.post([this, text] {
    line_->clear();
    print_note(naming_recording(text, asked_path_));
  });
}

void RecordConsole::on_sampling_stopped() {
  input_.release_keyboard();
  printer_.post([this] { line_.emplace(); });
}

void RecordConsole::on_reading_symbols() {
  printer_.post([this] { line_->show("prof: reading symbols"); });
}

void RecordConsole::on_finished(const FinishedRecording& recording) {
  file_.close();
  printer_.finish();
  line_->clear();
  if (file_.was_restored())
    print_note(fmt::format("{} was deleted during the recording, and is written again", asked_path_));
  const std::string& path = file_.path();
  if (const std::optional<std::string> warning = symbol_warning(recording.profile, recording.time_by_module)) {
    print_warning(fmt::format("{}; `prof symbols{}` says why", *warning, file_argument(path)));
  }

  const Progress& totals = recording.totals;
  const std::string lost = totals.lost_samples > 0 ? fmt::format(", {} lost", totals.lost_samples) : "";
  std::string next = file_.is_device() ? "That is a device or a stream, so prof cannot read it back"
                                       : "Next: prof report" + file_argument(path);
  if (totals.samples == 0) {
    const Error reason = why_no_samples(recording.profile, recording.unseen);
    next = fmt::format("Nothing was sampled: {}{}{}", reason.what(), reason.hint().empty() ? "" : "; ", reason.hint());
  }
  const std::uint64_t kilobytes = (recording.bytes + 999) / 1000;
  print_status(fmt::format("wrote {} ({} in {:.2f} s{}, {} KB). {}", path, counted(totals.samples, "sample"),
                           to_seconds(totals.elapsed), lost, kilobytes, next));
  input_.stop_listening();
}

void RecordConsole::on_failed(const Error& error) {
  printer_.finish();
  line_->clear();
  print_error(Error(error.what(), naming_recording(error.hint(), asked_path_)));
}

}  // namespace prof::cli
