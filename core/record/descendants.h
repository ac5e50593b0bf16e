#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/base/chore.h"
#include "core/record/attach_retries.h"
#include "core/record/event_queue.h"
#include "core/record/target_tracker.h"

namespace prof {

struct Descendant {
  Pid pid{};
  std::string name;
  Nanoseconds cpu_time{};
};

// The live descendants of a process, other than prof's own, parents first.
using ListDescendants = std::function<std::vector<Descendant>(Pid)>;

// Looks after the descendants of the targets that the tracker does not find by itself: those that were there before
// the attach, and on Windows all but those in a command's job. It records them, or else says what was left out.
class Descendants {
 public:
  enum class Policy { Include, Tell };

  // `command` is null for processes that were attached to.
  Descendants(std::vector<Pid> roots, const LaunchedCommand* command, Policy policy, ListDescendants list,
              TargetTracker& tracker, EventQueue& events, const TimeSource& time);
  Descendants(const Descendants&) = delete;

  // Searches, if that is due.
  void look();
  // When sampling ends.
  void finish();

 private:
  struct LeftOut {
    std::string name;
    Nanoseconds last_clock{};
    Nanoseconds used{};
  };

  void search();
  void consider(const Descendant& descendant, bool is_first_search);
  void note(std::string text, Noted::Kind kind);

  std::vector<Pid> roots_;
  const LaunchedCommand* command_;
  Policy policy_;
  ListDescendants list_;
  TargetTracker& tracker_;
  EventQueue& events_;
  const TimeSource& time_;
  Chore searching_;
  AttachRetries retries_;
  bool has_searched_ = false;
  std::map<Pid, LeftOut> unrecorded_;  // when they were found
};

}  // namespace prof
