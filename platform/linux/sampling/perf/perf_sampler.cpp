#include "platform/linux/sampling/perf/perf_sampler.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "platform/linux/processes/invoking_user.h"
#include "platform/linux/sampling/attach_errors.h"
#include "platform/linux/sampling/kernel_code.h"
#include "platform/linux/sampling/perf/perf_event.h"
#include "platform/linux/sampling/sleep.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// The richest sampling event that the kernel gives this user.
perf_event_attr choose_event(std::uint32_t rate_hz) {
  for (const bool with_kernel : {true, false}) {
    for (const std::uint64_t read_format : {std::uint64_t{PERF_FORMAT_LOST}, std::uint64_t{0}}) {
      perf_event_attr event = sampling_event(rate_hz, with_kernel);
      event.read_format = read_format;
      event.disabled = 1;
      if (open_event(event, this_thread, -1)) return event;
    }
  }
  const int reason = errno;
  const Error refusal = perf_refusal(reason, rate_hz);
  if (reason == EACCES || reason == EPERM || reason == ENOSYS || reason == ENOENT || reason == ENODEV)
    throw PerfForbidden(refusal.what(), refusal.hint());
  throw Error(refusal);
}

// The kernel's timer fires no more often than this, whatever period it reports.
Nanoseconds shortest_period() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return std::max<Nanoseconds>(10us, Nanoseconds(resolution.tv_nsec));
}

// Removes the events whose thread, and all that inherited from it, have ended.
std::vector<Descriptor> take_ended(std::vector<Descriptor>& events) {
  std::vector<pollfd> states(events.size());
  std::ranges::transform(events, states.begin(), [](const Descriptor& event) { return pollfd{event.get()}; });
  poll(states.data(), states.size(), 0);
  std::vector<Descriptor> ended;
  for (std::size_t index = 0; index < events.size(); ++index) {
    if ((states[index].revents & POLLHUP) != 0) ended.push_back(std::move(events[index]));
  }
  std::erase_if(events, [](const Descriptor& event) { return !event; });
  return ended;
}

}  // namespace

PerfSampler::PerfSampler(const SamplerOptions& options, EventQueue& events)
    : options_(options),
      events_(events),
      sampling_(choose_event(options.rate_hz)),
      rings_(open_rings(options.rate_hz)),
      tasks_(events) {
  if (options.wall) waits_.emplace(options.rate_hz, events);
  if (!sampling_.exclude_kernel) {
    for (KernelCodeFound& code : find_kernel_code()) events_.push({{}, std::move(code)});
  }
  if (rings_.sample_bytes < 1 << 20) {
    events_.push({{},
                  Noted{fmt::format("the limit on locked memory leaves only {} KB of sample buffer for each CPU; "
                                    "if samples are lost, raise `ulimit -l`",
                                    rings_.sample_bytes >> 10)}});
  }
}

void PerfSampler::describe(RecordingInfo& info) const {
  info.system = System::Linux;
  info.sampler = "perf";
  info.covers_kernel = !sampling_.exclude_kernel;
}

int PerfSampler::open_events(int thread, bool from_exec, Opened& opened) const {
  perf_event_attr sampling = sampling_;
  perf_event_attr tasks = task_event();
  sampling.inherit = tasks.inherit = thread != every_process;
  sampling.disabled = from_exec || options_.paused;
  sampling.enable_on_exec = from_exec && !options_.paused;
  tasks.disabled = tasks.enable_on_exec = from_exec;
  for (const CpuRings& rings : rings_.cpus) {
    Descriptor task_events = open_event(tasks, thread, rings.cpu);
    if (!task_events || !rings.for_tasks().collect(task_events)) return errno;
    opened.tasks.push_back(std::move(task_events));
    Descriptor samples = open_event(sampling, thread, rings.cpu);
    if (!samples || !rings.samples->collect(samples)) return errno;
    opened.sampling.push_back(std::move(samples));
  }
  return 0;
}

void PerfSampler::keep(Opened opened) {
  std::ranges::move(opened.sampling, std::back_inserter(opened_.sampling));
  std::ranges::move(opened.tasks, std::back_inserter(opened_.tasks));
}

LaunchedCommand& PerfSampler::launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) {
  return command_.emplace(command, [&](Pid pid) {
    if (const int reason = open_events(static_cast<int>(pid), true, opened_))
      throw perf_refusal(reason, options_.rate_hz);
    system_time_.watch(pid, true);
    if (hold) hold(pid);
    if (sudo_user()) events_.push({{}, Noted{runs_as_root}});
  });
}

void PerfSampler::attach(Pid pid) {
  if (tasks_.knows(pid)) return;  // it was forked by one that is being sampled
  check_attachable(pid);
  Opened opened;
  std::set<Tid> seen;
  // A thread can be born of one that has no events yet, so list them until no new one shows.
  for (int round = 0; round < 4; ++round) {
    const std::size_t known = seen.size();
    for (const Tid tid : list_threads(pid)) {
      if (!seen.insert(tid).second) continue;
      const int reason = open_events(static_cast<int>(tid), false, opened);
      if (reason != 0 && reason != ESRCH) throw attach_refusal(pid, "perf_event_open", reason);
    }
    if (seen.size() == known) break;
  }
  if (opened.sampling.empty()) throw no_such_process(pid);
  keep(std::move(opened));
  announce(pid, seen);
  system_time_.watch(pid, false);
}

bool PerfSampler::attach_to_machine() {
  Opened opened;
  if (open_events(every_process, false, opened) != 0) return false;
  keep(std::move(opened));
  covers_machine_ = true;
  for (const Pid pid : list_pids()) {
    const std::vector<Tid> threads = list_threads(pid);
    announce(pid, {threads.begin(), threads.end()});
  }
  return true;
}

// Tells what the process has now. Its records so far come after this, and so put right whatever has just changed.
void PerfSampler::announce(Pid pid, const std::set<Tid>& threads) {
  const Clock::time_point now = Clock::now();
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

bool PerfSampler::is_attached(Pid pid) {
  return command_ && command_->pid() == pid ? !command_->has_exited() : tasks_.knows(pid);
}

void PerfSampler::set_paused(bool paused) {
  if (paused == options_.paused) return;
  read_clocks();
  options_.paused = paused;
  for (const Descriptor& event : opened_.sampling) {
    ioctl(event.get(), paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
  }
  if (waits_) waits_->forget([&](Event event) { merge_wait(std::move(event)); });
}

void PerfSampler::merge_wait(Event event) {
  auto& sample = std::get<ThreadSampled>(event.what);
  merger_.push({event.time, sample.pid, sample.tid, 0, 0, PerfRecord::Sample{std::move(sample)}});
}

void PerfSampler::advance(Clock::time_point until) {
  const bool polls_waits = waits_ && !options_.paused;
  std::vector<pollfd> rings;
  for (const CpuRings& cpu : rings_.cpus) {
    rings.push_back({cpu.samples->descriptor(), POLLIN});
    if (cpu.tasks) rings.push_back({cpu.tasks->descriptor(), POLLIN});
  }
  poll_until(rings, polls_waits ? std::min(until, waits_->next_tick()) : until);

  if (polls_waits && Clock::now() >= waits_->next_tick()) {
    waits_->tick(tasks_.threads(), [&](Event event) { merge_wait(std::move(event)); });
  }
  drain();
  if (std::exchange(lost_task_records_, false)) catch_up_with_proc();
  if (Clock::now() >= next_clock_reading_) read_clocks();
}

void PerfSampler::drain() {
  const Clock::time_point start = Clock::now();
  for (const CpuRings& cpu : rings_.cpus) {
    if (cpu.tasks) cpu.tasks->drain([&](std::string_view bytes) { receive(bytes, true); });
  }
  for (const CpuRings& cpu : rings_.cpus) {
    cpu.samples->drain([&](std::string_view bytes) { receive(bytes, false); });
  }
  merger_.release(start, [&](PerfRecord& record) { tasks_.handle(record); });
}

void PerfSampler::receive(std::string_view bytes, bool holds_tasks) {
  static const Nanoseconds least_weight = shortest_period();
  std::optional<PerfRecord> record = parse_perf_record(bytes);
  if (!record) return;
  if (auto* sample = std::get_if<PerfRecord::Sample>(&record->what)) {
    sample->thread.weight = std::max(sample->thread.weight, least_weight);
  } else if (auto* mmap = std::get_if<PerfRecord::Mmap>(&record->what)) {
    mmap->mapping = files_.mapping_of(record->pid, mmap->region, record->time);
  } else if (const auto* lost = std::get_if<PerfRecord::Lost>(&record->what)) {
    lost_task_records_ = lost_task_records_ || holds_tasks || !rings_.cpus.front().tasks;
    if (holds_tasks) return;
    lost_records_ += lost->count;
  }
  merger_.push(std::move(*record));
}

void PerfSampler::catch_up_with_proc() {
  if (rings_.cpus.front().tasks) {
    events_.push({Clock::now(), Noted{"the kernel dropped records of threads or mappings, which were then read from "
                                      "/proc; some code of that moment may lack names"}});
  }
  std::set<Pid> pids;
  for (const auto& [pid, tid] : tasks_.threads()) {
    pids.insert(pid);
    if (!read_status(pid, tid)) tasks_.end_thread(Clock::now(), pid, tid);
  }
  for (const Pid pid : list_pids()) {
    const std::optional<TaskStatus> status = read_status(pid);
    if (!status || !(covers_machine_ || pids.contains(pid) || tasks_.knows(status->parent))) continue;
    const std::vector<Tid> threads = list_threads(pid);
    announce(pid, {threads.begin(), threads.end()});
  }
}

PerfSampler::Counts PerfSampler::read_counts(const std::vector<Descriptor>& events) const {
  Counts total = ended_counts_;
  for (const Descriptor& event : events) {
    Counts counts;
    if (read(event.get(), &counts, sizeof counts) <= 0) continue;
    total.nanoseconds += counts.nanoseconds;
    total.lost += counts.lost;
  }
  return total;
}

void PerfSampler::read_clocks() {
  const Clock::time_point start = Clock::now();
  take_ended(opened_.tasks);
  ended_counts_ = read_counts(take_ended(opened_.sampling));
  if (!covers_machine_) {  // there the events count idle time too
    const Nanoseconds counted(read_counts(opened_.sampling).nanoseconds);
    const Nanoseconds total = std::max(counted - tasks_.doubled_time(), Nanoseconds{});
    const Nanoseconds system = std::min(system_time_.read(!options_.paused), total);
    events_.push({start, CpuClockRead{{total - system, system}}});
  }
  next_clock_reading_ = start + std::max<Nanoseconds>(200ms, 200 * (Clock::now() - start));
}

void PerfSampler::stop() {
  set_paused(true);
  drain();
  merger_.release(Clock::time_point::max(), [&](PerfRecord& record) { tasks_.handle(record); });
  // A ring tells of its losses only with its next record.
  const std::uint64_t lost = read_counts(opened_.sampling).lost;
  if (lost > lost_records_) events_.push({{}, SamplesLost{lost - lost_records_}});
  opened_ = {};
  rings_ = {};
}

}  // namespace prof::platform
