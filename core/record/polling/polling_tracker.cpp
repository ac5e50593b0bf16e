#include "core/record/polling/polling_tracker.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

constexpr Chore::Pace process_check_pace{
    .shortest = 10ms, .max_share = 0.04, .longest = 100ms, .has_steady_cost = true};

}  // namespace

PollingTracker::PollingTracker(std::unique_ptr<PolledTarget> target, const SamplerOptions& options,
                               const TimeSource& time, EventQueue& events)
    : target_(std::move(target)),
      context_{.traits = target_->traits(),
               .time = time,
               .events = events,
               .governor = TickGovernor(std::max(options.period(), target_->traits().shortest_period)),
               .samples_waits = options.wall,
               .is_paused = options.paused,
               .make_interpreter_reader = options.make_interpreter_reader},
      descendants_(
          time, [this](Pid pid) { follow_descendant(pid); },
          [this](Pid /*pid*/, const Error& error, bool is_final) { note_lost_descendant(error, is_final); }),
      checking_processes_(process_check_pace) {}

// Opening it now lets a refusal end it before it has done anything. Its threads and modules are not yet its own.
void PollingTracker::prepare_for_command(Pid pid) { unstarted_command_ = target_->open(pid, Relation::Command); }

void PollingTracker::follow_command(LaunchedCommand& command) {
  command_ = &command;
  watch(command.pid(), std::move(unstarted_command_), EarlierTime::Counted);
}

void PollingTracker::attach(Pid pid) {
  if (!is_attached(pid)) watch(pid, target_->open(pid, Relation::Attached), EarlierTime::Ignored);
}

void PollingTracker::follow_descendant(Pid pid) {
  if (is_attached(pid)) return;
  if (auto process = target_->open(pid, Relation::Descendant)) watch(pid, std::move(process), EarlierTime::Counted);
}

void PollingTracker::watch(Pid pid, std::unique_ptr<PolledProcess> process, EarlierTime earlier) {
  processes_.try_emplace(pid, pid, std::move(process), earlier, context_);
}

void PollingTracker::note_lost_descendant(const Error& error, bool is_final) {
  if (!is_final) return;
  // On Linux, such a child's time is in its parent's clock.
  if (error.kind() == ErrorKind::NoSuchProcess && context_.traits.system == System::Linux) return;
  const std::string text = error.kind() == ErrorKind::NoSuchProcess
                               ? "a child ended before it could be sampled, and its CPU time is not known"
                               : std::string("a child is not sampled: ") + error.what();
  context_.events.push({context_.time.now(), Noted{text, Noted::Kind::Caveat}});
}

void PollingTracker::refresh() {
  std::vector<Pid> children;
  for (auto& [pid, process] : processes_) std::ranges::copy(process.refresh(), std::back_inserter(children));
  for (const Pid child : children) descendants_.attach(child);

  const TimePoint start = context_.time.now();
  if (!checking_processes_.is_due(start)) return;
  // The ended ones go first, because a new process may have the ID of one.
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    if (entry->second.has_ended()) {
      finish(entry->second);
      entry = processes_.erase(entry);
    } else {
      ++entry;
    }
  }
  descendants_.retry();
  if (command_) {
    for (const Pid pid : command_->new_descendants()) descendants_.attach(pid);
  }
  checking_processes_.done(start, context_.time.now());
}

void PollingTracker::read_clocks() {
  const TimeAfterEnds after_ends = target_->time_after_ends();
  if (context_.is_paused) return;
  unreported_.other_processes = unreported_.other_processes + after_ends.of_unread_children;
  if (after_ends.of_exits > 0ns) unreported_.out_of_sight.emplace_back(UnseenCause::Exiting, after_ends.of_exits);
  for (auto& [pid, process] : processes_) process.read_clock();
}

CpuUsed PollingTracker::take_use() {
  for (auto& [pid, process] : processes_) process.report_use(unreported_);
  return std::exchange(unreported_, {});
}

void PollingTracker::finish(WatchedProcess& process) {
  process.finish();
  process.report_use(unreported_);
}

void PollingTracker::finish() {
  descendants_.give_up();
  for (auto& [pid, process] : processes_) finish(process);
  processes_.clear();
}

}  // namespace prof
