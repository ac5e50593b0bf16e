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

void ProcessTable::apply(const ProcessEnded& event) { processes_.erase(event.pid); }

void ProcessTable::apply(const ThreadStarted& event) { processes_[event.pid].threads[event.tid] = {event.name}; }

void ProcessTable::apply(const ThreadRenamed& event) {
  LiveThread& thread = processes_[event.pid].threads[event.tid];
  thread.name = event.name;
  if (thread.id) profile_.threads[*thread.id].name = event.name;
}

void ProcessTable::apply(const ThreadEnded& event) {
  if (const auto process = processes_.find(event.pid); process != processes_.end()) {
    process->second.threads.erase(event.tid);
  }
}

void ProcessTable::apply(const CodeMapped& event) { processes_[event.pid].space.map(event.mapping); }

void ProcessTable::apply(const CodeUnmapped& event) {
  processes_[event.pid].space.unmap(event.range.start, event.range.end);
}

ThreadId ProcessTable::sampled_thread(Pid pid, Tid tid) {
  LiveProcess& process = processes_[pid];
  if (!process.id) process.id = profile_.processes.add({pid, process.name.empty() ? "[unknown]" : process.name});
  LiveThread& thread = process.threads[tid];
  if (!thread.id) thread.id = profile_.threads.add({*process.id, tid, thread.name});
  return *thread.id;
}

}  // namespace prof
