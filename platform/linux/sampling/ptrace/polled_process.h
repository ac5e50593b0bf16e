#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/record/event_queue.h"
#include "platform/linux/sampling/mapped_files.h"
#include "platform/linux/sampling/ptrace/thread_stopper.h"
#include "platform/linux/sampling/thread_probe.h"

namespace prof::platform {

// One target of the ptrace sampler. Nothing tells of its threads and mappings, so they are read from /proc every few
// milliseconds; one that comes and goes in between is missed. Its samples are held until its mappings have been read
// again, so that no frame is bound to a library that had gone.
class PolledProcess {
 public:
  // All the CPU time of a new process is counted; that of an old one only from now.
  PolledProcess(Pid pid, bool is_new, MappedFiles& files, EventQueue& events);

  bool has_ended() const { return has_ended_; }
  Nanoseconds used() const { return used_; }
  std::vector<Tid> threads() const;

  // Asks each running thread to stop. Returns the last errno with which that was refused, or 0.
  int tick(ThreadStopper& stopper);
  // While the thread is stopped. False if it is not one of this process's.
  bool sample(Tid tid, const Registers& registers, bool in_call);
  void hold(Event sample) { held_.push_back(std::move(sample)); }

  // Reads /proc again if that is due, and pushes the samples so far. Returns its children if it has looked for them.
  std::vector<Pid> refresh(bool is_forced);
  // Forgets the CPU time since the last samples, after a pause.
  void restart();

 private:
  struct PolledThread {
    ThreadProbe probe;
    std::string name;
    ThreadActivity seen;  // at the last tick
    Nanoseconds charged;  // its CPU clock up to which samples have been weighed
    Clock::time_point last_active;
    Clock::time_point due;
  };

  void list_threads(bool are_new, std::vector<Pid>* children);
  void read_mappings();

  Pid pid_;
  MappedFiles& files_;
  EventQueue& events_;
  std::uint64_t start_ticks_;
  std::string program_;
  std::map<Tid, PolledThread> threads_;
  std::vector<MemoryRegion> regions_;
  std::vector<Event> held_;
  Nanoseconds used_{};
  Clock::time_point next_refresh_;
  bool has_ended_ = false;
};

}  // namespace prof::platform
