#include "platform/linux/sampling/process_times.h"

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

std::optional<ProcessTimes> read_process_times(Pid pid) {
  const std::optional<Nanoseconds> total = read_cpu_clock(pid);
  const std::optional<TaskStatus> status = read_status(pid);
  if (!status || !total) return std::nullopt;
  return ProcessTimes{.parent = status->parent,
                      .birth = status->start_ticks,
                      .own = {*total - status->own_time.system, status->own_time.system},
                      .children = status->children_time,
                      .is_ending = status->is_exiting};
}

void add_attached(FamilyClock& family, Pid pid) {
  family.add(pid, EarlierTime::Ignored);
  for (const Pid child : list_children(pid)) family.add_outsider(child);
}

}  // namespace prof::platform
