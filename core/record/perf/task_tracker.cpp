#include "core/record/perf/task_tracker.h"

namespace prof {

void TaskTracker::add_process(TimePoint time, Pid pid, const std::string& name) {
  processes_[pid] = {};
  events_.push({time, ProcessStarted{pid, name}});
}

void TaskTracker::add_thread(TimePoint time, Pid pid, Tid tid, const std::string& name) {
  if (processes_[pid].threads.try_emplace(tid, LiveThread{name}).second) {
    events_.push({time, ThreadStarted{pid, tid, name}});
  }
}

void TaskTracker::end_thread(TimePoint time, Pid pid, Tid tid) {
  const auto process = processes_.find(pid);
  if (process == processes_.end() || process->second.threads.erase(tid) == 0) return;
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

TaskTracker::LiveThread* TaskTracker::find(Pid pid, Tid tid) {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return nullptr;
  const auto thread = process->second.threads.find(tid);
  return thread == process->second.threads.end() ? nullptr : &thread->second;
}

void TaskTracker::handle(PerfRecord& record) {
  std::visit([&](auto& what) { apply(record, what); }, record.what);
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Sample& sample) {
  LiveThread* thread = find(record.pid, record.tid);
  // Events on the whole machine also see the idle task, and the last moments of threads that have been reported gone.
  const auto* captured = std::get_if<CapturedStack>(&sample.sampled.stack);
  if (!thread && captured && !captured->kernel_frames.empty()) return;
  if (thread && sample.sampled.metric == running_time) {
    const std::uint64_t first_event = thread->event_of_cpu.try_emplace(record.cpu, record.event_id).first->second;
    if (record.event_id != first_event) {
      doubled_time_ += Nanoseconds(std::get<std::int64_t>(sample.sampled.value));
      return;
    }
  }
  if (sample.is_32_bit) events_.push({record.time, Noted{"32-bit code is not supported: it has no names or callers"}});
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
    add_process(record.time, record.pid, comm.name);
    add_thread(record.time, record.pid, record.tid, comm.name);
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
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Exit /*exit*/) {
  end_thread(record.time, record.pid, record.tid);
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Lost lost) {
  events_.push({record.time, SamplesLost{lost.count}});
}

void TaskTracker::apply(const PerfRecord& record, PerfRecord::Throttled /*throttled*/) {
  events_.push(
      {record.time, Noted{"the kernel throttled sampling, so some time is missing: use a lower rate, with -F"}});
}

}  // namespace prof
