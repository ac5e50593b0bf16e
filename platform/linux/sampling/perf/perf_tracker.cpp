#include "platform/linux/sampling/perf/perf_tracker.h"

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "platform/linux/sampling/attach_errors.h"
#include "platform/linux/sampling/perf/perf_event.h"
#include "platform/linux/sampling/proc_thread.h"

namespace prof::platform {
namespace {

using Start = PerfEventSet::Start;

// A process that starts threads without end would otherwise never be done with.
constexpr int most_listings_at_attach = 4;
// The kernel walks all events of a ring at each wake-up and each thread's exit, so thousands slow the target. Past this
// many, one event for each CPU is cheaper, although it also copies the stacks of other processes.
constexpr std::size_t most_thread_events = 512;
// A few threads on a large machine are no reason to make all of it pay.
constexpr std::size_t least_threads_for_whole_cpus = 64;

bool may_sample(Pid pid) {
  return static_cast<bool>(open_event(silent_event(), static_cast<int>(live_thread_of(pid)), any_cpu));
}

std::optional<Nanoseconds> read_thread_clock(Pid pid, Tid tid) {
  const std::optional<CpuClocks> clocks = ProcThread(pid, tid).clocks();
  return clocks ? std::optional(clocks->cpu.total()) : std::nullopt;
}

Nanoseconds kernel_tick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return Nanoseconds(resolution.tv_nsec);
}

// `open` takes a thread's ID, and returns errno or 0. The result is the threads that were tried.
std::set<Tid> open_each_thread(Pid pid, const std::function<int(int)>& open) {
  std::set<Tid> seen;
  bool has_opened_any = false;
  // A thread can be born of one that has no events yet, so list them until no new one shows.
  for (int round = 0; round < most_listings_at_attach; ++round) {
    const std::size_t known = seen.size();
    for (const Tid tid : list_threads(pid)) {
      if (!seen.insert(tid).second) continue;
      const int reason = open(static_cast<int>(tid));
      if (reason != 0 && reason != ESRCH) throw attach_refusal(pid, "perf_event_open", reason);
      has_opened_any = has_opened_any || reason == 0;
    }
    if (seen.size() == known) break;
  }
  if (!has_opened_any) throw no_such_process(pid);
  return seen;
}

}  // namespace

PerfTracker::PerfTracker(const SamplerOptions& options, EventQueue& events)
    : events_(events),
      rate_hz_(options.rate_hz),
      perf_events_(options),
      files_(options.asks_runtimes, events),
      tasks_(events, options.period(), kernel_tick()),
      clocks_(family_, tasks_, read_thread_clock, perf_events_.covers_kernel(), events) {}

void PerfTracker::prepare_for_command(Pid pid) {
  PerfEventSet::Opened opened{.start = Start::AtExec};
  if (const int reason = perf_events_.open(static_cast<int>(pid), opened)) throw perf_refusal(reason, rate_hz_);
  perf_events_.keep(std::move(opened));
  has_thread_events_ = true;
  leave_out_earlier_time(pid);
}

void PerfTracker::attach(Pid pid) {
  if (tasks_.knows(pid)) return;  // it was forked by one that is being sampled
  check_attachable(pid);
  PerfEventSet::Opened opened;
  const std::size_t threads = list_threads(pid).size();
  const bool is_large =
      threads >= least_threads_for_whole_cpus && threads * perf_events_.rings().cpus.size() > most_thread_events;
  const bool prefers_whole_cpus = has_only_cpu_events_ || (is_large && !has_thread_events_);
  // Whole CPUs are open to some users who may not read this process, and they must still be refused.
  if (prefers_whole_cpus && may_sample(pid) && open_whole_cpus(pid, opened)) {
    announce(pid);
  } else {
    // Where whole CPUs have taken over the sampling, the events of tasks must stay apart.
    opened.is_combined = is_large && !perf_events_.samples_whole_cpus();
    has_gap_ = has_gap_ || opened.is_combined;
    const std::set<Tid> seen = open_each_thread(pid, [&](int thread) { return perf_events_.open(thread, opened); });
    has_thread_events_ = true;
    announce(pid, seen);
  }
  leave_out_earlier_time(pid);
  // Last, because with many threads the steps above outlast a ring, and their time is in no clock that is counted.
  perf_events_.keep(std::move(opened));
}

bool PerfTracker::open_whole_cpus(Pid pid, PerfEventSet::Opened& opened) {
  if (!has_only_cpu_events_ && perf_events_.open_time(every_process, opened) != 0) {
    opened = {};
    return false;
  }
  if (!perf_events_.counters().empty())
    open_each_thread(pid, [&](int thread) { return perf_events_.open_counters(thread, opened); });
  if (std::exchange(has_only_cpu_events_, true)) return true;
  tasks_.leave_out_strangers();
  events_.push({{},
                Noted{"the target has so many threads that whole CPUs are sampled; other processes' samples are "
                      "dropped, but are counted if they are lost"}});
  return true;
}

bool PerfTracker::attach_to_machine() {
  PerfEventSet::Opened opened;
  if (perf_events_.open(every_process, opened) != 0) return false;
  covers_machine_ = true;
  for (const Pid pid : list_pids()) {
    leave_out_earlier_time(pid);
    announce(pid);
  }
  perf_events_.keep(std::move(opened));
  return true;
}

void PerfTracker::leave_out_earlier_time(Pid pid) {
  add_attached(family_, pid);
  for (const Tid tid : list_threads(pid)) clocks_.leave_out_earlier_time(pid, tid);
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
    const std::optional<TaskStatus> thread = read_status(pid, tid);
    if (!thread || thread->has_ended()) tasks_.end_thread(Clock::now(), pid, tid);
  }
  for (const Pid pid : list_pids()) {
    const std::optional<TaskStatus> status = read_status(pid);
    if (status && (covers_machine_ || pids.contains(pid) || tasks_.knows(status->parent))) announce(pid);
  }
}

void PerfTracker::adapt_to_short_threads() {
  const std::vector<std::pair<Pid, Tid>> spawners = tasks_.take_new_spawners();
  const bool samples_whole_cpus = has_only_cpu_events_ || perf_events_.samples_whole_cpus();
  if (covers_machine_ || (samples_whole_cpus && perf_events_.counters().empty())) return;
  for (const auto& [pid, tid] : spawners) {
    if (tasks_.knows(pid, tid)) perf_events_.protect_spawner(pid, tid);
  }
  if (samples_whole_cpus) return;
  if (perf_events_.has_combined_events()) return;  // whole CPUs would disable them, and so lose the tasks' records
  if (!tasks_.loses_time_to_short_threads() || std::exchange(has_tried_whole_cpus_, true)) return;
  for (const std::uint64_t id : perf_events_.sample_whole_cpus()) tasks_.add_cpu_wide_event(id);
}

void PerfTracker::note_skew_by_short_threads() {
  if (covers_machine_ || has_only_cpu_events_ || !tasks_.may_be_skewed_by_short_threads()) return;
  const bool may_lack_privilege = !perf_events_.samples_whole_cpus();
  events_.push(
      {{},
       Noted{std::string("many samples are of threads or processes that lived for only a few periods. If those "
                         "did the same work, they were sampled at the same places, and shares can be far off: ") +
                 (may_lack_privilege ? "run prof with sudo, or raise -F" : "record for longer, or raise -F"),
             Noted::Kind::Caveat}});
}

}  // namespace prof::platform
