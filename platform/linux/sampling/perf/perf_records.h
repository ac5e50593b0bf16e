#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/record/event.h"
#include "platform/linux/processes/proc_files.h"

// The records in a perf ring, as plain data.
namespace prof::platform {

// What prof's events ask for. Parsing assumes exactly this.
inline constexpr std::uint64_t perf_common_fields =
    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
inline constexpr std::uint64_t perf_sample_fields =
    perf_common_fields | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
inline constexpr std::uint64_t perf_register_mask = 0xff01ff;  // the general registers and rip

struct PerfRecord {
  struct Sample {
    ThreadSampled thread;
    bool is_32_bit = false;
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
  struct Throttled {};

  Clock::time_point time;
  Pid pid{};
  Tid tid{};
  std::uint64_t event_id = 0;  // of the event that was opened, also when a thread has inherited it
  std::uint32_t cpu = 0;
  std::variant<Exit, Sample, Mmap, Comm, Fork, Lost, Throttled> what;
};

// Takes one whole record, header first. Nothing for a kind that prof has no use for; Error for a malformed one.
std::optional<PerfRecord> parse_perf_record(std::string_view bytes);

}  // namespace prof::platform
