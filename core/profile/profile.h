#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/profile/calls.h"
#include "core/profile/cut_reason.h"
#include "core/profile/ids.h"
#include "core/profile/metric.h"
#include "core/profile/module.h"
#include "core/profile/symbols.h"

// The plain data model that the recorder fills, the file stores, and every view and export reads.
// Every ID in a Profile is valid in it, also after reading a damaged file.
namespace prof {

// One code address, bound to the module that was there when the sample was taken.
struct Frame {
  ModuleId module{};
  std::uint64_t address = 0;                    // in the module's own terms: see ModuleOrigin
  std::optional<std::uint64_t> function_start;  // from the unwind tables
  bool is_return_address = false;
  bool has_inferred_caller = false;  // no table describes its code, so the caller was worked out and then checked

  // A return address may already belong to the next line or function, so it is looked up one byte back.
  std::uint64_t lookup_address() const { return address - (is_return_address ? 1 : 0); }
  bool operator==(const Frame&) const = default;
};

// Stacks form a tree: each is its innermost frame on top of its caller's stack, whose ID is always lower.
struct Stack {
  StackId caller{};
  FrameId frame{};

  bool operator==(const Stack&) const = default;
};

// The two empty stacks, which all others descend from. Their entries in Profile::stacks mean nothing.
inline constexpr StackId whole_root{0};      // the unwinder reached the thread's first frame
inline constexpr StackId truncated_root{1};  // it did not: callers are missing
inline constexpr bool is_root(StackId stack) { return stack == whole_root || stack == truncated_root; }

// One program in one process: exec begins a new Process with the same pid.
struct Process {
  Pid pid{};
  std::string name;

  bool operator==(const Process&) const = default;
};

struct Thread {
  ProcessId process{};
  Tid tid{};
  std::string name;  // the last that it had; may be empty

  bool operator==(const Thread&) const = default;
};

struct Sample {
  Nanoseconds time{};      // since sampling began. A sample of waiting time ends then
  std::int64_t value = 0;  // how much of its metric this sample stands for, in the metric's unit
  ThreadId thread{};
  StackId stack{};  // never a root
  MetricId metric = running_time;
  CutReason cut_reason{};  // a stack that was joined keeps its reason
  // Unless 0, only this many inner frames were unwound; their callers were inferred.
  std::uint32_t joined_after = 0;

  // Its value, if its metric is a time.
  Nanoseconds duration() const { return Nanoseconds(value); }
  bool operator==(const Sample&) const = default;
};

// Time for which a thread could have run, but had no CPU. It lies shortly before `time`.
struct ReadyTime {
  Nanoseconds time{};
  ThreadId thread{};
  Nanoseconds length{};

  bool operator==(const ReadyTime&) const = default;
};

enum class System : std::uint8_t { Linux = 0, Windows = 1 };

// How a recording was made.
struct RecordingInfo {
  System system = System::Linux;
  std::string prof_version;
  std::string sampler;               // such as "perf"
  std::vector<std::string> command;  // empty when attached
  std::string target;                // when attached: in words, such as "process 4242"
  std::int64_t started_unix_seconds = 0;
  std::uint32_t rate_hz = 997;             // as asked for. The samples' values, not this, give the time
  bool covers_kernel = true;               // time in the kernel was sampled too
  bool covers_waiting = false;             // blocked threads were sampled too
  bool covers_ready = false;               // and time without a CPU was measured
  std::vector<std::string> named_modules;  // as the user typed them; see module_owner.h

  Nanoseconds period() const { return Nanoseconds(std::chrono::seconds(1)) / rate_hz; }
  bool operator==(const RecordingInfo&) const = default;
};

struct CpuTime {
  Nanoseconds user{};
  Nanoseconds system{};

  Nanoseconds total() const { return user + system; }
  CpuTime operator+(const CpuTime& other) const { return {user + other.user, system + other.system}; }
  CpuTime operator-(const CpuTime& other) const { return {user - other.user, system - other.system}; }
  bool operator==(const CpuTime&) const = default;
};

// How a recording went.
struct RecordingTotals {
  Nanoseconds duration{};            // by the wall clock
  Nanoseconds paused{};              // the part of it in which nothing was sampled
  std::uint64_t lost_samples = 0;    // of time
  std::optional<CpuTime> cpu_clock;  // what the recorded processes used meanwhile, by the system's own account
  std::vector<std::string> notes;    // what the sampler had to tell, such as a lowered rate
  std::vector<std::string> caveats;  // those of the notes that say what the recording misses
  std::string obstacle;              // the first of those that could explain a recording with no samples
  std::uint64_t lost_event_samples = 0;

  bool operator==(const RecordingTotals&) const = default;
};

struct Profile {
  RecordingInfo info;
  RecordingTotals totals;

  Table<MetricId, Metric> metrics = time_metrics();
  Table<ModuleId, Module> modules;
  Table<FrameId, Frame> frames;
  Table<StackId, Stack> stacks{2};
  Table<ProcessId, Process> processes;
  Table<ThreadId, Thread> threads;
  std::vector<Sample> samples;  // each thread's running ones are in time order
  std::vector<ReadyTime> ready_times;

  // A module has no entry until its names have been sought.
  std::map<ModuleId, ModuleSymbols> symbols;
  CallCounts calls;

  bool operator==(const Profile&) const = default;
};

}  // namespace prof
