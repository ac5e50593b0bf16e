#include "platform/linux/sampling/perf/perf_ring.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>

#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

constexpr std::size_t page_size = 4096;
constexpr std::size_t bytes_a_sample = 64 << 10;  // whatever was copied

std::vector<CpuRings> try_rings(std::size_t sample_bytes, std::size_t task_bytes) {
  std::vector<CpuRings> rings;
  for (const int cpu : online_cpus()) {
    CpuRings& added = rings.emplace_back(cpu, PerfRing::open(cpu, sample_bytes, sample_bytes / 8));
    // A mapped file must be opened before it can be deleted, so every task record wakes the reader.
    if (added.samples && task_bytes > 0) added.tasks = PerfRing::open(cpu, task_bytes, 1);
    if (!added.samples || (task_bytes > 0 && !added.tasks)) return {};
  }
  return rings;
}

}  // namespace

std::unique_ptr<PerfRing> PerfRing::open(int cpu, std::size_t size, std::size_t wake_bytes) {
  perf_event_attr event = silent_event();
  event.watermark = 1;
  event.wakeup_watermark = static_cast<std::uint32_t>(wake_bytes);
  Descriptor owner = open_event(event, this_thread, cpu);
  if (!owner) return nullptr;
  void* memory = mmap(nullptr, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, owner.get(), 0);
  return std::unique_ptr<PerfRing>(memory == MAP_FAILED ? nullptr : new PerfRing(std::move(owner), memory, size));
}

PerfRing::PerfRing(Descriptor owner, void* memory, std::size_t size)
    : owner_(std::move(owner)),
      control_(static_cast<perf_event_mmap_page*>(memory)),
      data_(static_cast<const char*>(memory) + page_size, size) {}

PerfRing::~PerfRing() { munmap(control_, page_size + data_.size()); }

bool PerfRing::collect(const Descriptor& event) const {
  return ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, owner_.get()) == 0;
}

void PerfRing::drain(const std::function<void(std::string_view)>& receive) {
  const std::uint64_t head = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
  for (std::uint64_t tail = control_->data_tail; tail < head;) {
    const std::size_t offset = tail & (data_.size() - 1);
    perf_event_header header{};  // aligned, so never split
    std::memcpy(&header, data_.data() + offset, sizeof header);
    std::string_view record = data_.substr(offset, header.size);
    if (record.size() < header.size) record = wrapped_.assign(record).append(data_, 0, header.size - record.size());
    receive(record);
    tail += header.size;
    std::atomic_ref(control_->data_tail).store(tail, std::memory_order_release);
  }
}

Rings open_rings(std::uint32_t rate_hz) {
  constexpr std::size_t smallest = 2 * bytes_a_sample;
  constexpr std::size_t all_rings = std::size_t{1} << 30;
  const std::size_t tenth_of_a_second = std::bit_ceil(rate_hz / 10 * bytes_a_sample);
  const std::size_t largest = std::min<std::size_t>(64 << 20, std::bit_floor(all_rings / online_cpus().size()));
  const std::size_t wanted = std::max<std::size_t>(std::min(tenth_of_a_second, largest), 1 << 20);

  for (std::size_t size = wanted; size >= smallest; size /= 2) {
    Rings rings{try_rings(size, std::clamp<std::size_t>(size / 8, 64 << 10, 1 << 20)), size};
    // What any user may lock is one ring of this size, which is worth more than a separate one for tasks.
    if (rings.cpus.empty() && size == 512 << 10) rings.cpus = try_rings(size, 0);
    if (!rings.cpus.empty()) return rings;
    if (errno != EPERM && errno != ENOMEM) break;
  }
  throw Error(fmt::format("cannot lock memory for the kernel's sample buffers: {}", std::strerror(errno)),
              "end other profilers of this user, or raise `ulimit -l` or kernel.perf_event_mlock_kb");
}

}  // namespace prof::platform
