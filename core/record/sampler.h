#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/profile.h"

namespace prof {

class EventQueue;

// Exactly one of `command` and `pids` is given.
struct SamplerOptions {
  std::vector<std::string> command;
  std::vector<Pid> pids;
  std::uint32_t rate_hz = 997;
  std::optional<Nanoseconds> duration;
};

// A command that prof started. Destroying this leaves it running.
class LaunchedCommand {
 public:
  virtual ~LaunchedCommand() = default;

  virtual Pid pid() const = 0;
  // Its exit status as a shell would give it, or nothing if it still runs after `patience`.
  virtual std::optional<int> wait(std::chrono::milliseconds patience) = 0;
  // Ends it and its descendants, politely first where the system has a way.
  virtual void terminate() = 0;
};

// Watches a target. Sampling has started once one of these exists, and the target is unharmed however it ends.
class Sampler {
 public:
  virtual ~Sampler() = default;

  virtual System system() const = 0;
  virtual std::string name() const = 0;

  // Pushes events until the target has ended, the duration is over or `stop` is set, and then stops sampling.
  // A process's events come in time order, so a sample is unwound against the mappings of its own time.
  // Called once, on a thread of its own.
  virtual void run(EventQueue& events, const std::atomic<bool>& stop) = 0;

  // Null when attached. Not for use while run() is going.
  virtual LaunchedCommand* command() = 0;
};

}  // namespace prof
