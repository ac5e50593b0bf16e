#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/record/event_queue.h"
#include "platform/windows/sampling/image_files.h"
#include "platform/windows/sampling/watched_thread.h"

namespace prof::platform {

// One target: its threads and its modules. Windows tells only a debugger of changes to those, so they are polled.
class WatchedProcess {
 public:
  // All the CPU time of a new process is counted; that of an old one only from now. Throws Error if it cannot be
  // opened.
  WatchedProcess(Pid pid, bool is_new, ThreadTools& tools, ImageFiles& files, EventQueue& events);

  bool has_ended() const { return process_.has_ended(); }
  CpuTime used() const;

  // Samples its busy threads. Idle ones are polled only until `idle_deadline`.
  void tick(Clock::time_point idle_deadline);
  void pause();
  void resume();
  // After this it is of no more use.
  void finish();

 private:
  struct Entry {
    WatchedThread thread;
    std::string name;
  };

  void list_threads(bool are_new);
  void end_thread(Tid tid, Entry& entry);
  void rename(Tid tid, Entry& entry);
  void publish();
  CpuTime process_clock() const;

  RemoteProcess process_;
  ThreadTools& tools_;
  ImageFiles& files_;
  EventQueue& events_;
  std::map<Tid, std::unique_ptr<Entry>> threads_;
  std::vector<LoadedImage> images_;
  std::string image_mark_;
  std::vector<Event> unpublished_;
  Clock::time_point next_thread_list_;
  Clock::time_point next_image_list_;
  Clock::time_point last_full_check_;
  CpuTime used_by_ended_;
  CpuTime uncounted_;  // of the process's own clock
  std::optional<CpuTime> paused_at_;
};

}  // namespace prof::platform
