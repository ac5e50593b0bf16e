#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/address_range.h"
#include "core/calls/probes.h"
#include "core/profile/profile.h"
#include "core/profile/unseen.h"
#include "core/record/address_space.h"
#include "core/record/thread_snapshot.h"

// What a sampler tells the recorder, in the same terms on every system.
namespace prof {

// A process was attached to, was born, or began a new program. Whatever had this pid before is over.
struct ProcessStarted {
  Pid pid{};
  std::string name;                // when empty, that of `forked_from`
  std::optional<Pid> forked_from;  // it starts with a copy of this process's mappings; otherwise with none
};

struct ProcessRenamed {
  Pid pid{};
  std::string name;
};

struct ProcessEnded {
  Pid pid{};
};

// Whatever had this tid before is over. A sample of a thread that was never announced starts one with no name.
struct ThreadStarted {
  Pid pid{};
  Tid tid{};
  std::string name;
};

struct ThreadRenamed {
  Pid pid{};
  Tid tid{};
  std::string name;
};

struct ThreadEnded {
  Pid pid{};
  Tid tid{};
};

struct CodeMapped {
  Pid pid{};
  Mapping mapping;
};

struct GeneratedCodeOpened {
  Pid pid{};
  std::shared_ptr<GeneratedCode> code;
};

struct CodeUnmapped {
  Pid pid{};
  AddressRange range;
};

// The kernel's own image, or one of its modules. Kernel addresses are the same in every process.
struct KernelCodeFound {
  AddressRange range;
  Module module;
};

// A thread's state at the instant of a sample. It has at least one of its two parts.
struct CapturedStack {
  // If there are kernel frames, this is the state in which the thread entered the kernel. A kernel thread has none.
  std::optional<ThreadSnapshot> user;
  std::vector<std::uint64_t> kernel_frames;  // innermost first
};

// The stack of the thread's latest sample of waiting time that has the same Sampled::wait_group, which was at `time`.
struct SameStackAs {
  TimePoint time;
};

// The value is known, but not where the thread was. It shows as unknown code.
struct NoStack {};

// Waiting time in which the thread was never looked at.
struct UnseenWait {};

// The sample counts only if a SamplesWeighed gives it a value.
struct WeighedLater {};

using SampledStack = std::variant<NoStack, CapturedStack, SameStackAs, UnseenWait>;

struct Sampled {
  Pid pid{};
  Tid tid{};
  MetricId metric = running_time;
  std::variant<std::int64_t, WeighedLater> value;  // in the metric's unit
  SampledStack stack;
  std::uint8_t wait_group = 0;  // lets a sampler refer back to more than one of a thread's waits
};

// What a sample that was WeighedLater turned out to stand for. One in a system call can be partly of each kind.
struct SampleWeight {
  TimePoint time;
  Nanoseconds running{};
  Nanoseconds waiting{};
};

// The values of a thread's samples that are WeighedLater, by their times. Those that it leaves out, up to its own
// time, count for nothing.
struct SamplesWeighed {
  Tid tid{};
  std::vector<SampleWeight> weights;
};

struct SamplesLost {
  std::uint64_t count = 0;
  bool are_of_events = false;  // and not of time
};

// The events that are sampled beside time, with their totals so far. The first comes before any of their samples.
struct EventsCounted {
  std::vector<Metric> metrics;  // in the order of event_metric()
};

// What the system's own clocks have gained since the last such event, pauses left out. Every sample of that time has
// been told of, and has its value. A gain is negative where it corrects an earlier one.
struct CpuUsed {
  struct OfThread {
    Tid tid{};
    Nanoseconds time{};
  };
  struct OfProcess {
    Pid pid{};
    CpuTime time;  // of all its threads, also those that are not listed here
    std::vector<OfThread> threads;
  };

  std::vector<OfProcess> processes;
  CpuTime other_processes;  // children that ended before their own clocks were read
  // Time among those that the sampler knows it could not see.
  std::vector<std::pair<UnseenCause, Nanoseconds>> out_of_sight;
  bool is_last = false;
  // With the last, from a sampler whose timer runs on meanwhile: for how long a hypervisor has kept the machine's CPUs
  // from running since sampling began. The clocks leave that time out.
  Nanoseconds stolen{};
};

// A thread has been runnable for that long without a CPU.
struct WasReady {
  Pid pid{};
  Tid tid{};
  Nanoseconds length{};
};

// The time for which sampling has been paused so far. The last reading counts.
struct PausedFor {
  Nanoseconds total{};
};

// Calls are being counted. Samples that entered the kernel in these ranges, or are in ProbeCode, are the probes' cost.
struct ProbesPlaced {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> kernel_entries;
};

// Samples at these addresses are the probes' cost too.
struct ProbeEdgesKnown {
  Module module;
  std::vector<std::uint64_t> addresses;
};

// A CallsCounted will follow, perhaps after the process has ended.
struct CountingBegan {
  Pid pid{};
  // A process that has ProbeCode here was forked from this one, and its calls are in the same counts.
  std::optional<std::uint64_t> inheritable_code;
};

// Each process that is held at its loads has ProbeCode. One that loads a counted module and has none was missed.
struct CommandHeld {
  std::function<bool(const std::string& path)> is_counted;
};

// Some process ran a counted module without its probes, or may have.
struct CallsMissed {};

// What one module's probes in one process counted, from `since` until now.
struct CallsCounted {
  Pid pid{};
  Module module;
  TimePoint since;
  bool is_from_first_call = false;
  std::uint64_t cost_ns = 0;
  std::uint64_t bias_ns = 0;
  bool is_timed = false;
  std::optional<std::uint64_t> inheritable_code;                 // as when counting began
  std::vector<std::pair<std::uint64_t, SiteReading>> functions;  // by entry
};

// Something that the user should know, in the style of an Error's cause. It is shown, and kept in the recording.
struct Noted {
  enum class Kind : std::uint8_t {
    Remark,
    Caveat,    // it says what the recording misses, so reports repeat it above their figures
    Obstacle,  // a caveat that could also explain a recording with no samples. It includes the next step
  };

  std::string text;
  Kind kind = Kind::Remark;
};

struct Event {
  TimePoint time;
  std::variant<ProcessStarted, ProcessRenamed, ProcessEnded, ThreadStarted, ThreadRenamed, ThreadEnded, CodeMapped,
               GeneratedCodeOpened, CodeUnmapped, KernelCodeFound, Sampled, SamplesWeighed, SamplesLost, EventsCounted,
               CpuUsed, WasReady, PausedFor, ProbesPlaced, ProbeEdgesKnown, CountingBegan, CallsCounted, CommandHeld,
               CallsMissed, Noted>
      what;
};

// Null unless it is a sample with a user-mode stack.
inline const ThreadSnapshot* snapshot_in(const Sampled& sample) {
  const auto* captured = std::get_if<CapturedStack>(&sample.stack);
  return captured && captured->user ? &*captured->user : nullptr;
}

inline const ThreadSnapshot* snapshot_in(const Event& event) {
  const auto* sample = std::get_if<Sampled>(&event.what);
  return sample ? snapshot_in(*sample) : nullptr;
}

}  // namespace prof
