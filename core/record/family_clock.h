#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/profile/profile.h"

namespace prof {

// Whether the CPU time that a process or thread had used before prof first saw it belongs in the recording.
enum class EarlierTime : bool { Ignored, Counted };

// What Linux counts for a process, from its birth until it is reaped.
struct ProcessTimes {
  Pid parent{};
  std::uint64_t birth = 0;  // tells two users of one ID apart
  CpuTime own;              // of all its threads, also those that have ended
  CpuTime children;         // of those that it has reaped, and theirs
  bool is_ending = false;
};

// Reads the CPU clocks of the recorded processes, and works out the time of the descendants that it never got to read.
// A parent's `children` grows by a child's whole time when it reaps it. What was read of that child is taken off, and
// the rest is new. The children of a parent that ignores SIGCHLD are never reaped, and the rest of theirs is missed.
class FamilyClock {
 public:
  using Read = std::function<std::optional<ProcessTimes>(Pid)>;

  explicit FamilyClock(Read read) : read_(std::move(read)) {}

  // Parents must come before their children.
  void add(Pid pid, EarlierTime earlier);
  // A child that is not being recorded, so that its time is not taken for a recorded one's when it is reaped.
  void add_outsider(Pid pid);
  bool is_recorded(Pid pid) const;

  // Reads one process. Nothing once it has gone.
  std::optional<ProcessTimes> read(Pid pid);

  struct Gains {
    struct OfProcess {
      CpuTime time;
      bool is_alive = false;
      bool was_ending = false;  // at the reading before, too
    };
    std::map<Pid, OfProcess> processes;  // each recorded one, up to and including the reading that finds it gone
    CpuTime unread_children;
  };
  // Reads them all, and gives what they have gained since the last call.
  Gains read_all();

 private:
  struct Member {
    ProcessTimes last;
    std::uint64_t order = 0;
    bool is_recorded = true;
    bool was_ending = false;
    CpuTime given_own;
    CpuTime known_children;  // the part of `last.children` that has been given, or is not to be
  };

  Read read_;
  std::map<Pid, Member> members_;
  std::uint64_t added_ = 0;
};

}  // namespace prof
