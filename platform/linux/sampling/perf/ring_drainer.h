#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "platform/linux/sampling/perf/perf_ring.h"

namespace prof::platform {

// Keeps some CPUs' rings from overflowing, on a thread that does nothing else. So no record is lost while the sampler's
// own thread reads /proc, opens files or places probes. The kernel wakes it only when a ring has filled by a part.
class RingDrainer {
 public:
  enum class RingKind { Tasks, Samples, Events };
  using Receive = std::function<void(PerfRecord&&, RingKind)>;

  // The rings must outlive it. It writes to the eventfd when it has read a record that should not wait.
  RingDrainer(std::span<const CpuRings> cpus, const Descriptor& urgent);
  RingDrainer(const RingDrainer&) = delete;
  ~RingDrainer();

  // Hands over every record that was written before this call, those of tasks first.
  void take(const Receive& receive);
  // After those have been passed on or dropped, so that a dropped sample's stack is not copied out.
  void free_room();

 private:
  void run();
  void read_rings();
  void free_room_in_rings();

  std::span<const CpuRings> cpus_;
  const Descriptor& urgent_;
  Descriptor ending_;

  std::mutex mutex_;  // guards the rings, and this group
  std::vector<PerfRecord> tasks_;
  std::vector<PerfRecord> samples_;
  std::vector<PerfRecord> events_;
  std::size_t waiting_bytes_ = 0;
  bool has_urgent_ = false;

  std::vector<PerfRecord> taken_tasks_;  // these change places with the above, so that neither is allocated again
  std::vector<PerfRecord> taken_samples_;
  std::vector<PerfRecord> taken_events_;
  std::thread thread_;
};

}  // namespace prof::platform
