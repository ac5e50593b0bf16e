#include "core/record/polling/polling_sampler.h"

#include <algorithm>

#include "core/record/polling/polling_tracker.h"
#include "core/record/polling/scaled.h"
#include "core/record/polling/wait_rounds.h"

namespace prof {
namespace {

constexpr Chore::Pace reporting_pace{.shortest = std::chrono::milliseconds(250)};

class PollingSampler final : public Sampler {
 public:
  PollingSampler(PollingTracker& tracker, const SamplerOptions& options)
      : tracker_(tracker),
        context_(tracker.context()),
        wait_rounds_(options.period()),
        reading_clocks_(context_.traits.process_clock_pace) {}

  void describe(RecordingInfo& info) const override {
    info.system = context_.traits.system;
    info.sampler = context_.traits.sampler_name;
    info.covers_ready = context_.samples_waits && context_.traits.tells_state;
  }

  void set_paused(bool paused) override {
    if (paused == context_.is_paused) return;
    for (auto& [pid, process] : tracker_.processes()) paused ? process.pause() : process.resume();
    tracker_.read_clocks();
    if (paused) report_use();
    context_.is_paused = paused;
    wait_rounds_.skip();
  }

  void advance(TimePoint until) override {
    for (Stop& stop : tracker_.target().wait_until(context_.is_paused ? until : std::min(until, next_tick_))) {
      const auto process = tracker_.processes().find(stop.pid);
      if (!context_.is_paused && process != tracker_.processes().end()) process->second.handle(std::move(stop));
    }
    const TimePoint woken = context_.time.now();
    // A thread that has been asked to stop may be waiting for prof, so the chores come before the next requests.
    tracker_.refresh();
    if (const TimePoint start = context_.time.now(); reading_clocks_.is_due(start)) {
      tracker_.read_clocks();
      reading_clocks_.done(start, context_.time.now());
    }
    if (reporting_.is_due(context_.time.now())) report_use();
    if (!context_.is_paused && context_.time.now() >= next_tick_) tick(woken);
  }

  void stop() override {
    tracker_.target().release();
    tracker_.finish();
    tracker_.read_clocks();
    report_use(true);
  }

 private:
  // Its lateness is judged at `woken`. If the chores since then counted, each would put off all later ticks.
  void tick(TimePoint woken) {
    auto& processes = tracker_.processes();
    if (context_.samples_waits && context_.traits.reads_blocked_stacks) {
      wait_rounds_.run_if_due(context_.time, [&](Nanoseconds elapsed) {
        for (auto& [pid, process] : processes) process.inspect_waits(elapsed);
      });
    }

    const Nanoseconds period = context_.governor.period();
    const Nanoseconds jitter = std::exchange(jitter_, context_.governor.next_jitter());
    next_tick_ = std::max(next_tick_ + period, woken + scaled(period, context_.traits.least_share_of_period)) + jitter_;
    context_.found_running = 0;
    for (auto& [pid, process] : processes) process.tick(processes.size(), jitter);

    if (context_.governor.has_lowered_rate() && !std::exchange(has_told_of_rate_, true)) {
      context_.events.push(
          {context_.time.now(),
           Noted{"the rate is lowered, so that no thread is stopped for more than a fifth of its time"}});
    }
  }

  void report_use(bool is_last = false) {
    const TimePoint start = context_.time.now();
    CpuUsed used = tracker_.take_use();
    used.is_last = is_last;
    context_.events.push({start, std::move(used)});
    reporting_.done(start, context_.time.now());
  }

  PollingTracker& tracker_;
  PollingContext& context_;
  WaitRounds wait_rounds_;
  Chore reading_clocks_;
  Chore reporting_{reporting_pace};
  TimePoint next_tick_;
  Nanoseconds jitter_{};  // which is part of that
  bool has_told_of_rate_ = false;
};

}  // namespace

SamplingBackend make_polling_sampler(std::unique_ptr<PolledTarget> target, const SamplerOptions& options,
                                     const TimeSource& time, EventQueue& events) {
  auto tracker = std::make_unique<PollingTracker>(std::move(target), options, time, events);
  auto sampler = std::make_unique<PollingSampler>(*tracker, options);
  return {std::move(tracker), std::move(sampler)};
}

}  // namespace prof
