#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/record/event_queue.h"
#include "core/record/perf/perf_records.h"
#include "core/record/perf/throttle_gaps.h"

namespace prof {

// Turns perf's records, in time order, into events. It knows which threads are alive, and makes no system call.
// A thread that is born while prof attaches can both inherit events and be given its own. Its records then come twice,
// and only one event's samples of each metric are kept.
class TaskTracker {
 public:
  // `tick` is the period of the kernel's own clock interrupt.
  TaskTracker(EventQueue& events, Nanoseconds period, Nanoseconds tick = std::chrono::milliseconds(4))
      : events_(events), period_(period), tick_(tick) {}

  // For what was there before sampling began.
  void add_process(TimePoint time, Pid pid, const std::string& name);
  void add_thread(TimePoint time, Pid pid, Tid tid, const std::string& name);
  // For a thread whose end was not recorded.
  void end_thread(TimePoint time, Pid pid, Tid tid);

  void handle(PerfRecord& record);

  bool knows(Pid pid) const { return processes_.contains(pid); }
  std::vector<std::pair<Pid, Tid>> threads() const;
  bool knows(Pid pid, Tid tid) const { return knows(pid) && processes_.at(pid).threads.contains(tid); }
  std::vector<Pid> pids() const;

  // The threads for which, since the last call, a thread or process that they started has ended for the first time.
  std::vector<std::pair<Pid, Tid>> take_new_spawners() { return std::exchange(new_spawners_, {}); }
  // Each thread has its own timer on each CPU, and loses what is left of it when it ends. This says that enough short
  // threads have done so to matter.
  bool loses_time_to_short_threads() const;
  // An event that samples every process of a CPU. Only the samples of known threads are kept. From its first sample on,
  // those of threads' own events on that CPU are dropped, as the kernel can leave some of these enabled.
  void add_cpu_wide_event(std::uint64_t id) { cpu_wide_events_.insert(id); }
  // For when all events are on whole CPUs: from now on, records count only for known processes and their children.
  void leave_out_strangers() { leaves_out_strangers_ = true; }
  // Whether handle() would leave the record out, as things stand.
  bool is_of_stranger(const PerfRecord& record) const;
  // A thread's own timer starts with the thread, so threads that do the same work are all sampled at the same places.
  // This says that much of the recording comes from threads so short that this can skew the shares.
  bool may_be_skewed_by_short_threads() const;
  // Since the last call.
  bool take_was_throttled() { return std::exchange(was_throttled_, false); }
  // By estimate, how often the event has occurred while it was throttled.
  std::int64_t missed_by_throttling(MetricId metric) const;

  // With --wall, while context switches are being recorded.
  void start_waits(TimePoint time);
  void stop_waits(TimePoint time);
  void report_waits(TimePoint time);
  std::vector<std::pair<Pid, Tid>> threads_to_look_at() const;

 private:
  struct LiveThread {
    std::string name;
    std::map<std::pair<MetricId, std::uint32_t>, std::uint64_t> event_of_cpu;
    std::optional<TimePoint> birth;
    std::int64_t own_timer_samples = 0;  // as opposed to those of a whole CPU's timer
    std::optional<std::pair<Pid, Tid>> parent;
    bool has_outlived_child = false;
    std::optional<OffCpuTracker> off_cpu;
    std::map<std::pair<MetricId, std::uint32_t>, ThrottleGaps> throttle_gaps;  // of each event on each CPU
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
  void apply(const PerfRecord& record, PerfRecord::Switch change);
  void apply(const PerfRecord& record, PerfRecord::Look& look);
  LiveThread* find(Pid pid, Tid tid);

  EventQueue& events_;
  Nanoseconds period_;
  Nanoseconds tick_;
  std::unordered_map<Pid, LiveProcess> processes_;
  bool tracks_waits_ = false;
  bool was_throttled_ = false;
  bool leaves_out_strangers_ = false;
  bool has_told_of_outsiders_ = false;
  std::vector<std::pair<Pid, Tid>> new_spawners_;
  std::set<std::uint64_t> cpu_wide_events_;
  std::set<std::pair<MetricId, std::uint32_t>> sampled_cpu_wide_;  // by CPU, once such an event has given a sample
  std::map<MetricId, std::int64_t> missed_by_throttling_;
  std::int64_t samples_ = 0;  // of time
  std::int64_t short_threads_ = 0;
  std::int64_t samples_of_briefest_threads_ = 0;
};

}  // namespace prof
