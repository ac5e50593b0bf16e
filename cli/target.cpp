#include "cli/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "cli/console.h"
#include "cli/live_line.h"
#include "platform/process_directory.h"

namespace prof::cli {

Target::Target(const RecordPlan& plan, Sampler& sampler, EventQueue& events, Operator& user, CallCounter* counter)
    : sampler_(sampler), events_(events), pids_(plan.pids) {
  if (!plan.command.empty()) {
    const auto hold = [&](Pid pid) { counter->hold(pid, plan.sampler.paused); };
    command_ = &sampler.launch(plan.command, counter ? hold : std::function<void(Pid)>());
    pids_ = {command_->pid()};
  }
  for (const Pid pid : plan.pids) sampler.attach(pid);
  if (plan.wanted && !(plan.wanted->is_everything() && sampler.attach_to_machine())) wait_for_first(plan, user);
}

void Target::wait_for_first(const RecordPlan& plan, Operator& user) {
  directory_ = platform::open_process_directory();
  // Once the recording has begun, these are kept in it and shown by the thread that owns the terminal.
  finder_.emplace(*plan.wanted, *directory_, sampler_, [this](const std::string& text) {
    if (finder_->has_attached()) {
      events_.push({Clock::now(), Noted{text}});
    } else {
      print_note(text);
    }
  });
  LiveLine line;
  const Clock::time_point waiting_since = start_;
  for (bool is_first = true;; is_first = false) {
    start_ = Clock::now();
    finder_->look();
    if (finder_->has_attached()) break;
    if (is_first) {
      tell_of_denials();
      print_status(fmt::format("waiting for {} (Ctrl-C stops)", plan.wanted->text()));
    }
    line.show(fmt::format("prof: waited {:.0f} s", to_seconds(start_ - waiting_since)));
    std::this_thread::sleep_for(std::chrono::milliseconds(45));
    user.poll();
    if (user.controls().stop) throw finder_->nothing_found();
  }
  line.clear();
  tell_of_denials();
}

void Target::tell_of_denials() {
  const std::string note = finder_->denial_note();
  if (!note.empty() && !std::exchange(has_told_of_denials_, true)) print_note(note);
}

bool Target::keep_going() {
  if (finder_) finder_->look();
  if (pids_.empty()) return true;
  // An ID that has ended may come back as another process.
  std::erase_if(pids_, [&](Pid pid) { return !sampler_.is_attached(pid); });
  return !pids_.empty();
}

}  // namespace prof::cli
