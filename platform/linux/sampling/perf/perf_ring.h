#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/record/perf/perf_records.h"
#include "core/record/perf/stack_lender.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {

// A buffer that the kernel fills with one CPU's records. It belongs to an event on prof itself, so it outlives every
// thread whose events write to it.
class PerfRing {
 public:
  // The size is a power of two. poll() reports the ring once `wake_bytes` are in it. Null, with errno, on failure.
  static std::unique_ptr<PerfRing> open(int cpu, std::size_t size, std::size_t wake_bytes);
  PerfRing(const PerfRing&) = delete;

  int descriptor() const { return owner_.get(); }
  // Makes an event of the same CPU write here.
  bool collect(const Descriptor& event) const;
  // The same for an event of `record -e`. Another thread may be draining the ring meanwhile.
  bool collect(const Descriptor& event, const EventStream& stream);

  // Hands over each new record in turn. The stacks of samples stay in the ring, on loan.
  void drain(const std::function<void(PerfRecord&&)>& receive);
  // Gives the kernel back the room of what has been drained, but for the latest stacks that are still on loan.
  void free_room();

 private:
  PerfRing(Descriptor owner, void* memory, std::size_t size);

  Descriptor owner_;
  perf_event_mmap_page* control_;
  std::string_view data_;
  StackLender lender_;  // it owns the mapping
  std::uint64_t drained_ = 0;
  std::string wrapped_;
  std::mutex streams_mutex_;
  EventStreams streams_;
};

// The rings of one CPU. Samples have their own where memory allows, so that a flood of them loses no mapping.
struct CpuRings {
  int cpu = 0;
  std::unique_ptr<PerfRing> samples;
  std::unique_ptr<PerfRing> tasks;   // may be null
  std::unique_ptr<PerfRing> events;  // only with `record -e`, so that a flood of those loses no sample of time

  PerfRing& for_tasks() const { return tasks ? *tasks : *samples; }
};

struct Rings {
  std::vector<CpuRings> cpus;
  std::size_t sample_bytes = 0;  // of each
};

// The largest rings that suit the rate and that the user may lock. Throws Error if there is room for none.
Rings open_rings(std::uint32_t rate_hz, bool with_events);

}  // namespace prof::platform
