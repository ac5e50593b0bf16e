#include "platform/linux/processes/orphans.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

std::vector<Pid> children_of_main_thread() {
  return list_children(static_cast<Pid>(getpid()), static_cast<Tid>(getpid()));
}

}  // namespace

Orphans::Orphans() : earlier_children_(children_of_main_thread()) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

Orphans::~Orphans() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

std::vector<Pid> Orphans::list(Pid command) const {
  std::vector<Pid> orphans = children_of_main_thread();
  std::erase_if(orphans, [&](Pid pid) { return pid == command || std::ranges::count(earlier_children_, pid) > 0; });
  return orphans;
}

void Orphans::reap(Pid command) {
  const TimePoint start = Clock::now();
  if (!reaping_.is_due(start)) return;
  for (const Pid pid : list(command)) {
    // For one that is traced and alive, waitpid would take a stop away from the sampler.
    const std::optional<TaskStatus> status = read_status(pid);
    if (status && status->has_process_ended()) waitpid(static_cast<pid_t>(pid), nullptr, WNOHANG);
  }
  reaping_.done(start, Clock::now());
}

}  // namespace prof::platform
