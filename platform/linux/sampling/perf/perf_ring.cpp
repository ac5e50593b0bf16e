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

std::vector<CpuRings> try_rings(const std::vector<int>& cpus, std::size_t sample_bytes, std::size_t task_bytes,
                                std::size_t event_bytes) {
  std::vector<CpuRings> rings;
  for (const int cpu : cpus) {
    CpuRings& added = rings.emplace_back(cpu, PerfRing::open(cpu, sample_bytes, sample_bytes / 4));
    // A mapped file must be opened before it can be deleted, so every task record wakes the reader.
    if (added.samples && task_bytes > 0) added.tasks = PerfRing::open(cpu, task_bytes, 1);
    if (!added.samples || (task_bytes > 0 && !added.tasks)) return {};
    if (event_bytes > 0) added.events = PerfRing::open(cpu, event_bytes, event_bytes / 4);
    if (event_bytes > 0 && !added.events) return {};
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
      data_(static_cast<const char*>(memory) + page_size, size),
      lender_(std::shared_ptr<void>(memory, [size](void* start) { munmap(start, page_size + size); })) {}

bool PerfRing::collect(const Descriptor& event) const {
  return ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, owner_.get()) == 0;
}

bool PerfRing::collect(const Descriptor& event, const EventStream& stream) {
  std::uint64_t id = 0;
  if (ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0) return false;
  const std::lock_guard lock(streams_mutex_);
  streams_[id] = stream;
  return collect(event);
}

void PerfRing::drain(const std::function<void(PerfRecord&&)>& receive) {
  const std::lock_guard lock(streams_mutex_);
  const std::uint64_t head = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
  const LendStack lend = [this](std::string_view stack) { return lender_.lend(drained_, stack); };
  while (drained_ < head) {
    const std::size_t offset = drained_ & (data_.size() - 1);
    perf_event_header header{};  // aligned, so never split
    std::memcpy(&header, data_.data() + offset, sizeof header);
    const std::string_view bytes = data_.substr(offset, header.size);
    std::optional<PerfRecord> record =
        bytes.size() == header.size
            ? parse_perf_record(bytes, lend, streams_)
            : parse_perf_record(wrapped_.assign(bytes).append(data_, 0, header.size - bytes.size()), {}, streams_);
    drained_ += header.size;
    if (record) receive(std::move(*record));
  }
}

void PerfRing::free_room() {
  // The room that loans hold is what the ring lacks if prof is held up, so a small ring spares none.
  constexpr std::size_t smallest_lending_ring = 4 << 20;
  const std::uint64_t most_on_loan = data_.size() < smallest_lending_ring ? 0 : data_.size() / 4;
  const std::uint64_t tail = lender_.recall_before(drained_ - std::min(drained_, most_on_loan)).value_or(drained_);
  std::atomic_ref(control_->data_tail).store(tail, std::memory_order_release);
}

Rings open_rings(std::uint32_t rate_hz, bool with_events) {
  constexpr std::size_t smallest = 2 * bytes_a_sample;
  constexpr std::size_t all_rings = std::size_t{1} << 30;
  // With a quarter on loan, that leaves a tenth of a second for which prof can be held up.
  const std::size_t seventh_of_a_second = std::bit_ceil(rate_hz / 7 * bytes_a_sample);
  const std::vector<int> cpus = usable_cpus();
  const std::size_t largest = std::min<std::size_t>(64 << 20, std::bit_floor(all_rings / cpus.size()));
  const std::size_t wanted = std::max<std::size_t>(std::min(seventh_of_a_second, largest), 1 << 20);

  for (std::size_t size = wanted; size >= smallest; size /= 2) {
    const std::size_t task_bytes = std::clamp<std::size_t>(size / 8, 64 << 10, 1 << 20);
    const std::size_t event_bytes = with_events ? size : 0;
    Rings rings{try_rings(cpus, size, task_bytes, event_bytes), size};
    // Where locked memory is short, events make do with less before time does.
    if (rings.cpus.empty() && event_bytes > smallest) rings.cpus = try_rings(cpus, size, task_bytes, event_bytes / 2);
    // What any user may lock is one ring of this size, which is worth more than a separate one for tasks.
    if (rings.cpus.empty() && size == 512 << 10) rings.cpus = try_rings(cpus, size, 0, event_bytes);
    if (!rings.cpus.empty()) return rings;
    if (errno != EPERM && errno != ENOMEM) throw perf_refusal(errno, rate_hz);
  }
  throw Error(fmt::format("cannot lock memory for the kernel's sample buffers: {}", std::strerror(errno)),
              "end other profilers of this user, or raise `ulimit -l` or kernel.perf_event_mlock_kb");
}

}  // namespace prof::platform
