#include "platform/linux/sampling/system_time.h"

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

void SystemTime::watch(Pid pid, bool with_children) {
  if (const auto status = read_status(pid)) processes_[pid] = {with_children, status->start_ticks, status->system_time};
}

Nanoseconds SystemTime::read(bool counts) {
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    Watched& process = entry->second;
    const std::optional<TaskStatus> status = read_status(entry->first);
    if (!status || status->start_ticks != process.start_ticks) {
      entry = processes_.erase(entry);
      continue;
    }
    const Nanoseconds now =
        status->system_time + (process.with_children ? status->children_system_time : Nanoseconds{});
    if (counts) total_ += now - process.last;
    process.last = now;
    ++entry;
  }
  return total_;
}

}  // namespace prof::platform
