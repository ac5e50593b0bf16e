#include "core/record/polling/polling_tracker.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

constexpr Chore::Pace process_check_pace{.shortest = 10ms, .max_share = 0.04, .longest = 100ms};

}  // namespace

PollingTracker::PollingTracker(std::unique_ptr<PolledTarget> target, const SamplerOptions& options,
                               const TimeSource& time, EventQueue& events)
    : target_(std::move(target)),
      context_{.traits = target_->traits(),
               .time = time,
               .events = events,
               .governor = TickGovernor(std::max(options.period(), target_->traits().shortest_period)),
               .samples_waits = options.wall,
               .is_paused = options.paused},
      descendants_(
          time, [this](Pid pid) { follow_descendant(pid); },
          [this](Pid /*pid*/, const Error& error, bool is_final) { note_lost_descendant(error, is_final); }),
      checking_processes_(process_check_pace) {}

// Opening it now lets a refusal end it before it has done anything. Its threads and modules are not yet its own.
void PollingTracker::prepare_for_command(Pid pid, HeldAtLoads held) {
  unstarted_command_ = target_->open(pid, held == HeldAtLoads::Yes ? Relation::HeldCommand : Relation::Command);
}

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
  if (!is_final || error.kind() == ErrorKind::NoSuchProcess) return;
  context_.events.push({context_.time.now(), Noted{std::string("a child is not sampled: ") + error.what()}});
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

CpuTime PollingTracker::used() {
  CpuTime used = used_by_ended_;
  for (auto& [pid, process] : processes_) used = used + process.used();
  const std::optional<Nanoseconds> in_kernel = target_->kernel_time(!context_.is_paused);
  return in_kernel ? split_cpu_time(used.total(), *in_kernel) : used;
}

void PollingTracker::finish(WatchedProcess& process) {
  process.finish();
  used_by_ended_ = used_by_ended_ + process.used();
}

void PollingTracker::finish() {
  descendants_.give_up();
  for (auto& [pid, process] : processes_) finish(process);
  processes_.clear();
}

}  // namespace prof
