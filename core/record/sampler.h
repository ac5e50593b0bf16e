#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/record/event.h"

namespace prof {

struct SamplerOptions {
  enum class Method { Auto, Perf, Ptrace };

  std::uint32_t rate_hz = 997;
  bool wall = false;    // also sample blocked threads
  bool paused = false;  // at the start
  Method method = Method::Auto;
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

// Watches processes, and pushes their events to the queue that it was made with. A process's events come in time
// order, so a sample is unwound against the mappings of its own time. The targets are unharmed however it ends.
// It assumes that one thread makes it and makes every call: a traced process answers to no other.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Fills in the system, the sampler's name and what it covers.
  virtual void describe(RecordingInfo& info) const = 0;

  // Sampling has started when these return. They throw Error otherwise, and then leave no command behind.
  // The command lasts as long as the sampler.
  // `hold`, if given, is called before the command begins; on Windows, the calling thread is then its debugger.
  virtual LaunchedCommand& launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) = 0;
  virtual void attach(Pid pid) = 0;
  // False if the system offers this user no way but to attach to each process.
  virtual bool attach_to_machine() { return false; }

  // Whether the process is being sampled, and has not ended.
  virtual bool is_attached(Pid pid) = 0;
  virtual void set_paused(bool paused) = 0;

  // Samples until the given time, which is a few milliseconds away, or until something has happened.
  virtual void advance(Clock::time_point until) = 0;
  // Lets the targets go, and pushes the last events.
  virtual void stop() = 0;
};

}  // namespace prof
