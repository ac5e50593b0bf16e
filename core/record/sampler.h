#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/profile/profile.h"
#include "core/record/event_request.h"
#include "core/record/interpreter_reader.h"
#include "core/record/read_memory.h"
#include "core/record/target_tracker.h"

namespace prof {

struct SamplerOptions {
  enum class Method { Auto, Perf, Ptrace };

  std::uint32_t rate_hz = 997;
  bool is_rate_chosen = false;  // otherwise the sampler may lower it to what the system allows
  bool wall = false;            // also sample blocked threads
  bool paused = false;          // at the start
  bool asks_runtimes = true;    // on Linux, for the perf maps that the JVM and .NET write only on request
  Method method = Method::Auto;
  MakeInterpreterReader make_interpreter_reader;  // with --python, which only a sampler that polls can serve
  std::vector<EventRequest> events;               // to sample beside time, which only perf events can

  Nanoseconds period() const { return Nanoseconds(std::chrono::seconds(1)) / rate_hz; }
};

// Samples the processes of a TargetTracker, and pushes the samples to the same queue as it. A process's events come in
// time order, so a sample is unwound against the mappings of its own time. The targets are unharmed however it ends.
// It assumes that one thread makes both objects and makes every call, because a traced process answers to no other.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Fills in the system, the sampler's name and what it covers.
  virtual void describe(RecordingInfo& info) const = 0;

  // Does nothing if it is in that state already.
  virtual void set_paused(bool paused) = 0;
  // Samples until the given time, which is a few milliseconds away, or until something has happened.
  virtual void advance(TimePoint until) = 0;
  // Lets the targets go, and pushes the last events.
  virtual void stop() = 0;
};

// One way of recording, such as perf events. The sampler refers to the tracker.
struct SamplingBackend {
  std::unique_ptr<TargetTracker> tracker;
  std::unique_ptr<Sampler> sampler;
  ReadLiveStack read_live_stack;  // only where copies can lack part of a stack
};

}  // namespace prof
