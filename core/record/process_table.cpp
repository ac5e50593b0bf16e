#include "core/record/process_table.h"

namespace prof {
namespace {

template <class Id, class Value>
Id add_reusing(Table<Id, Value>& table, Value value, std::vector<Id>& free_ids, std::vector<Id>& reused_ids) {
  if (free_ids.empty()) return table.add(std::move(value));
  const Id id = reused_ids.emplace_back(free_ids.back());
  free_ids.pop_back();
  table[id] = std::move(value);
  return id;
}

template <class Id>
std::vector<Id> unmarked(const Table<Id, bool>& marks) {
  std::vector<Id> ids;
  for (const Id id : marks.ids()) {
    if (!marks[id]) ids.push_back(id);
  }
  return ids;
}

}  // namespace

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
  if (!process.id) {
    process.id = add_reusing(profile_.processes, {pid, process.name.empty() ? "[unknown]" : process.name},
                             free_ids_.processes, reused_ids_.processes);
  }
  if (!thread.id)
    thread.id = add_reusing(profile_.threads, {*process.id, tid, thread.name}, free_ids_.threads, reused_ids_.threads);
  return *thread.id;
}

LastWalk* ProcessTable::last_walk(Pid pid, Tid tid) {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return nullptr;
  const auto thread = process->second.threads.find(tid);
  return thread == process->second.threads.end() ? nullptr : &thread->second.last_walk;
}

bool ProcessTable::is_worth_recycling() const {
  constexpr std::size_t least_growth = 1024;
  return profile_.threads.size() - free_ids_.threads.size() >= 2 * threads_kept_ + least_growth;
}

void ProcessTable::reset_joiners() {
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads) thread.joiner = {};
  }
}

void ProcessTable::recycle_ids(const std::vector<ThreadId>& in_use) {
  Table<ThreadId, bool> keeps_thread(profile_.threads.size());
  Table<ProcessId, bool> keeps_process(profile_.processes.size());
  const auto keep_thread = [&](std::optional<ThreadId> id) {
    if (id) keeps_process[profile_.threads[*id].process] = keeps_thread[*id] = true;
  };
  const auto keep_process = [&](const LiveProcess& process) {
    if (process.id) keeps_process[*process.id] = true;
    keep_thread(process.other_threads.id);
    for (const auto& [tid, thread] : process.threads) keep_thread(thread.id);
    for (const auto& [tid, thread] : process.ended_threads) keep_thread(thread.id);
  };
  std::ranges::for_each(in_use, keep_thread);
  for (const auto& [pid, process] : processes_) keep_process(process);
  for (const auto& [pid, process] : ended_processes_) keep_process(process);
  keep_process(other_processes_);
  free_ids_ = {unmarked(keeps_process), unmarked(keeps_thread)};
  threads_kept_ = profile_.threads.size() - free_ids_.threads.size();
}

}  // namespace prof
