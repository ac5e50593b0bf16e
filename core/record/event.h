#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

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
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// The kernel's own image, or one of its modules. Kernel addresses are the same in every process.
struct KernelCodeFound {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Module module;
};

struct ThreadSampled {
  Pid pid{};
  Tid tid{};
  Nanoseconds weight{};
  MetricId metric = running_time;
  ThreadSnapshot snapshot;  // rip is 0 when the thread's user-mode state is not known
  // Innermost first. If there are any, the snapshot is the state in which the thread entered the kernel.
  std::vector<std::uint64_t> kernel_frames;
  bool repeats_wait = false;   // there is no snapshot, as the thread has not run since its last waiting sample
  bool awaits_weight = false;  // it counts only if a SamplesWeighed names it
};

// The weights of a thread's samples that await one, by their times. Those that it leaves out, up to its own time, had
// none.
struct SamplesWeighed {
  Tid tid{};
  std::vector<std::pair<Clock::time_point, Nanoseconds>> weights;
};

struct SamplesLost {
  std::uint64_t count = 0;
};

// The CPU time of all recorded processes since sampling began. The last reading counts.
struct CpuClockRead {
  CpuTime used;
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

// What one module's probes in one process counted, from `since` until now.
struct CallsCounted {
  Pid pid{};
  Module module;
  Clock::time_point since;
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
  Clock::time_point time;
  std::variant<ProcessStarted, ProcessRenamed, ProcessEnded, ThreadStarted, ThreadRenamed, ThreadEnded, CodeMapped,
               CodeUnmapped, KernelCodeFound, ThreadSampled, SamplesWeighed, SamplesLost, CpuClockRead, PausedFor,
               ProbesPlaced, ProbeEdgesKnown, CallsCounted, Noted>
      what;
};

}  // namespace prof
