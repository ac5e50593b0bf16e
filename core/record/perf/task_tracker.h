#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/record/event_queue.h"
#include "core/record/perf/perf_records.h"

namespace prof {

// Turns perf's records, in time order, into events. It knows which threads are alive, and makes no system call.
// A thread that is born while prof attaches can both inherit events and be given its own. Its records then come twice,
// and only one event's samples are kept.
class TaskTracker {
 public:
  explicit TaskTracker(EventQueue& events) : events_(events) {}

  // For what was there before sampling began.
  void add_process(TimePoint time, Pid pid, const std::string& name);
  void add_thread(TimePoint time, Pid pid, Tid tid, const std::string& name);
  // For a thread whose end was not recorded.
  void end_thread(TimePoint time, Pid pid, Tid tid);

  void handle(PerfRecord& record);

  bool knows(Pid pid) const { return processes_.contains(pid); }
  std::vector<std::pair<Pid, Tid>> threads() const;
  // The weight of the samples that were dropped as doubles.
  Nanoseconds doubled_time() const { return doubled_time_; }

 private:
  struct LiveThread {
    std::string name;
    std::map<std::uint32_t, std::uint64_t> event_of_cpu;
  };
  struct LiveProcess {
    std::unordered_map<Tid, LiveThread> threads;
    std::string name_to_complete;  // after exec, until the program's own file is mapped
  };

  void apply(const PerfRecord& record, PerfRecord::Sample& sample);
  void apply(const PerfRecord& record, const PerfRecord::Mmap& mmap);
  void apply(const PerfRecord& record, const PerfRecord::Comm& comm);
  void apply(const PerfRecord& record, const PerfRecord::Fork& fork);
  void apply(const PerfRecord& record, PerfRecord::Exit exit);
  void apply(const PerfRecord& record, PerfRecord::Lost lost);
  void apply(const PerfRecord& record, PerfRecord::Throttled throttled);
  LiveThread* find(Pid pid, Tid tid);

  EventQueue& events_;
  std::unordered_map<Pid, LiveProcess> processes_;
  Nanoseconds doubled_time_{};
};

}  // namespace prof
