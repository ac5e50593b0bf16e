#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/record/event.h"
#include "core/record/memory_region.h"
#include "core/record/perf/off_cpu_tracker.h"

// The records in a perf ring, as plain data.
namespace prof {

struct PerfRecord {
  struct Sample {
    Sampled sampled;
  };
  struct Mmap {
    MemoryRegion region;
    Mapping mapping;  // left for the reader to fill in
  };
  struct Comm {
    std::string name;
    bool is_exec = false;
  };
  struct Fork {
    Pid parent_pid{};
    Tid parent_tid{};
  };
  struct Exit {};
  struct Lost {
    std::uint64_t count = 0;
  };
  struct Throttled {
    MetricId metric = running_time;
    bool is_over = false;
  };
  struct Switch {
    enum class Kind { In, OutBlocked, OutPreempted };
    Kind kind{};
  };
  // Not the kernel's: prof's own look at a thread, which must take its place among the thread's switches.
  using Look = OffCpuTracker::Look;

  TimePoint time;
  Pid pid{};
  Tid tid{};
  std::uint64_t event_id = 0;  // of the event that was opened, also when a thread has inherited it
  std::uint32_t cpu = 0;
  std::variant<Exit, Sample, Mmap, Comm, Fork, Lost, Throttled, Switch, Look> what;
};

// What the samples of one opened event of `record -e` stand for.
struct EventStream {
  MetricId metric{};
  std::optional<std::int64_t> fixed_period;  // set if its samples lack the PERIOD field
};
using EventStreams = std::map<std::uint64_t, EventStream>;  // by the event's ID. Any other event samples time

// Takes one whole record, header first, from an event that asked for exactly the fields in perf_abi.h.
// Nothing for a kind that prof has no use for; Error for a malformed one. Without `lend`, a stack is copied.
using LendStack = std::function<StackBytes(std::string_view)>;
std::optional<PerfRecord> parse_perf_record(std::string_view bytes, const LendStack& lend = {},
                                            const EventStreams& streams = {});

}  // namespace prof
