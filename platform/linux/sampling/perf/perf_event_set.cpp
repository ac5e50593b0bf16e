#include "platform/linux/sampling/perf/perf_event_set.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

// The richest sampling event that the kernel gives this user.
perf_event_attr choose_event(std::uint32_t rate_hz) {
  for (const bool with_kernel : {true, false}) {
    for (const std::uint64_t read_format : {std::uint64_t{PERF_FORMAT_LOST}, std::uint64_t{0}}) {
      perf_event_attr event = sampling_event(rate_hz, with_kernel);
      event.read_format = read_format;
      event.disabled = 1;
      if (open_event(event, this_thread, any_cpu)) return event;
    }
  }
  const int reason = errno;
  const Error refusal = perf_refusal(reason, rate_hz);
  if (reason == EACCES || reason == EPERM || reason == ENOSYS || reason == ENOENT || reason == ENODEV)
    throw PerfForbidden(refusal.what(), refusal.hint());
  throw Error(refusal);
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

std::uint64_t lost_by(const std::vector<Descriptor>& events) {
  std::uint64_t lost = 0;
  for (const Descriptor& event : events) {
    struct {
      std::uint64_t value, lost;
    } counts{};
    if (read(event.get(), &counts, sizeof counts) > 0) lost += counts.lost;
  }
  return lost;
}

}  // namespace

PerfEventSet::PerfEventSet(const SamplerOptions& options)
    : sampling_(choose_event(options.rate_hz)),
      counters_(options.events, options.rate_hz, covers_kernel(), sampling_.read_format == PERF_FORMAT_LOST),
      rings_(open_rings(options.rate_hz, !counters_.empty())),
      is_paused_(options.paused) {
  sampling_.context_switch = options.wall;
}

int PerfEventSet::open(int thread, Opened& opened) const {
  const int reason = open_time(thread, opened);
  return reason != 0 ? reason : open_counters(thread, opened);
}

int PerfEventSet::open_counters(int thread, Opened& opened) const {
  return counters_.open(thread, opened.start == Start::AtExec && !is_paused_, rings_, opened.counters);
}

int PerfEventSet::open_time(int thread, Opened& opened) const {
  const bool from_exec = opened.start == Start::AtExec;
  perf_event_attr sampling = opened.is_combined ? with_tasks(sampling_) : sampling_;
  perf_event_attr tasks = with_tasks(silent_event());
  sampling.inherit = tasks.inherit = thread != every_process;
  sampling.disabled = 1;
  sampling.enable_on_exec = from_exec && !is_paused_;
  tasks.disabled = tasks.enable_on_exec = from_exec;
  for (const CpuRings& rings : rings_.cpus) {
    if (!opened.is_combined) {
      Descriptor task_events = open_event(tasks, thread, rings.cpu);
      if (!task_events || !rings.for_tasks().collect(task_events)) return errno;
      opened.tasks.push_back(std::move(task_events));
    }
    Descriptor samples = open_event(sampling, thread, rings.cpu);
    if (!samples || !rings.samples->collect(samples)) return errno;
    opened.sampling.push_back(std::move(samples));
  }
  return 0;
}

void PerfEventSet::keep(Opened opened) {
  if (opened.start == Start::WhenKept && !is_paused_ && cpu_wide_.empty()) set_enabled(opened.sampling, true);
  counters_.keep(std::move(opened.counters), opened.start == Start::WhenKept && !is_paused_);
  if (opened.start == Start::WhenKept && !is_paused_) changed_at_ = Clock::now();
  opened_.is_combined = opened_.is_combined || opened.is_combined;
  std::ranges::move(opened.sampling, std::back_inserter(opened_.sampling));
  std::ranges::move(opened.tasks, std::back_inserter(opened_.tasks));
}

void PerfEventSet::set_paused(bool paused) {
  is_paused_ = paused;
  set_enabled(cpu_wide_.empty() ? opened_.sampling : cpu_wide_, !paused);
  counters_.set_enabled(!paused);
  changed_at_ = Clock::now();
}

void PerfEventSet::repeat_last_change() {
  constexpr std::chrono::milliseconds longest_fork{10};
  if (!changed_at_ || Clock::now() < *changed_at_ + longest_fork) return;
  changed_at_.reset();
  set_enabled(opened_.sampling, !is_paused_ && cpu_wide_.empty());
  counters_.set_enabled(!is_paused_);
}

void PerfEventSet::protect_spawner(Pid pid, Tid tid) {
  spawners_[{pid, tid}] = open_event(silent_event(), static_cast<int>(tid), any_cpu);
}

std::vector<std::uint64_t> PerfEventSet::sample_whole_cpus() {
  perf_event_attr sampling = sampling_;
  sampling.disabled = 1;
  std::vector<Descriptor> events;
  std::vector<std::uint64_t> ids;
  for (const CpuRings& rings : rings_.cpus) {
    const Descriptor& event = events.emplace_back(open_event(sampling, every_process, rings.cpu));
    if (!event || !rings.samples->collect(event) || ioctl(event.get(), PERF_EVENT_IOC_ID, &ids.emplace_back()) != 0)
      return {};
  }
  cpu_wide_ = std::move(events);
  // In this order, because a context switch that is recorded twice does no harm, and one that is missed does.
  set_enabled(cpu_wide_, !is_paused_);
  set_enabled(opened_.sampling, false);
  changed_at_ = Clock::now();
  return ids;
}

void PerfEventSet::close_ended(const std::function<bool(Pid, Tid)>& is_alive) {
  take_ended(opened_.tasks);
  counters_.close_ended();
  lost_by_ended_ += lost_by(take_ended(opened_.sampling));
  std::erase_if(spawners_, [&](const auto& entry) { return !is_alive(entry.first.first, entry.first.second); });
}

std::uint64_t PerfEventSet::lost_samples() const {
  return lost_by_ended_ + lost_by(opened_.sampling) + lost_by(cpu_wide_);
}

void PerfEventSet::close() {
  spawners_.clear();
  cpu_wide_.clear();
  opened_ = {};
  counters_.close();
  rings_ = {};
}

}  // namespace prof::platform
