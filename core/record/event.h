#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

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

struct ThreadSampled {
  Pid pid{};
  Tid tid{};
  Nanoseconds weight{};
  ThreadState state = ThreadState::Running;
  bool in_kernel = false;   // the snapshot is then the state in which the thread entered the kernel
  ThreadSnapshot snapshot;  // rip is 0 when the thread had no user-mode state
};

struct SamplesLost {
  std::uint64_t count = 0;
};

// The CPU time of all recorded processes since sampling began. The last reading counts.
struct CpuClockRead {
  CpuTime used;
};

// Something that the user should know, in the style of an Error's cause. It is shown, and kept in the recording.
struct Noted {
  std::string text;
};

struct Event {
  Nanoseconds time{};  // since sampling began
  std::variant<ProcessStarted, ProcessRenamed, ProcessEnded, ThreadStarted, ThreadRenamed, ThreadEnded, CodeMapped,
               CodeUnmapped, ThreadSampled, SamplesLost, CpuClockRead, Noted>
      what;
};

}  // namespace prof
