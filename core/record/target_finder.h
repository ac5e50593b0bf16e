#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/base/chore.h"
#include "core/record/attach_retries.h"
#include "core/record/event.h"
#include "core/record/target_tracker.h"
#include "core/record/wanted.h"

namespace prof {

// Attaches to each wanted process as it appears. A process that refuses is tried again for a while, and again whenever
// the directory has news of it. The user hears once of each attach, and once of each process that refuses.
class TargetFinder {
 public:
  TargetFinder(Wanted wanted, ProcessDirectory& directory, TargetTracker& tracker, const TimeSource& time,
               std::function<void(const Noted&)> tell);
  TargetFinder(const TargetFinder&) = delete;

  // Does nothing before next_look().
  void look();
  TimePoint next_look() const { return looking_.due(); }

  bool has_attached() const { return has_attached_; }
  std::string denial_note() const { return seen_.denial_note(directory_); }
  // For a search that was stopped before it found anything.
  Error nothing_found() const;

 private:
  // A process that is wanted.
  struct Candidate {
    enum class State { Untold, ToldOfRefusal, Attached };

    std::uint64_t birth = 0;
    std::string name;
    State state = State::Untold;
    std::optional<TimePoint> unwanted_at;  // the last look that did not find it wanted, if there was one
  };

  void consider(const ProcessEntry& process);
  void attach(Pid pid);
  void on_failure(Pid pid, const Error& error, bool is_final);

  Wanted wanted_;
  ProcessDirectory& directory_;
  TargetTracker& tracker_;
  const TimeSource& time_;
  std::function<void(const Noted&)> tell_;
  Chore looking_;
  std::optional<TimePoint> last_look_;
  AttachRetries retries_;
  std::map<Pid, Candidate> candidates_;
  SeenProcesses seen_;
  bool has_attached_ = false;
};

}  // namespace prof
