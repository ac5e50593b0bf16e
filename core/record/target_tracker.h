#pragma once

#include "core/record/launcher.h"

namespace prof {

// Knows which processes are being recorded, and keeps the recorder told of their threads, mappings and children.
// It takes in news while its Sampler advances. Each call that adds a process throws Error if it cannot.
class TargetTracker {
 public:
  virtual ~TargetTracker() = default;

  // For a command: the first is called before it begins, and the second once it has. It must outlive the sampling.
  virtual void prepare_for_command(Pid pid) = 0;
  virtual void follow_command(LaunchedCommand& command) = 0;

  virtual void attach(Pid pid) = 0;
  // False if the system offers this user no way but to attach to each process.
  virtual bool attach_to_machine() { return false; }

  // Whether the process is being recorded, and has not been seen to end. For a command, ask the command itself: its
  // first and last moments can go unseen here.
  virtual bool is_attached(Pid pid) const = 0;
  // Whether every child that a recorded process starts from now on is recorded too, without being asked for.
  virtual bool finds_new_children() const { return true; }
};

}  // namespace prof
