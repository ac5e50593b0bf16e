#include "core/export/firefox/tracks.h"

#include <algorithm>
#include <map>

#include "core/export/time_range.h"

namespace prof::firefox {
namespace {

// A sampling period, unless thousands of idle threads would then make the file too large to load.
Nanoseconds wait_slice_length(const Selection& selection) {
  constexpr std::int64_t most_added_slices = 100'000;
  return std::max(selection.profile().info.period(), Nanoseconds(selection.total().with_waiting() / most_added_slices));
}

void add_wait(Track& track, const Slice& wait, Nanoseconds slice_length) {
  const std::int64_t count = std::max<std::int64_t>(wait.length / slice_length, 1);
  const Nanoseconds step = wait.length / count;
  for (std::int64_t index = 0; index < count; ++index) {
    Slice& slice = track.slices.emplace_back(wait);
    slice.start = wait.start + index * step;
    slice.length = index + 1 < count ? step : wait.end() - slice.start;
  }
}

void add_samples(const Selection& selection, Table<ThreadId, Track>& tracks) {
  const TimeRange range = chosen_range(selection);
  const Nanoseconds slice_length = wait_slice_length(selection);
  for (const Sample& sample : selection.profile().samples) {
    const std::optional<StackTotal> kept = selection.total_of(sample);
    if (!kept) continue;
    Track& track = tracks[sample.thread];
    track.cost += kept->cost;
    Slice slice{sample.time, Nanoseconds(kept->cost.with_waiting()), sample.stack, kept->cut_after,
                sample.metric == waiting_time};
    if (is_event(sample.metric)) slice.events = std::exchange(slice.length, {}).count();
    if (slice.is_waiting) {
      // Its length has been clipped to the range already.
      slice.start = std::max(std::min(sample.time, range.to) - slice.length, range.from);
      add_wait(track, slice, slice_length);
    } else {
      track.slices.push_back(slice);
    }
  }
}

// A timed call has only the system's ID of its thread. Several threads can have had that: before and after an exec, in
// merged recordings, or because the system used it again. The call's is the one whose samples lie nearest in time.
class ThreadFinder {
 public:
  explicit ThreadFinder(const Profile& profile) : lives_(profile.threads.size()) {
    for (const Sample& sample : profile.samples) {
      std::optional<TimeRange>& life = lives_[sample.thread];
      if (!life) {
        life = {sample.time, sample.time};
        threads_[profile.threads[sample.thread].tid].push_back(sample.thread);
      }
      life = {std::min(life->from, sample.time), std::max(life->to, sample.time)};
    }
  }

  std::optional<ThreadId> thread_of(const SlowCall& call) const {
    const auto threads = threads_.find(call.tid);
    if (threads == threads_.end()) return std::nullopt;
    return std::ranges::min(threads->second, {}, [&](ThreadId thread) {
      const TimeRange life = lives_[thread].value_or(TimeRange{});
      return std::max(life.from - call.end(), call.start - life.to);
    });
  }

 private:
  Table<ThreadId, std::optional<TimeRange>> lives_;
  std::map<Tid, std::vector<ThreadId>> threads_;
};

}  // namespace

std::vector<Track> tracks_of(const Selection& selection) {
  const Profile& profile = selection.profile();
  Table<ThreadId, Track> sampled;
  for (const ThreadId id : profile.threads.ids()) sampled.add({id, profile.threads[id].tid});
  add_samples(selection, sampled);

  std::map<Tid, Track> never_sampled;
  const ThreadFinder finder(profile);
  for (const SlowCall& call : selection.slow_calls().calls) {
    const std::optional<ThreadId> thread = finder.thread_of(call);
    if (!thread) {
      never_sampled.try_emplace(call.tid, Track{.tid = call.tid}).first->second.calls.push_back(call);
    } else if (selection.resolved().threads[*thread]) {
      sampled[*thread].calls.push_back(call);
    }
  }

  std::vector<Track> tracks;
  for (const ThreadId id : sampled.ids()) {
    if (!sampled[id].slices.empty() || !sampled[id].calls.empty()) tracks.push_back(std::move(sampled[id]));
  }
  for (auto& [tid, track] : never_sampled) tracks.push_back(std::move(track));
  for (Track& track : tracks) {
    std::ranges::stable_sort(track.slices, {}, &Slice::start);
    std::ranges::stable_sort(track.calls, {}, &SlowCall::start);
  }
  return tracks;
}

}  // namespace prof::firefox
