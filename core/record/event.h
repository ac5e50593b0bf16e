#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/address_range.h"
#include "core/calls/probes.h"
#include "core/profile/profile.h"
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

// The thread has not moved since its latest sample of waiting time, which was taken at `time`.
struct SameStackAs {
  TimePoint time;
};

// The value is known, but not where the thread was. It shows as unknown code.
struct NoStack {};

// The sample counts only if a SamplesWeighed gives it a value.
struct WeighedLater {};

using SampledStack = std::variant<NoStack, CapturedStack, SameStackAs>;

struct Sampled {
  Pid pid{};
  Tid tid{};
  MetricId metric = running_time;
  std::variant<std::int64_t, WeighedLater> value;  // in the metric's unit
  SampledStack stack;
};

// The values of a thread's samples that are WeighedLater, by their times. Those that it leaves out, up to its own
// time, count for nothing.
struct SamplesWeighed {
  Tid tid{};
  std::vector<std::pair<TimePoint, Nanoseconds>> weights;
};

struct SamplesLost {
  std::uint64_t count = 0;
};

// The CPU time of all recorded processes since sampling began. The last reading counts.
struct CpuClockRead {
  CpuTime used;
};

// For a total whose part in the kernel is known from another source. That can include children that were too short to
// be seen, and so be the larger.
inline CpuTime split_cpu_time(Nanoseconds total, Nanoseconds in_kernel) {
  const Nanoseconds system = std::min(in_kernel, total);
  return {total - system, system};
}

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

// What one module's probes in one process counted, from `since` until now.
struct CallsCounted {
  Pid pid{};
  Module module;
  TimePoint since;
  bool is_from_first_call = false;
  std::uint64_t cost_ns = 0;
  std::uint64_t bias_ns = 0;
  std::vector<std::pair<std::uint64_t, SiteReading>> functions;  // by entry
};

// Something that the user should know, in the style of an Error's cause. It is shown, and kept in the recording.
struct Noted {
  std::string text;
};

struct Event {
  TimePoint time;
  std::variant<ProcessStarted, ProcessRenamed, ProcessEnded, ThreadStarted, ThreadRenamed, ThreadEnded, CodeMapped,
               CodeUnmapped, KernelCodeFound, Sampled, SamplesWeighed, SamplesLost, CpuClockRead, PausedFor,
               ProbesPlaced, ProbeEdgesKnown, CallsCounted, Noted>
      what;
};

}  // namespace prof
