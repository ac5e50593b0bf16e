#include "core/record/polling/thread_pacer.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds longest_pending = 400ms;  // so that a killed recorder loses little
constexpr Nanoseconds most_unshared = 250ms;
constexpr Nanoseconds two_clock_steps = 32ms;
constexpr std::int64_t stops_in_average = 64;

}  // namespace

ThreadPacer::ThreadPacer(const Reading& baseline, bool is_busy)
    : last_(baseline),
      is_idle_(!is_busy),
      knows_idle_cycles_(!is_busy),
      last_active_(baseline.time),
      due_(baseline.time) {}

bool ThreadPacer::observe(const Reading& reading) {
  const bool clock_moved = reading.cpu > last_.cpu;
  const bool has_cycles = reading.cycles && last_.cycles;
  const bool cycles_moved = has_cycles && *reading.cycles != *last_.cycles;
  may_have_run_ = cycles_moved || !has_cycles;
  if (clock_moved) {
    unshared_ += reading.cpu - last_.cpu;
    clock_moved_ = true;
    last_active_ = reading.time;
  }
  last_ = {reading.time, std::max(reading.cpu, last_.cpu), reading.cycles};

  // Being stopped costs a thread cycles too, so they count only from its first poll as an idle one.
  const bool has_woken = is_idle_ && cycles_moved && knows_idle_cycles_;
  const bool was_idle =
      std::exchange(is_idle_, !clock_moved && !has_woken && (is_idle_ || reading.time - last_active_ >= idle_after));
  has_just_woken_ = was_idle && !is_idle_;
  knows_idle_cycles_ = is_idle_ && (was_idle || !cycles_moved);
  due_ = reading.time + (is_idle_ ? std::clamp<Nanoseconds>((reading.time - last_active_) / 16, 4ms, 100ms) : 0ms);
  return !is_idle_;
}

void ThreadPacer::add_sample(Clock::time_point time, Evidence evidence) {
  if (!may_have_run_ || evidence == Evidence::Waiting) return;
  if (last_.cycles && evidence == Evidence::Running) last_active_ = time;
  // A thread is seen to wake only once it has run, so that one sample favours the end of a burst.
  pending_.push_back({time, has_just_woken_ ? Evidence::Unmoved : evidence});
}

std::optional<ThreadPacer::Weights> ThreadPacer::settle(bool is_last) {
  const bool is_overdue = !pending_.empty() && last_.time - pending_.front().time > longest_pending;
  if (has_just_woken_ && !is_last) return std::nullopt;
  if (!std::exchange(clock_moved_, false) && !is_last && !is_overdue) return std::nullopt;

  // A thread that has not moved is charged only if its clock did, and nothing better explains that.
  const bool has_running = std::ranges::find(pending_, Evidence::Running, &Pending::evidence) != pending_.end();
  if (has_running) std::erase_if(pending_, [](const Pending& sample) { return sample.evidence != Evidence::Running; });

  // The shares are equal. To go by the cycles since the tick before would favour the end of each burst.
  Weights weights;
  auto left = static_cast<std::int64_t>(pending_.size());
  for (const Pending& sample : std::exchange(pending_, {})) {
    const Nanoseconds weight = unshared_ / left--;
    unshared_ -= weight;
    if (weight > 0ns) weights.samples.emplace_back(sample.time, weight);
  }
  if (unshared_ > (is_last ? two_clock_steps : most_unshared)) weights.unseen = std::exchange(unshared_, {});
  return weights;
}

void TickGovernor::add_stop(Nanoseconds length) {
  // One stop during which prof itself lost the CPU says little of the next.
  if (stops_ > 0) length = std::min(length, 4 * usual_stop_);
  usual_stop_ += (length - usual_stop_) / std::min(++stops_, stops_in_average);
}

Nanoseconds TickGovernor::period() const { return std::max(asked_, 5 * usual_stop_); }

bool TickGovernor::has_lowered_rate() const { return stops_ >= stops_in_average && period() > asked_ * 1.1; }

}  // namespace prof
