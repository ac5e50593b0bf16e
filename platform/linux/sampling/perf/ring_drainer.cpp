#include "platform/linux/sampling/perf/ring_drainer.h"

#include <poll.h>
#include <sys/eventfd.h>

namespace prof::platform {
namespace {

// Past this, the sampler's thread must be stuck. The rings are then left to fill, and the kernel counts what it drops.
constexpr std::size_t most_waiting_bytes = 64 << 20;

}  // namespace

RingDrainer::RingDrainer(std::span<const CpuRings> cpus, const Descriptor& urgent)
    : cpus_(cpus), urgent_(urgent), ending_(make_event_counter()), thread_([this] { run(); }) {}

RingDrainer::~RingDrainer() {
  eventfd_write(ending_.get(), 1);
  thread_.join();
}

void RingDrainer::run() {
  std::vector<pollfd> watched{{ending_.get(), POLLIN}};
  for (const CpuRings& cpu : cpus_) {
    watched.push_back({cpu.samples->descriptor(), POLLIN});
    if (cpu.events) watched.push_back({cpu.events->descriptor(), POLLIN});
  }
  while (watched.front().revents == 0) {
    poll(watched.data(), watched.size(), -1);
    const std::lock_guard lock(mutex_);
    if (waiting_bytes_ >= most_waiting_bytes) continue;
    read_rings();
    free_room_in_rings();
    if (has_urgent_) eventfd_write(urgent_.get(), 1);
  }
}

void RingDrainer::read_rings() {
  const auto keep_in = [this](std::vector<PerfRecord>& records) {
    return [this, &records](PerfRecord&& record) {
      const auto* sample = std::get_if<PerfRecord::Sample>(&record.what);
      const ThreadSnapshot* snapshot = sample ? snapshot_in(sample->sampled) : nullptr;
      waiting_bytes_ += sizeof record + (snapshot ? snapshot->stack.size() : 0);
      // A mapped file must be opened before it can be deleted.
      has_urgent_ = has_urgent_ || std::holds_alternative<PerfRecord::Mmap>(record.what) ||
                    waiting_bytes_ > most_waiting_bytes / 4;
      records.push_back(std::move(record));
    };
  };
  for (const CpuRings& cpu : cpus_) {
    if (!cpu.tasks) continue;
    cpu.tasks->drain(keep_in(tasks_));
    cpu.tasks->free_room();
  }
  for (const CpuRings& cpu : cpus_) {
    cpu.samples->drain(keep_in(samples_));
    if (cpu.events) cpu.events->drain(keep_in(events_));
  }
}

void RingDrainer::free_room_in_rings() {
  for (const CpuRings& cpu : cpus_) {
    cpu.samples->free_room();
    if (cpu.events) cpu.events->free_room();
  }
}

void RingDrainer::take(const Receive& receive) {
  {
    const std::lock_guard lock(mutex_);
    read_rings();
    taken_tasks_.swap(tasks_);
    taken_samples_.swap(samples_);
    taken_events_.swap(events_);
    waiting_bytes_ = 0;
    has_urgent_ = false;
  }
  for (PerfRecord& record : taken_tasks_) receive(std::move(record), RingKind::Tasks);
  for (PerfRecord& record : taken_samples_) receive(std::move(record), RingKind::Samples);
  for (PerfRecord& record : taken_events_) receive(std::move(record), RingKind::Events);
  taken_tasks_.clear();
  taken_events_.clear();
  taken_samples_.clear();
}

void RingDrainer::free_room() {
  const std::lock_guard lock(mutex_);
  free_room_in_rings();
}

}  // namespace prof::platform
