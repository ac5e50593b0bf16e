#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/calls/call_counter.h"
#include "core/record/descendants.h"
#include "core/record/destination.h"
#include "core/record/record_plan.h"
#include "core/record/session_observer.h"
#include "core/record/symbolizer.h"
#include "core/record/target_finder.h"
#include "core/record/unwinder.h"
#include "core/store/writer.h"

namespace prof {

// What a Session needs of the system. The sampler, the tracker and the call counter all push to `events`.
struct SessionParts {
  TimeSource& time;
  EventQueue& events;
  Launcher& launcher;
  TargetTracker& tracker;
  Sampler& sampler;
  InputSource& input;
  Destination destination;
  std::unique_ptr<Unwinder> unwinder;
  std::unique_ptr<CallCounter> call_counter;  // null unless calls are counted
  // Called only for a plan that has to search for its processes.
  std::function<std::unique_ptr<ProcessDirectory>()> open_directory;
  ListDescendants list_descendants;
  // The symbolizer gives up when `is_interrupted`, which it may call from any thread.
  std::function<std::unique_ptr<Symbolizer>(std::function<bool()> is_interrupted)> make_symbolizer;

  std::string prof_version;
  std::function<std::int64_t()> unix_seconds;
  ReadLiveStack read_live_stack;  // may be empty
  ResourceLimits limits;
  // Also called when there is no command. It changes what a command must not inherit.
  std::function<void()> after_launch = [] {};
};

// The life of one recording: it finds or starts the targets, samples them, names the frames, ends the file, and waits
// for a launched command. It samples on the calling thread, and unwinds and writes on another.
class Session {
 public:
  Session(RecordPlan plan, SessionParts parts, SessionObserver& observer);

  // Returns the status for prof to exit with, which is a launched command's own. Throws Error if sampling never
  // starts, and for any later failure unless there is a command to wait for.
  int run();

 private:
  void start_targets();
  void launch_command();
  void wait_for_first_target();
  void record();
  bool keep_going();
  bool is_sampled(Pid pid) const;
  RecordingInfo describe() const;
  int wait_for_command();

  RecordPlan plan_;
  SessionParts parts_;
  SessionObserver& observer_;
  UserInput user_;
  TimePoint start_;

  std::unique_ptr<LaunchedCommand> command_;
  std::vector<Pid> live_pids_;  // of those that the plan names
  std::unique_ptr<ProcessDirectory> directory_;
  std::optional<TargetFinder> finder_;
  std::optional<Descendants> descendants_;
};

}  // namespace prof
