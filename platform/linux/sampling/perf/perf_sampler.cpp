#include "platform/linux/sampling/perf/perf_sampler.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <ctime>

#include "core/record/perf/record_merger.h"
#include "core/record/polling/wait_poller.h"
#include "platform/linux/sampling/kernel_code.h"
#include "platform/linux/sampling/perf/perf_tracker.h"
#include "platform/linux/sampling/proc_thread.h"
#include "platform/linux/sampling/sleep.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t small_ring_bytes = 1 << 20;  // sixteen samples with full stacks
// Reading an event interrupts the CPU that its thread is on, and there is one for each thread and CPU.
constexpr Chore::Pace clock_reading_pace{.shortest = 200ms, .max_share = 0.005};

// The kernel's timer fires no more often than this, whatever period it reports.
Nanoseconds shortest_period() {
  constexpr Nanoseconds kernel_floor = 10us;  // in perf_swevent_hrtimer
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return std::max(kernel_floor, Nanoseconds(resolution.tv_nsec));
}

class PerfSampler final : public Sampler {
 public:
  PerfSampler(PerfTracker& tracker, const SamplerOptions& options, EventQueue& events)
      : tracker_(tracker), perf_events_(tracker.perf_events()), events_(events) {
    if (options.wall) {
      waits_.emplace(options.period(), real_time(),
                     [](Pid pid, Tid tid) { return std::make_unique<ProcThread>(pid, tid); });
    }
    if (perf_events_.covers_kernel()) {
      for (KernelCodeFound& code : find_kernel_code()) events_.push({{}, std::move(code)});
    }
    if (const std::size_t bytes = perf_events_.rings().sample_bytes; bytes < small_ring_bytes) {
      events_.push({{},
                    Noted{fmt::format("the limit on locked memory leaves only {} KB of sample buffer for each CPU; "
                                      "if samples are lost, raise `ulimit -l`",
                                      bytes >> 10)}});
    }
  }

  void describe(RecordingInfo& info) const override {
    info.system = System::Linux;
    info.sampler = "perf";
    info.covers_kernel = perf_events_.covers_kernel();
  }

  void set_paused(bool paused) override {
    if (paused == perf_events_.is_paused()) return;
    read_clocks();
    perf_events_.set_paused(paused);
    if (waits_) merge(waits_->pause());
  }

  void advance(TimePoint until) override {
    const bool polls_waits = waits_ && !perf_events_.is_paused();
    std::vector<pollfd> rings;
    for (const CpuRings& cpu : perf_events_.rings().cpus) {
      rings.push_back({cpu.samples->descriptor(), POLLIN});
      if (cpu.tasks) rings.push_back({cpu.tasks->descriptor(), POLLIN});
    }
    poll_until(rings, polls_waits ? std::min(until, waits_->due()) : until);

    if (polls_waits) merge(waits_->poll([&] { return tracker_.tasks().threads(); }));
    drain();
    if (std::exchange(may_have_lost_tasks_, false)) catch_up();
    if (reading_clocks_.is_due(Clock::now())) read_clocks();
  }

  void stop() override {
    set_paused(true);
    drain();
    release(TimePoint::max());
    // A ring tells of its losses only with its next record.
    const std::uint64_t lost = perf_events_.read_counts().lost;
    if (lost > lost_samples_) events_.push({{}, SamplesLost{lost - lost_samples_}});
    perf_events_.close();
  }

 private:
  enum class RingKind { Tasks, Samples };

  // Otherwise the records of tasks and mappings share the samples' rings.
  bool has_task_rings() const { return perf_events_.rings().cpus.front().tasks != nullptr; }

  // Samples of waiting go among the kernel's records, so that each follows the mappings that it needs.
  void merge(std::vector<Event> waits) {
    for (Event& event : waits) {
      if (auto* sample = std::get_if<Sampled>(&event.what)) {
        merger_.push({.time = event.time,
                      .pid = sample->pid,
                      .tid = sample->tid,
                      .what = PerfRecord::Sample{std::move(*sample)}});
      } else {
        events_.push(std::move(event));
      }
    }
  }

  void drain() {
    const TimePoint start = Clock::now();
    for (const CpuRings& cpu : perf_events_.rings().cpus) {
      if (cpu.tasks) cpu.tasks->drain([&](std::string_view bytes) { receive(bytes, RingKind::Tasks); });
    }
    for (const CpuRings& cpu : perf_events_.rings().cpus) {
      cpu.samples->drain([&](std::string_view bytes) { receive(bytes, RingKind::Samples); });
    }
    release(start);
  }

  void release(TimePoint until) {
    merger_.release(until, [&](PerfRecord& record) { tracker_.tasks().handle(record); });
  }

  void receive(std::string_view bytes, RingKind ring) {
    std::optional<PerfRecord> record = parse_perf_record(bytes);
    if (!record) return;
    if (auto* sample = std::get_if<PerfRecord::Sample>(&record->what)) {
      auto& period = std::get<std::int64_t>(sample->sampled.value);
      period = std::max(period, shortest_period_.count());
    } else if (auto* mmap = std::get_if<PerfRecord::Mmap>(&record->what)) {
      mmap->mapping = tracker_.files().mapping_of(record->pid, mmap->region, record->time);
    } else if (const auto* lost = std::get_if<PerfRecord::Lost>(&record->what)) {
      if (ring == RingKind::Tasks || !has_task_rings()) may_have_lost_tasks_ = true;
      if (ring == RingKind::Tasks) return;
      lost_samples_ += lost->count;
    }
    merger_.push(std::move(*record));
  }

  void catch_up() {
    if (has_task_rings()) {
      events_.push({Clock::now(), Noted{"the kernel dropped records of threads or mappings, which were then read from "
                                        "/proc; some code of that moment may lack names"}});
    }
    tracker_.catch_up_with_proc();
  }

  void read_clocks() {
    const TimePoint start = Clock::now();
    perf_events_.close_ended();
    if (const std::optional<CpuTime> used = tracker_.used()) events_.push({start, CpuClockRead{*used}});
    reading_clocks_.done(start, Clock::now());
  }

  PerfTracker& tracker_;
  PerfEventSet& perf_events_;
  EventQueue& events_;
  Nanoseconds shortest_period_ = shortest_period();
  RecordMerger merger_;
  std::optional<WaitPoller> waits_;
  Chore reading_clocks_{clock_reading_pace};
  bool may_have_lost_tasks_ = false;
  std::uint64_t lost_samples_ = 0;  // that the rings have told of
};

}  // namespace

SamplingBackend make_perf_sampler(const SamplerOptions& options, EventQueue& events) {
  auto tracker = std::make_unique<PerfTracker>(options, events);
  auto sampler = std::make_unique<PerfSampler>(*tracker, options, events);
  return {std::move(tracker), std::move(sampler)};
}

}  // namespace prof::platform
