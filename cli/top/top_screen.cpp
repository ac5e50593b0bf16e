#include "cli/top/top_screen.h"

#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "cli/child_symbolizer.h"
#include "cli/console.h"
#include "platform/terminal.h"

namespace prof::cli {
namespace {

// The longest that a key, a new size of the terminal or a new address waits to be noticed.
constexpr std::chrono::milliseconds poll_interval{40};

std::optional<ScreenSize> screen_size() {
  const std::optional<std::size_t> width = platform::terminal_width(platform::Stream::Out);
  return width ? std::optional(ScreenSize{*width, platform::terminal_height(platform::Stream::Out)}) : std::nullopt;
}

}  // namespace

TopScreen::TopScreen(Settings settings)
    : settings_(std::move(settings)),
      names_(settings_.symbol_paths, settings_.window, real_time()),
      window_(settings_.window, names_) {}

TopScreen::~TopScreen() { gives_up_names_ = is_ending_ = true; }

std::optional<Interrupt> TopScreen::next_interrupt() {
  // As an interrupt that is sent to prof alone, which leaves a launched command running.
  const std::optional<Interrupt> interrupt =
      has_untold_quit_.exchange(false) ? Interrupt{SIGINT, false} : interrupts_.poll();
  if (interrupt) gives_up_names_ = true;
  return interrupt;
}

void TopScreen::on_waiting_for_target(const std::string& wanted) {
  print_status(fmt::format("waiting for {} (Ctrl-C stops)", wanted));
}

// No thread starts, and no setting of the terminal changes, before a command has been launched.
void TopScreen::on_started() {
  const auto start = [this](void (TopScreen::*work)()) {
    return std::async(std::launch::async, [this, work] {
      try {
        (this->*work)();
      } catch (...) {
        has_untold_quit_ = true;
        throw;
      }
    });
  };
  naming_ = start(&TopScreen::look_up_names);
  drawing_ = start(&TopScreen::show_tables);
}

void TopScreen::on_note(const std::string& text) {
  if (!drawing_.valid()) return print_note(text);
  const std::lock_guard lock(notes_mutex_);
  new_notes_.push_back(text);
}

void TopScreen::on_sampling_stopped() {
  is_ending_ = true;
  // The last names may take long, and the user may want to give up on them.
  while (naming_.wait_for(poll_interval) != std::future_status::ready) next_interrupt();
  naming_.get();
  drawing_.get();
  if (!is_paused_) shown_ = window_.snapshot();
  draw(true);
}

void TopScreen::on_failed(const Error& error) {
  gives_up_names_ = is_ending_ = true;
  if (drawing_.valid()) drawing_.wait();
  print_error(error);
}

void TopScreen::look_up_names() {
  ChildSymbolizer symbolizer(settings_.is_offline, [this] { return gives_up_names_.load(); });
  while (!is_ending_) {
    if (!names_.look_up_next(symbolizer, LiveNames::Urgency::Paced)) std::this_thread::sleep_for(poll_interval);
  }
  while (!gives_up_names_ && names_.look_up_next(symbolizer, LiveNames::Urgency::Now)) {
  }
}

void TopScreen::show_tables() {
  // A pager that reads the tables needs the keys for itself.
  std::optional<platform::Keyboard> keyboard;
  if (platform::is_terminal(platform::Stream::Out)) keyboard.emplace();
  // With very many samples, a table takes long enough to slow the target.
  Chore refreshing({.shortest = settings_.interval, .max_share = 0.2});
  refreshing.done(Clock::now(), Clock::now());
  for (; !is_ending_; std::this_thread::sleep_for(poll_interval)) {
    const std::optional<ScreenSize> size = settings_.query.view.format == Format::Text ? screen_size() : std::nullopt;
    const bool was_resized = std::exchange(screen_, size) != size;
    const bool was_changed = keyboard && take_keys(*keyboard);
    has_keyboard_ = keyboard && keyboard->is_present();
    const TimePoint start = Clock::now();
    const bool is_due = refreshing.is_due(start) && !is_paused_;
    if (is_due) shown_ = window_.snapshot();
    if (is_due || was_resized || was_changed) draw(false);
    if (is_due) refreshing.done(start, Clock::now());
  }
}

bool TopScreen::take_keys(platform::Keyboard& keyboard) {
  bool was_changed = false;
  while (const std::optional<char> key = keyboard.poll()) {
    const std::optional<SortKey> sort = sort_for_key(*key);
    const bool pauses = *key == ' ' || *key == 'p';
    if (sort) settings_.query.view.sort = sort;
    if (pauses) is_paused_ = !is_paused_;
    if (*key == 'q' || *key == 'Q') has_untold_quit_ = was_quit_ = true;
    was_changed = was_changed || sort || pauses;
  }
  return was_changed;
}

void TopScreen::print_new_notes() {
  std::vector<std::string> notes;
  {
    const std::lock_guard lock(notes_mutex_);
    notes.swap(new_notes_);
  }
  for (const std::string& note : notes) {
    last_note_ = note;
    if (!screen_) print_note(note);
  }
}

void TopScreen::draw(bool is_last) {
  print_new_notes();
  const LiveTable table = live_table(shown_, settings_.query, screen_, is_paused_);
  has_had_rows_ = has_had_rows_ || !table.why_empty;
  why_always_empty_ = has_had_rows_ ? std::nullopt : table.why_empty;
  if (!screen_) {
    if (!platform::write_stream(platform::Stream::Out, table.text)) has_untold_quit_ = was_quit_ = true;
    return;
  }
  // The first table pushes what the terminal showed into its scrollback.
  const std::string room(std::exchange(has_drawn_, true) ? 0 : screen_->rows - 1, '\n');
  print(room + as_screen(table.text, *screen_, last_note_, has_keyboard_ && !is_last ? live_keys : "") +
        (is_last ? "\n" : ""));
}

}  // namespace prof::cli
