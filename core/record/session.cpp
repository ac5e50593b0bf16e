#include "core/record/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/base/exit_status.h"
#include "core/base/text/duration.h"
#include "core/record/event_consumer.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

// While nothing is being sampled, the longest that prof goes without listening to the user.
constexpr std::chrono::milliseconds target_wait_step = 50ms;
constexpr std::chrono::milliseconds command_wait_step = 200ms;

// With no process to look out for and no probes to serve, each round only costs a wake-up.
constexpr std::chrono::milliseconds quiet_round = 20ms;

constexpr int status_after_signal = 128;  // a shell's: this plus the signal's number

}  // namespace

Session::Session(RecordPlan plan, SessionParts parts, SessionObserver& observer)
    : plan_(std::move(plan)),
      parts_(std::move(parts)),
      observer_(observer),
      user_(parts_.input, parts_.time, plan_.sampler.paused) {}

int Session::run() {
  start_targets();
  // Attaching to thousands of threads takes a while, in which nothing is sampled.
  if (!command_) start_ = parts_.time.now();
  parts_.after_launch();
  try {
    record();
  } catch (const Error& error) {
    if (!command_) throw;
    observer_.on_failed(error);
    parts_.call_counter.reset();  // it may be holding the command
    if (plan_.kills_command) command_->terminate();
    wait_for_command();
    return static_cast<int>(ExitStatus::RecorderFailure);
  }
  return command_ ? wait_for_command() : static_cast<int>(ExitStatus::Success);
}

void Session::start_targets() {
  start_ = parts_.time.now();
  if (!plan_.command.empty()) launch_command();
  for (const Pid pid : plan_.pids) {
    parts_.tracker.attach(pid);
    if (parts_.call_counter) parts_.call_counter->hold_running(pid);
  }
  live_pids_ = plan_.pids;
  if (!plan_.wanted) {
    const auto policy = command_ || plan_.with_children ? Descendants::Policy::Include : Descendants::Policy::Tell;
    descendants_.emplace(command_ ? std::vector{command_->pid()} : plan_.pids, command_.get(), policy,
                         parts_.list_descendants, parts_.tracker, parts_.events, parts_.time);
    descendants_->look();
    return;
  }
  const bool covers_machine = plan_.wanted->is_everything() && parts_.tracker.attach_to_machine();
  if (!covers_machine) wait_for_first_target();
}

void Session::launch_command() {
  command_ = parts_.launcher.launch(plan_.command, [&](Pid pid) {
    parts_.tracker.prepare_for_command(pid);
    if (parts_.call_counter) parts_.call_counter->hold_command(pid, plan_.sampler.paused);
  });
  parts_.tracker.follow_command(*command_);
}

void Session::wait_for_first_target() {
  directory_ = parts_.open_directory();
  finder_.emplace(*plan_.wanted, *directory_, parts_.tracker, parts_.time, [this](const Noted& note) {
    // Once there is a recording, notes are kept in it, and reach the observer from the consumer's thread.
    if (finder_->has_attached()) {
      parts_.events.push({parts_.time.now(), note});
    } else {
      observer_.on_note(note.text);
    }
  });

  bool has_told_of_denials = false;
  const auto tell_of_denials = [&] {
    const std::string note = finder_->denial_note();
    if (!note.empty() && !std::exchange(has_told_of_denials, true)) observer_.on_note(note);
  };

  const TimePoint waiting_since = start_;
  finder_->look();
  tell_of_denials();
  if (!finder_->has_attached()) observer_.on_waiting_for_target(plan_.wanted->text());
  while (!finder_->has_attached()) {
    observer_.on_still_waiting(start_ - waiting_since);
    parts_.time.sleep_until(std::min(finder_->next_look(), parts_.time.now() + target_wait_step));
    user_.poll();
    if (user_.wants_stop()) throw finder_->nothing_found();
    start_ = parts_.time.now();
    finder_->look();
    if (!finder_->has_attached() && plan_.timeout && start_ - waiting_since >= *plan_.timeout) {
      const Error reason = finder_->nothing_found();
      throw Error(fmt::format("{} within --timeout {}", reason.what(), duration_text(*plan_.timeout)), reason.hint());
    }
  }
  tell_of_denials();
}

void Session::record() {
  observer_.on_started();
  // The interrupt that ends the sampling does not also end the search for names.
  std::atomic<bool> was_stopped_by_interrupt = false;
  const std::unique_ptr<Symbolizer> symbolizer = parts_.make_symbolizer(
      [&] { return was_stopped_by_interrupt ? user_.was_interrupted_again() : user_.first_interrupt().has_value(); });
  EventConsumer consumer({describe(), start_, plan_.symbol_paths, plan_.sampler.make_interpreter_reader != nullptr,
                          parts_.read_live_stack, parts_.limits.unwinding_helpers()},
                         std::move(parts_.unwinder), parts_.destination, *symbolizer, parts_.time);

  std::future<void> consuming = std::async(std::launch::async, [&] {
    try {
      consumer.consume(parts_.events, user_, observer_);
    } catch (...) {
      user_.request_stop();
      throw;
    }
  });
  try {
    Schedule schedule = plan_.schedule;
    if (!parts_.call_counter && !finder_) schedule.round = quiet_round;
    if (parts_.call_counter) schedule.later_start = [this] { return parts_.call_counter->start_of_counting(); };
    SamplingLoop(parts_.sampler, parts_.events, user_, parts_.time).run(start_, schedule, [this] {
      return keep_going();
    });
    if (descendants_) descendants_->finish();
    if (parts_.call_counter) parts_.call_counter->finish();
  } catch (...) {
    parts_.events.close();  // the future's destructor waits for the consumer
    throw;
  }
  parts_.events.close();
  consuming.get();
  observer_.on_sampling_stopped();

  if (plan_.kills_command) command_->terminate();
  if (std::holds_alternative<LiveWindow*>(parts_.destination)) return;
  was_stopped_by_interrupt = user_.first_interrupt().has_value();
  observer_.on_reading_symbols();
  observer_.on_finished(consumer.finish(observer_));
}

bool Session::keep_going() {
  if (parts_.call_counter) parts_.call_counter->poll([this](Pid pid) { return is_sampled(pid); }, user_.is_paused());
  if (descendants_) descendants_->look();
  if (command_) return !command_->has_exited();
  if (finder_) finder_->look();
  if (plan_.pids.empty()) return true;
  // An ID is forgotten once its process has ended, because it may come back as another's.
  std::erase_if(live_pids_, [this](Pid pid) { return !is_sampled(pid); });
  return !live_pids_.empty();
}

bool Session::is_sampled(Pid pid) const {
  return command_ && command_->pid() == pid ? !command_->has_exited() : parts_.tracker.is_attached(pid);
}

RecordingInfo Session::describe() const {
  RecordingInfo info{.prof_version = parts_.prof_version,
                     .command = plan_.command,
                     .target = plan_.target(),
                     .started_unix_seconds = parts_.unix_seconds(),
                     .rate_hz = plan_.sampler.rate_hz,
                     .covers_waiting = plan_.sampler.wall,
                     .named_modules = plan_.named_modules};
  parts_.sampler.describe(info);
  return info;
}

// A Ctrl-C at the terminal reaches the command too, so prof waits for it to act on that, until a second one. An
// interrupt that was sent to prof alone is never passed on: prof ends, and the command runs on.
int Session::wait_for_command() {
  for (bool is_first = true;; is_first = false) {
    if (const std::optional<int> status = command_->wait(command_wait_step)) return *status;
    const std::optional<Interrupt> interrupt = user_.first_interrupt();
    if (interrupt && (!interrupt->from_terminal || user_.was_interrupted_again())) {
      // It may have been sent to the whole process group.
      if (const std::optional<int> status = command_->wait(command_wait_step)) return *status;
      observer_.on_command_left_running(command_->pid());
      return status_after_signal + interrupt->signal;
    }
    if (is_first) observer_.on_waiting_for_command(command_->pid());
  }
}

}  // namespace prof
