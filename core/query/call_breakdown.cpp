#include "core/query/call_breakdown.h"

#include <algorithm>
#include <set>

#include "core/query/events.h"

namespace prof {
namespace {

// In sampling periods. A shorter call has no sample or one by chance, which says nothing of how long it ran.
constexpr int shortest_sampled_call = 2;
constexpr int shortest_well_sampled_call = 10;

template <class Row>
auto first_from(const std::vector<const Row*>& rows, Nanoseconds time) {
  return std::ranges::lower_bound(rows, time, {}, &Row::time);
}

// The sampler can have fallen short of the rate that was asked for.
Nanoseconds real_period(const Profile& profile, Nanoseconds running, std::int64_t samples) {
  constexpr Nanoseconds longest = std::chrono::hours(1);  // a damaged file can hold any values
  const Nanoseconds achieved = samples > 0 ? running / samples : Nanoseconds{};
  return std::clamp(std::max(profile.info.period(), achieved), Nanoseconds(1), longest);
}

}  // namespace

CallBreakdowns::CallBreakdowns(const Selection& selection, std::span<const SlowCall> calls)
    : profile_(selection.profile()), period_() {
  for (const SlowCall& call : calls) timelines_[call.tid];
  Table<ThreadId, Timeline*> timeline_of(profile_.threads.size());
  for (const ThreadId id : profile_.threads.ids()) {
    const auto found = timelines_.find(profile_.threads[id].tid);
    if (found == timelines_.end()) continue;
    timeline_of[id] = &found->second;
    found->second.thread = id;
  }

  Nanoseconds running{};
  std::int64_t samples = 0;
  for (const Sample& sample : profile_.samples) {
    const bool is_running = sample.metric == running_time && !selection.is_unseen(sample);
    if (is_running) {
      running += sample.duration();
      ++samples;
    }
    Timeline* timeline = timeline_of[sample.thread];
    if (timeline && is_running) timeline->running.push_back(&sample);
    if (timeline && sample.metric == waiting_time) timeline->waits.push_back(&sample);
    if (timeline && sample.metric == selection.resolved().event) timeline->events.push_back(&sample);
  }
  period_ = real_period(profile_, running, samples);
  for (const ReadyTime& ready : profile_.ready_times) {
    if (Timeline* timeline = timeline_of[ready.thread]) timeline->ready_times.push_back(&ready);
  }
  for (auto& [tid, timeline] : timelines_) {
    std::ranges::stable_sort(timeline.running, {}, &Sample::time);
    std::ranges::stable_sort(timeline.waits, {}, &Sample::time);
    std::ranges::stable_sort(timeline.events, {}, &Sample::time);
    std::ranges::stable_sort(timeline.ready_times, {}, &ReadyTime::time);
  }
}

Nanoseconds CallBreakdowns::blocked_in(const Timeline& timeline, const SlowCall& call) {
  std::set<StackId> stacks;
  Nanoseconds blocked{};
  for (auto next = first_from(timeline.waits, call.start); next != timeline.waits.end(); ++next) {
    const Sample& wait = **next;
    const Nanoseconds part = std::min(wait.time, call.end()) - std::max(wait.time - wait.duration(), call.start);
    if (wait.time <= call.end()) stacks.insert(wait.stack);
    if (wait.time > call.end() && part <= Nanoseconds{}) break;
    if (stacks.contains(wait.stack)) blocked += part;
  }
  return std::min(blocked, call.length);
}

// A sum lies before its time, so the first one after the call can belong to it too.
Nanoseconds CallBreakdowns::ready_around(const Timeline& timeline, const SlowCall& call) {
  Nanoseconds sum{};
  for (auto ready = first_from(timeline.ready_times, call.start); ready != timeline.ready_times.end(); ++ready) {
    sum += (*ready)->length;
    if ((*ready)->time >= call.end()) break;
  }
  return sum;
}

CallBreakdown CallBreakdowns::of(const SlowCall& call) const {
  const Timeline& timeline = timelines_.at(call.tid);
  CallBreakdown parts{.thread = timeline.thread,
                      .unknown = call.length,
                      .is_rough = call.length < shortest_well_sampled_call * period_};
  Nanoseconds running{};
  for (auto next = first_from(timeline.running, call.start); next != timeline.running.end(); ++next) {
    if ((*next)->time > call.end()) break;
    parts.thread = (*next)->thread;  // a TID can have been used again
    running += (*next)->duration();
    ++parts.samples;
  }
  for (auto next = first_from(timeline.events, call.start);
       next != timeline.events.end() && (*next)->time <= call.end(); ++next)
    parts.events += scaled_value(profile_, **next);
  const auto take = [&](Nanoseconds time) {
    time = std::min(time, parts.unknown);
    parts.unknown -= time;
    return time;
  };
  const bool is_sampled = timeline.thread && call.length >= shortest_sampled_call * period_;
  const Nanoseconds blocked = blocked_in(timeline, call);
  if (blocked > Nanoseconds{} || (is_sampled && profile_.info.covers_waiting)) parts.blocked = take(blocked);
  if (!is_sampled) return parts;

  // It is not known when samples were lost, so any gap in a call may be where they were.
  const bool may_lack_samples = profile_.totals.lost_samples > 0;
  if (parts.samples > 0 || !may_lack_samples) parts.running = take(running);
  if (!profile_.info.covers_ready) return parts;
  // A rest of less than a period can be running time that fell between two samples.
  const Nanoseconds ready = ready_around(timeline, call);
  if (!may_lack_samples && (ready == Nanoseconds{} || parts.unknown > period_)) parts.preempted = take(ready);
  return parts;
}

}  // namespace prof
