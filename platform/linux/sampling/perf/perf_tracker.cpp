#include "platform/linux/sampling/perf/perf_tracker.h"

#include <algorithm>
#include <cerrno>

#include "platform/linux/sampling/attach_errors.h"
#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

using Start = PerfEventSet::Start;

// A process that starts threads without end would otherwise never be done with.
constexpr int most_listings_at_attach = 4;

}  // namespace

PerfTracker::PerfTracker(const SamplerOptions& options, EventQueue& events)
    : events_(events), rate_hz_(options.rate_hz), perf_events_(options), tasks_(events) {}

void PerfTracker::prepare_for_command(Pid pid, HeldAtLoads /*held*/) {
  PerfEventSet::Opened opened;
  if (const int reason = perf_events_.open(static_cast<int>(pid), Start::AtExec, opened))
    throw perf_refusal(reason, rate_hz_);
  perf_events_.keep(std::move(opened));
  system_time_.watch(pid, true);
}

void PerfTracker::attach(Pid pid) {
  if (tasks_.knows(pid)) return;  // it was forked by one that is being sampled
  check_attachable(pid);
  PerfEventSet::Opened opened;
  std::set<Tid> seen;
  // A thread can be born of one that has no events yet, so list them until no new one shows.
  for (int round = 0; round < most_listings_at_attach; ++round) {
    const std::size_t known = seen.size();
    for (const Tid tid : list_threads(pid)) {
      if (!seen.insert(tid).second) continue;
      const int reason = perf_events_.open(static_cast<int>(tid), Start::Now, opened);
      if (reason != 0 && reason != ESRCH) throw attach_refusal(pid, "perf_event_open", reason);
    }
    if (seen.size() == known) break;
  }
  if (opened.sampling.empty()) throw no_such_process(pid);
  perf_events_.keep(std::move(opened));
  announce(pid, seen);
  system_time_.watch(pid, false);
}

bool PerfTracker::attach_to_machine() {
  PerfEventSet::Opened opened;
  if (perf_events_.open(every_process, Start::Now, opened) != 0) return false;
  perf_events_.keep(std::move(opened));
  covers_machine_ = true;
  for (const Pid pid : list_pids()) announce(pid);
  return true;
}

// Tells what the process has now. The records that the kernel has written since its events were opened are handled
// after this, and so put right whatever changed while /proc was being read.
void PerfTracker::announce(Pid pid, const std::set<Tid>& threads) {
  const TimePoint now = Clock::now();
  const std::optional<TaskStatus> process = read_status(pid);
  if (!process) return;
  for (const Tid tid : threads) {
    const std::optional<TaskStatus> thread = read_status(pid, tid);
    if (!thread || thread->has_ended()) continue;
    if (!tasks_.knows(pid)) tasks_.add_process(now, pid, process_name(pid, *process));
    tasks_.add_thread(now, pid, tid, thread->name);
  }
  for (const MemoryRegion& region : read_regions(pid).value_or(std::vector<MemoryRegion>{})) {
    if (region.is_code) events_.push({now, CodeMapped{pid, files_.mapping_of(pid, region)}});
  }
}

void PerfTracker::announce(Pid pid) {
  const std::vector<Tid> threads = list_threads(pid);
  announce(pid, {threads.begin(), threads.end()});
}

void PerfTracker::catch_up_with_proc() {
  std::set<Pid> pids;
  for (const auto& [pid, tid] : tasks_.threads()) {
    pids.insert(pid);
    if (!read_status(pid, tid)) tasks_.end_thread(Clock::now(), pid, tid);
  }
  for (const Pid pid : list_pids()) {
    const std::optional<TaskStatus> status = read_status(pid);
    if (status && (covers_machine_ || pids.contains(pid) || tasks_.knows(status->parent))) announce(pid);
  }
}

std::optional<CpuTime> PerfTracker::used() {
  if (covers_machine_) return std::nullopt;
  const Nanoseconds counted(perf_events_.read_counts().nanoseconds);
  const Nanoseconds total = std::max(counted - tasks_.doubled_time(), Nanoseconds{});
  return split_cpu_time(total, system_time_.read(!perf_events_.is_paused()));
}

}  // namespace prof::platform
