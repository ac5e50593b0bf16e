#pragma once

#include "cli/background_printer.h"
#include "cli/live_line.h"
#include "cli/session_console.h"
#include "cli/terminal_input.h"
#include "platform/output_file.h"

namespace prof::cli {

// Shows `prof record` at work. It also hands back what the recording held of the user's, as soon as each can be: the
// file's name, the keyboard, and a waiting `prof control stop`.
class RecordConsole final : public SessionConsole {
 public:
  RecordConsole(platform::OutputFile& file, TerminalInput& input)
      : file_(file), asked_path_(file.path()), input_(input) {}

  void on_waiting_for_target(const std::string& wanted) override;
  void on_still_waiting(Nanoseconds waited) override;
  void on_started() override;
  void on_progress(const Progress& progress) override;
  void on_note(const std::string& text) override;
  void on_sampling_stopped() override;
  void on_reading_symbols() override;
  void on_finished(const FinishedRecording& recording) override;
  void on_failed(const Error& error) override;

 private:
  platform::OutputFile& file_;
  std::string asked_path_;
  TerminalInput& input_;
  // Each stage has a new one, so that its first text is drawn at once.
  std::optional<LiveLine> line_{std::in_place};
  TimePoint next_progress_;
  // Until the file is whole, only this one's thread prints, and uses `line_`.
  BackgroundPrinter printer_;
};

}  // namespace prof::cli
