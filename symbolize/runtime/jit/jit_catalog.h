#pragma once

#include <deque>
#include <optional>
#include <span>

#include "core/record/unwinder.h"
#include "symbolize/runtime/jit/jit_list.h"
#include "symbolize/runtime/jit/jitdump.h"
#include "symbolize/runtime/jit/perf_map.h"

namespace prof {

// What one Linux process's perf map and jitdumps say of its generated code. They are read while it is being sampled,
// because unwinding needs them and a perf map's lines must be dated. Names are given only at the end, as some runtimes
// write late. Where both kinds of file have an address, the jitdump counts.
class JitCatalog {
 public:
  // Both must outlive it.
  JitCatalog(JitFiles& files, const TimeSource& time) : files_(files), time_(time), follower_(time) {}

  struct Found {
    const JitFunction* function = nullptr;  // it lasts until the next call
    Jitdump* jitdump = nullptr;             // if it is from one
  };
  // The function that a sample of that time was in, if that is known yet.
  Found find(std::uint64_t address, TimePoint sample_time);

  // When sampling has ended. The addresses ascend.
  GeneratedNames finish(std::span<const std::uint64_t> addresses, TimePoint recording_start);
  // The same at any time before.
  GeneratedNames names_so_far(std::span<const std::uint64_t> addresses, TimePoint recording_start);

 private:
  struct ListedJitdump {
    Jitdump file;
    JitList list;
  };

  void read_jitdumps();
  void give_verdict(GeneratedNames& names);

  JitFiles& files_;
  const TimeSource& time_;
  TimePoint last_reading_;
  PerfMapFollower follower_;
  JitList perf_map_;
  std::deque<ListedJitdump> jitdumps_;
};

}  // namespace prof
