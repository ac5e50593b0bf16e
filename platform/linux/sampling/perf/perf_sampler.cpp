#include "platform/linux/sampling/perf/perf_sampler.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include <algorithm>
#include <ctime>
#include <list>
#include <map>

#include "core/record/perf/record_merger.h"
#include "core/record/polling/wait_rounds.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/kernel_code.h"
#include "platform/linux/sampling/perf/perf_event.h"
#include "platform/linux/sampling/perf/perf_tracker.h"
#include "platform/linux/sampling/perf/ring_drainer.h"
#include "platform/linux/sampling/proc_thread.h"
#include "platform/linux/sampling/sleep.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t small_ring_bytes = 1 << 20;  // sixteen samples with full stacks
constexpr std::size_t cpus_for_each_drainer = 32;
// A process is recorded as ending a moment before its parent can see that.
constexpr Nanoseconds exit_check_interval = 1ms;
constexpr Nanoseconds longest_exit = 20ms;
// The first reads a file for each process, and the second one for each thread.
constexpr Chore::Pace process_clock_pace{.shortest = 20ms, .max_share = 0.002, .longest = 2s};
constexpr Chore::Pace reporting_pace{.shortest = 250ms, .max_share = 0.002, .longest = 5s};
// A scan of /proc can outlast a small ring. If each loss started one, each would cause the next.
constexpr Chore::Pace catching_up_pace{.shortest = 50ms, .max_share = 0.02, .longest = 5s};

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
      : tracker_(tracker), perf_events_(tracker.perf_events()), events_(events), rate_hz_(options.rate_hz) {
    watched_.push_back({urgent_.get(), POLLIN});
    for (const CpuRings& cpu : perf_events_.rings().cpus) {
      if (cpu.tasks) watched_.push_back({cpu.tasks->descriptor(), POLLIN});
    }
    report_counters();
    if (options.wall) wait_rounds_.emplace(options.period());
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
    info.rate_hz = rate_hz_;
    info.covers_kernel = perf_events_.covers_kernel();
    info.covers_ready = wait_rounds_.has_value();
  }

  void set_paused(bool paused) override {
    if (paused == perf_events_.is_paused()) return;
    if (paused) return pause(false);
    drain();
    report_use(false);
    if (wait_rounds_) tracker_.tasks().start_waits(Clock::now());
    if (perf_events_.has_combined_events()) catch_up();
    perf_events_.set_paused(false);
    may_have_missed_tasks_ = perf_events_.has_combined_events();
  }

  void advance(TimePoint until) override {
    if (!std::exchange(has_begun_, true) && samples_waits()) begin_waits();
    start_drainers();
    if (const TimePoint now = Clock::now(); now < last_exit_ + longest_exit)
      until = std::min(until, now + exit_check_interval);
    poll_until(watched_, samples_waits() ? std::min(until, wait_rounds_->due()) : until);
    if (eventfd_t count = 0; watched_.front().revents != 0) eventfd_read(urgent_.get(), &count);

    if (samples_waits()) wait_rounds_->run_if_due(real_time(), [&](Nanoseconds /*elapsed*/) { look_at_waits(); });
    drain();
    // Combined events record no tasks while they are disabled.
    if (tracker_.take_has_gap() || (perf_events_.is_paused() && perf_events_.has_combined_events()))
      may_have_missed_tasks_ = true;
    if (may_have_missed_tasks_ && catching_up_.is_due(Clock::now())) catch_up();
    tracker_.adapt_to_short_threads();
    perf_events_.repeat_last_change();

    const TimePoint start = Clock::now();
    if (reporting_.is_due(start)) {
      report_use(!perf_events_.is_paused());
      reporting_.done(start, Clock::now());
    } else if (reading_processes_.is_due(start)) {
      tracker_.clocks().read_processes(!perf_events_.is_paused());
      reading_processes_.done(start, Clock::now());
    }
  }

  void stop() override {
    pause(true);
    tracker_.note_skew_by_short_threads();
    drainers_.clear();
    perf_events_.close();
  }

 private:
  using RingKind = RingDrainer::RingKind;

  // Not before a command has been launched, as a process that has started a thread gives its children other signal
  // settings.
  void start_drainers() {
    if (!drainers_.empty()) return;
    const std::span<const CpuRings> cpus = perf_events_.rings().cpus;
    for (std::size_t first = 0; first < cpus.size(); first += cpus_for_each_drainer)
      drainers_.emplace_back(cpus.subspan(first, std::min(cpus.size() - first, cpus_for_each_drainer)), urgent_);
  }

  bool samples_waits() const { return wait_rounds_ && !perf_events_.is_paused(); }

  // The time that an attach took is not part of the recording. A launched command's threads are all still to be told
  // of.
  void begin_waits() {
    if (!tracker_.tasks().pids().empty()) drain();
    tracker_.tasks().start_waits(Clock::now());
  }

  void pause(bool is_last) {
    const bool was_sampling = !perf_events_.is_paused();
    const TimePoint end = Clock::now();
    perf_events_.set_paused(true);
    drain();
    tracker_.tasks().stop_waits(end);
    // A ring tells of its losses only with its next record.
    const std::uint64_t lost = is_last ? perf_events_.lost_samples() : 0;
    if (lost > lost_samples_) events_.push({{}, SamplesLost{lost - lost_samples_}});
    const std::uint64_t of_events = is_last ? perf_events_.counters().lost_samples() : 0;
    if (of_events > lost_event_samples_) events_.push({{}, SamplesLost{of_events - lost_event_samples_, true}});
    report_use(was_sampling, is_last);
  }

  bool do_tasks_share_sample_rings() const {
    return !perf_events_.rings().cpus.front().tasks || perf_events_.has_combined_events();
  }

  // Each look goes among the kernel's records, so that it follows the mappings and the switch that it needs.
  void look_at_waits() {
    // With slack, prof's timer would tend to fire with the target's, just as that wakes. It is set only now, so that a
    // launched command does not inherit it.
    if (inspectors_.empty()) prctl(PR_SET_TIMERSLACK, Nanoseconds(1us).count());
    std::map<std::pair<Pid, Tid>, ProcThread> earlier = std::exchange(inspectors_, {});
    for (const auto& [pid, tid] : tracker_.tasks().threads_to_look_at()) {
      if (auto known = earlier.extract({pid, tid})) inspectors_.insert(std::move(known));
      ProcThread& thread = inspectors_.try_emplace({pid, tid}, pid, tid).first->second;
      PerfRecord::Look look{.start = Clock::now(), .stack = thread.read_blocked_stack()};
      look.ready_clock = thread.clocks().value_or(CpuClocks{}).ready;
      merger_.push({.time = Clock::now(), .pid = pid, .tid = tid, .what = std::move(look)});
    }
  }

  void drain() {
    const TimePoint start = Clock::now();
    start_drainers();
    for (RingDrainer& drainer : drainers_)
      drainer.take([&](PerfRecord&& record, RingKind ring) { receive(std::move(record), ring); });
    merger_.release(start, [&](PerfRecord& record) {
      hold_mapped_file(record);  // of a process whose own start was among these records
      tracker_.tasks().handle(record);
    });
    for (RingDrainer& drainer : drainers_) drainer.free_room();
    if (samples_waits()) tracker_.tasks().report_waits(start);
  }

  void hold_mapped_file(PerfRecord& record) {
    auto* mmap = std::get_if<PerfRecord::Mmap>(&record.what);
    if (mmap && mmap->mapping.end == 0 && !tracker_.tasks().is_of_stranger(record))
      mmap->mapping = tracker_.files().mapping_of(record.pid, mmap->region, record.time);
  }

  void receive(PerfRecord&& record, RingKind ring) {
    record.time += clock_offset_;
    hold_mapped_file(record);
    if (auto* sample = std::get_if<PerfRecord::Sample>(&record.what)) {
      auto& period = std::get<std::int64_t>(sample->sampled.value);
      if (ring == RingKind::Samples) period = std::max(period, shortest_period_.count());
    } else if (const auto* lost = std::get_if<PerfRecord::Lost>(&record.what)) {
      if (ring == RingKind::Events) {
        lost_event_samples_ += lost->count;
        return events_.push({record.time, SamplesLost{lost->count, true}});
      }
      if (ring == RingKind::Tasks || do_tasks_share_sample_rings()) may_have_missed_tasks_ = true;
      if (ring == RingKind::Tasks) {
        return events_.push(
            {record.time, Noted{"the kernel dropped records of threads or mappings, which were then read from "
                                "/proc; some code of that moment may lack names"}});
      }
      lost_samples_ += lost->count;
    } else if (std::holds_alternative<PerfRecord::Exit>(record.what) && number(record.pid) == number(record.tid) &&
               tracker_.tasks().knows(record.pid)) {
      last_exit_ = Clock::now();
    }
    merger_.push(std::move(record));
  }

  void catch_up() {
    const TimePoint start = Clock::now();
    may_have_missed_tasks_ = false;
    tracker_.catch_up_with_proc();
    catching_up_.done(start, Clock::now());
  }

  void report_use(bool counts, bool is_last = false) {
    const TimePoint start = Clock::now();
    tracker_.clocks().read_processes(counts, is_last);
    CpuUsed used = tracker_.clocks().take_use(counts);
    used.is_last = is_last;
    if (is_last) used.stolen = read_stolen_time() - stolen_before_;
    drain();  // the samples of that time must come first
    events_.push({start, std::move(used)});
    report_counters();
    perf_events_.close_ended([&](Pid pid, Tid tid) { return tracker_.tasks().knows(pid, tid); });
  }

  void report_counters() {
    if (perf_events_.counters().empty()) return;
    const auto missed = [&](MetricId metric) { return tracker_.tasks().missed_by_throttling(metric); };
    events_.push({{}, EventsCounted{perf_events_.counters().read(missed)}});
  }

  PerfTracker& tracker_;
  PerfEventSet& perf_events_;
  EventQueue& events_;
  std::uint32_t rate_hz_;
  Descriptor urgent_ = make_event_counter();
  std::vector<pollfd> watched_;  // that, and the rings of tasks
  std::list<RingDrainer> drainers_;
  TimePoint last_exit_;
  Nanoseconds shortest_period_ = shortest_period();
  Nanoseconds clock_offset_ = record_clock_offset();
  Nanoseconds stolen_before_ = read_stolen_time();
  RecordMerger merger_;
  std::optional<WaitRounds> wait_rounds_;
  std::map<std::pair<Pid, Tid>, ProcThread> inspectors_;  // of the last round
  Chore reading_processes_{process_clock_pace};
  Chore reporting_{reporting_pace};
  Chore catching_up_{catching_up_pace};
  bool has_begun_ = false;
  bool may_have_missed_tasks_ = false;
  // That the rings have told of.
  std::uint64_t lost_samples_ = 0;
  std::uint64_t lost_event_samples_ = 0;
};

// The kernel lowers its limit by itself when interrupts are slow, as they are on many virtual machines.
SamplerOptions with_allowed_rate(SamplerOptions options) {
  const std::int64_t highest = read_setting("kernel/perf_event_max_sample_rate").value_or(0);
  if (!options.is_rate_chosen && highest >= 1 && highest < options.rate_hz)
    options.rate_hz = static_cast<std::uint32_t>(highest);
  return options;
}

}  // namespace

SamplingBackend make_perf_sampler(const SamplerOptions& options, EventQueue& events) {
  const SamplerOptions allowed = with_allowed_rate(options);
  auto tracker = std::make_unique<PerfTracker>(allowed, events);
  if (allowed.rate_hz != options.rate_hz) {
    events.push({{},
                 Noted{fmt::format("sampling at {} Hz, as kernel.perf_event_max_sample_rate allows no more",
                                   allowed.rate_hz)}});
  }
  auto sampler = std::make_unique<PerfSampler>(*tracker, allowed, events);
  return {std::move(tracker), std::move(sampler)};
}

}  // namespace prof::platform
