#include "platform/linux/probes/slow_call_ring.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// PROC_PID_INIT_INO, which the kernel gives to the outermost PID namespace.
constexpr ino_t outermost_namespace = 0xEFFFFFFC;

ino_t inode_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

// Nothing if the thread has ended.
std::optional<Tid> find_thread(Pid pid, std::uint32_t own_tid) {
  const std::string last_id = '\t' + std::to_string(own_tid);
  std::error_code failure;
  for (std::filesystem::directory_iterator task(proc_path(pid, "task"), failure), end; !failure && task != end;
       task.increment(failure)) {
    const auto tid = static_cast<std::uint32_t>(std::strtoul(task->path().filename().c_str(), nullptr, 10));
    // This lists its ID in each namespace, from prof's to its own.
    if (read_status_field(Pid{tid}, "NSpid").ends_with(last_id)) return Tid{tid};
  }
  return std::nullopt;
}

}  // namespace

SlowCallRing::SlowCallRing(const BpfMaps& maps, Pid pid)
    : maps_(maps), pid_(pid), tid_source_(tid_source_for(pid)), ring_(nullptr, ring_buffer__free) {
  const auto on_record = [](void* self, void* record, std::size_t /*size*/) {
    static_cast<SlowCallRing*>(self)->add(*static_cast<const SlowCallRecord*>(record));
    return 0;
  };
  ring_.reset(ring_buffer__new(maps.slow_calls.get(), on_record, this, nullptr));
  if (!ring_) throw uprobe_refusal("map a BPF ring buffer");
}

SlowCallRing::TidSource SlowCallRing::tid_source_for(Pid pid) {
  const ino_t own_namespace = inode_of("/proc/self/ns/pid");
  if (own_namespace == inode_of(proc_path(pid, "ns/pid"))) return TidSource::Own;
  return own_namespace == outermost_namespace ? TidSource::Global : TidSource::Proc;
}

std::optional<Tid> SlowCallRing::tid_of(const SlowCallRecord& record) {
  if (tid_source_ == TidSource::Own) return Tid{record.own_tid};
  if (tid_source_ == TidSource::Global) return Tid{record.global_tid};
  const auto [known, is_new] = tids_.try_emplace(record.global_tid);
  if (is_new) known->second = find_thread(pid_, record.own_tid);
  return known->second;
}

void SlowCallRing::add(const SlowCallRecord& record) {
  const std::optional<Tid> tid = tid_of(record);
  if (!tid) return;
  const std::uint64_t threshold_ns = slowest_.threshold_ns(record.function);
  slowest_.add(record.function, {std::chrono::nanoseconds(record.start_ns), std::chrono::nanoseconds(record.length_ns),
                                 record.duration_ns, *tid});
  if (slowest_.threshold_ns(record.function) != threshold_ns) raised_thresholds_.insert(record.function);
}

void SlowCallRing::drain() {
  ring_buffer__consume(ring_.get());
  for (const std::uint32_t function : raised_thresholds_) {
    const std::uint64_t threshold_ns = slowest_.threshold_ns(function);
    bpf_map_update_elem(maps_.thresholds.get(), &function, &threshold_ns, BPF_ANY);
  }
  raised_thresholds_.clear();
}

std::map<std::size_t, std::vector<TimedCall>> SlowCallRing::take() {
  drain();
  return slowest_.take();
}

}  // namespace prof::platform
