#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/session_console.h"
#include "core/record/input_source.h"
#include "core/report/live_view.h"
#include "platform/interrupt.h"
#include "platform/keyboard.h"

namespace prof::cli {

// Shows `prof top` at work. One thread of its own draws the tables and reads the keys, and another looks up names, so
// that neither a blocked terminal nor a large debug file holds up the sampling. Make it before any thread.
class TopScreen final : public SessionConsole, public InputSource {
 public:
  struct Settings {
    LiveQuery query;
    Nanoseconds interval{};
    Nanoseconds window{};
    std::vector<std::string> symbol_paths;
    bool is_offline = false;
  };

  explicit TopScreen(Settings settings);
  TopScreen(const TopScreen&) = delete;
  ~TopScreen() override;

  LiveWindow& window() { return window_; }
  // By its key, or because the reader of its output has gone.
  bool was_quit() const { return was_quit_; }
  // Why no table ever had a row, if none did.
  const std::optional<Error>& why_always_empty() const { return why_always_empty_; }

  std::optional<ControlRequest> next_request() override { return std::nullopt; }
  std::optional<char> next_key() override { return std::nullopt; }
  std::optional<Interrupt> next_interrupt() override;

  void on_waiting_for_target(const std::string& wanted) override;
  void on_still_waiting(Nanoseconds /*waited*/) override {}
  void on_started() override;
  void on_progress(const Progress& /*progress*/) override {}
  void on_note(const std::string& text) override;
  void on_sampling_stopped() override;
  void on_reading_symbols() override {}
  void on_finished(const FinishedRecording& /*recording*/) override {}
  void on_failed(const Error& error) override;

 private:
  void look_up_names();
  void show_tables();
  // Returns whether the table must be drawn again.
  bool take_keys(platform::Keyboard& keyboard);
  void draw(bool is_last);
  void print_new_notes();

  platform::InterruptWatch interrupts_;
  Settings settings_;
  LiveNames names_;
  LiveWindow window_;

  std::atomic<bool> is_ending_ = false;
  std::atomic<bool> gives_up_names_ = false;
  std::atomic<bool> was_quit_ = false;
  std::atomic<bool> has_untold_quit_ = false;
  std::mutex notes_mutex_;
  std::vector<std::string> new_notes_;

  // Only the drawing thread uses these while it runs.
  LiveWindow::Snapshot shown_;
  std::optional<ScreenSize> screen_;
  std::string last_note_;
  bool has_keyboard_ = false;
  bool is_paused_ = false;
  bool has_drawn_ = false;
  bool has_had_rows_ = false;
  std::optional<Error> why_always_empty_;

  std::future<void> naming_;
  std::future<void> drawing_;
};

}  // namespace prof::cli
