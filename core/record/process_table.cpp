#include "core/record/process_table.h"

namespace prof {

void ProcessTable::apply(const ProcessStarted& event) {
  LiveProcess process{.name = event.name};
  if (const auto parent = event.forked_from ? processes_.find(*event.forked_from) : processes_.end();
      parent != processes_.end()) {
    process.space = parent->second.space;
    if (process.name.empty()) process.name = parent->second.name;
  }
  processes_[event.pid] = std::move(process);
}

void ProcessTable::apply(const ProcessRenamed& event) {
  LiveProcess& process = processes_[event.pid];
  process.name = event.name;
  if (process.id) profile_.processes[*process.id].name = event.name;
}

void ProcessTable::apply(const ProcessEnded& event) {
  if (auto ended = processes_.extract(event.pid)) {
    ended.mapped().space = {};
    ended_processes_[event.pid] = std::move(ended.mapped());
  }
}

void ProcessTable::apply(const ThreadStarted& event) { processes_[event.pid].threads[event.tid] = {event.name}; }

void ProcessTable::apply(const ThreadRenamed& event) {
  LiveThread& thread = processes_[event.pid].threads[event.tid];
  thread.name = event.name;
  if (thread.id) profile_.threads[*thread.id].name = event.name;
}

void ProcessTable::apply(const ThreadEnded& event) {
  const auto process = processes_.find(event.pid);
  if (process == processes_.end()) return;
  if (auto ended = process->second.threads.extract(event.tid))
    process->second.ended_threads[event.tid] = {std::move(ended.mapped().name), ended.mapped().id};
}

void ProcessTable::apply(const CodeMapped& event) { processes_[event.pid].space.map(event.mapping); }

void ProcessTable::apply(const CodeUnmapped& event) {
  processes_[event.pid].space.unmap(event.range.start, event.range.end);
}

ThreadId ProcessTable::sampled_thread(Pid pid, Tid tid) {
  LiveProcess& process = processes_[pid];
  return enter(pid, process, tid, process.threads[tid]);
}

ThreadId ProcessTable::charged_thread(std::optional<Pid> pid, std::optional<Tid> tid) {
  if (!pid) return enter(Pid{}, other_processes_, Tid{}, other_processes_.other_threads);
  LiveProcess& process = processes_.contains(*pid) ? processes_[*pid] : ended_processes_[*pid];
  if (!tid) return enter(*pid, process, Tid{}, process.other_threads);
  return enter(*pid, process, *tid,
               process.threads.contains(*tid) ? process.threads[*tid] : process.ended_threads[*tid]);
}

void ProcessTable::forget_ended(const std::function<bool(Pid)>& is_still_needed) {
  std::erase_if(ended_processes_, [&](const auto& process) { return !is_still_needed(process.first); });
  for (auto& [pid, process] : processes_) process.ended_threads.clear();
}

ThreadId ProcessTable::enter(Pid pid, LiveProcess& process, Tid tid, LiveThread& thread) {
  if (!process.id) process.id = profile_.processes.add({pid, process.name.empty() ? "[unknown]" : process.name});
  if (!thread.id) thread.id = profile_.threads.add({*process.id, tid, thread.name});
  return *thread.id;
}

}  // namespace prof
