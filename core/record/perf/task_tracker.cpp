#include "core/record/perf/task_tracker.h"

#include "core/record/short_life.h"

namespace prof {
namespace {

// A short thread loses about one sample. A few of them, or a loss of under a fiftieth, are left as unseen time.
constexpr int least_short_threads = 8;
constexpr int samples_per_tolerable_loss = 50;
// Where a thread has fewer samples than this, one sample that always falls in the same place moves a share by over ten
// points. A recording is doubted if such threads gave over a fifth of its samples.
constexpr int samples_of_a_brief_thread = 10;
constexpr int samples_per_tolerable_brief_sample = 5;
// The ID that the kernel gives every task which has none in prof's PID namespace. They cannot be told apart.
constexpr Pid outside_namespace{0};

}  // namespace

void TaskTracker::add_process(TimePoint time, Pid pid, const std::string& name) {
  for (auto& [tid, thread] : std::exchange(processes_[pid], {}).threads) {
    if (thread.off_cpu) thread.off_cpu->finish(time);
  }
  events_.push({time, ProcessStarted{pid, name}});
}

void TaskTracker::add_thread(TimePoint time, Pid pid, Tid tid, const std::string& name) {
  const auto [thread, is_new] = processes_[pid].threads.try_emplace(tid, name);
  if (!is_new) return;
  events_.push({time, ThreadStarted{pid, tid, name}});
  if (tracks_waits_) thread->second.off_cpu.emplace(pid, tid, time, OffCpuTracker::Start::Unknown, events_);
}

void TaskTracker::end_thread(TimePoint time, Pid pid, Tid tid) {
  LiveThread* thread = find(pid, tid);
  if (!thread) return;
  if (thread->off_cpu) thread->off_cpu->finish(time);
  if (thread->birth && time - *thread->birth < short_life_periods * period_) {
    ++short_threads_;
    if (thread->own_timer_samples < samples_of_a_brief_thread)
      samples_of_briefest_threads_ += thread->own_timer_samples;
  }
  LiveThread* parent = thread->parent ? find(thread->parent->first, thread->parent->second) : nullptr;
  if (parent && !std::exchange(parent->has_outlived_child, true)) new_spawners_.push_back(*thread->parent);
  const auto process = processes_.find(pid);
  process->second.threads.erase(tid);
  events_.push({time, ThreadEnded{pid, tid}});
  if (!process->second.threads.empty()) return;
  processes_.erase(process);
  events_.push({time, ProcessEnded{pid}});
}

std::vector<std::pair<Pid, Tid>> TaskTracker::threads() const {
  std::vector<std::pair<Pid, Tid>> all;
  for (const auto& [pid, process] : processes_) {
    for (const auto& thread : process.threads) all.emplace_back(pid, thread.first);
  }
  return all;
}

std::vector<Pid> TaskTracker::pids() const {
  std::vector<Pid> all;
  all.reserve(processes_.size());
  for (const auto& [pid, process] : processes_) all.push_back(pid);
  return all;
}

bool TaskTracker::loses_time_to_short_threads() const {
  return short_threads_ >= least_short_threads && short_threads_ * samples_per_tolerable_loss > samples_;
}

bool TaskTracker::may_be_skewed_by_short_threads() const {
  return short_threads_ >= least_short_threads &&
         samples_of_briefest_threads_ * samples_per_tolerable_brief_sample > samples_;
}

void TaskTracker::start_waits(TimePoint time) {
  tracks_waits_ = true;
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads)
      thread.off_cpu.emplace(pid, tid, time, OffCpuTracker::Start::Unknown, events_);
  }
}

void TaskTracker::stop_waits(TimePoint time) {
  tracks_waits_ = false;
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads) {
      if (thread.off_cpu) thread.off_cpu->finish(time);
      thread.off_cpu.reset();
    }
  }
}

void TaskTracker::report_waits(TimePoint time) {
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads) {
      if (thread.off_cpu) thread.off_cpu->report(time);
    }
  }
}

std::vector<std::pair<Pid, Tid>> TaskTracker::threads_to_look_at() const {
  std::vector<std::pair<Pid, Tid>> wanted;
  for (const auto& [pid, process] : processes_) {
    for (const auto& [tid, thread] : process.threads) {
      if (thread.off_cpu && thread.off_cpu->wants_look()) wanted.emplace_back(pid, tid);
    }
  }
  return wanted;
}

TaskTracker::LiveThread* TaskTracker::find(Pid pid, Tid tid) {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return nullptr;
  const auto thread = process->second.threads.find(tid);
  return thread == process->second.threads.end() ? nullptr : &thread->second;
}

bool TaskTracker::is_of_stranger(const PerfRecord& record) const {
  // These bear the ID of whatever happened to run.
  if (std::holds_alternative<PerfRecord::Lost>(record.what) ||
      std::holds_alternative<PerfRecord::Throttled>(record.what))
    return false;
  if (record.pid == outside_namespace) return true;
  const auto* fork = std::get_if<PerfRecord::Fork>(&record.what);
  return leaves_out_strangers_ && !knows(fork ? fork->parent_pid : record.pid);
}

void TaskTracker::handle(PerfRecord& record) {
  if (!is_of_stranger(record)) return std::visit([&](auto& what) { apply(record, what); }, record.what);

  const auto* sample = std::get_if<PerfRecord::Sample>(&record.what);
  const bool was_wanted = !leaves_out_strangers_ && !cpu_wide_events_.contains(record.event_id);
  if (sample && snapshot_in(sample->sampled) && was_wanted && !std::exchange(has_told_of_outsiders_, true)) {
    events_.push({record.time, Noted{"processes outside prof's PID namespace ran too, and are left out; to see them, "
                                     "run prof outside its container",
                                     Noted::Kind::Caveat}});
  }
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Sample& sample) {
  LiveThread* thread = find(record.pid, record.tid);
  // Events on the whole machine also see the idle task, and the last moments of threads that have been reported gone.
  const auto* captured = std::get_if<CapturedStack>(&sample.sampled.stack);
  if (!thread && captured && !captured->kernel_frames.empty()) return;
  const MetricId metric = sample.sampled.metric;
  if (cpu_wide_events_.contains(record.event_id)) {
    sampled_cpu_wide_.emplace(metric, record.cpu);
    if (!thread) return;
  } else if (sampled_cpu_wide_.contains({metric, record.cpu})) {
    return;
  } else if (thread) {
    if (thread->event_of_cpu.try_emplace({metric, record.cpu}, record.event_id).first->second != record.event_id)
      return;
    if (is_event(metric)) {
      auto& weight = std::get<std::int64_t>(sample.sampled.value);
      weight = thread->throttle_gaps[{metric, record.cpu}].weigh(record.time, weight);
    } else {
      ++thread->own_timer_samples;
    }
  }
  if (!is_event(metric)) ++samples_;
  events_.push({record.time, std::move(sample.sampled)});
}

void TaskTracker::apply(const PerfRecord& record, const PerfRecord::Mmap& mmap) {
  if (const auto process = processes_.find(record.pid); process != processes_.end()) {
    const std::string name = std::exchange(process->second.name_to_complete, {});
    std::string completed = completed_name(name, mmap.region.path);
    if (completed != name) events_.push({record.time, ProcessRenamed{record.pid, std::move(completed)}});
  }
  events_.push({record.time, CodeMapped{record.pid, mmap.mapping}});
}

void TaskTracker::apply(const PerfRecord& record, const PerfRecord::Comm& comm) {
  if (comm.is_exec) {
    // The thread's timers run on through an exec, so its life still counts from the fork.
    const LiveThread* earlier = find(record.pid, record.tid);
    const std::optional<TimePoint> birth = earlier ? earlier->birth : std::nullopt;
    const std::optional<std::pair<Pid, Tid>> parent = earlier ? earlier->parent : std::nullopt;
    add_process(record.time, record.pid, comm.name);
    add_thread(record.time, record.pid, record.tid, comm.name);
    LiveThread& same = *find(record.pid, record.tid);
    same.birth = birth;
    same.parent = parent;
    processes_[record.pid].name_to_complete = comm.name;
  } else if (LiveThread* thread = find(record.pid, record.tid)) {
    thread->name = comm.name;
    events_.push({record.time, ThreadRenamed{record.pid, record.tid, comm.name}});
  }
}

void TaskTracker::apply(const PerfRecord& record, const PerfRecord::Fork& fork) {
  if (find(record.pid, record.tid)) return;
  const LiveThread* parent = find(fork.parent_pid, fork.parent_tid);
  const std::string name = parent ? parent->name : "";
  if (record.pid != fork.parent_pid) events_.push({record.time, ProcessStarted{record.pid, {}, fork.parent_pid}});
  add_thread(record.time, record.pid, record.tid, name);
  LiveThread& thread = *find(record.pid, record.tid);
  thread.birth = record.time;
  thread.parent.emplace(fork.parent_pid, fork.parent_tid);
  if (tracks_waits_) thread.off_cpu.emplace(record.pid, record.tid, record.time, OffCpuTracker::Start::Forked, events_);
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Exit /*exit*/) {
  end_thread(record.time, record.pid, record.tid);
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Lost lost) {
  events_.push({record.time, SamplesLost{lost.count}});
  if (!tracks_waits_) return;
  // Some of them may have been switches, so no thread's state is known any more.
  stop_waits(record.time);
  start_waits(record.time);
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Throttled throttled) {
  if (!is_event(throttled.metric)) {
    if (throttled.is_over) return;
    was_throttled_ = true;
    return events_.push(
        {record.time, Noted{"the kernel throttled sampling, so some time is missing: use a lower rate, with -F"}});
  }
  LiveThread* thread = find(record.pid, record.tid);
  if (!thread) return;
  ThrottleGaps& gaps = thread->throttle_gaps[{throttled.metric, record.cpu}];
  if (!throttled.is_over) return gaps.throttled(record.time);
  missed_by_throttling_[throttled.metric] += gaps.unthrottled(record.time, tick_);
}

std::int64_t TaskTracker::missed_by_throttling(MetricId metric) const {
  const auto missed = missed_by_throttling_.find(metric);
  return missed == missed_by_throttling_.end() ? 0 : missed->second;
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Switch change) {
  using enum PerfRecord::Switch::Kind;
  LiveThread* thread = find(record.pid, record.tid);
  if (!thread || !thread->off_cpu) return;
  if (change.kind == In) return thread->off_cpu->switched_in(record.time);
  thread->off_cpu->switched_out(record.time, change.kind == OutPreempted);
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Look& look) {
  LiveThread* thread = find(record.pid, record.tid);
  if (thread && thread->off_cpu) thread->off_cpu->looked(record.time, std::move(look));
}

}  // namespace prof
