#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "core/base/chore.h"
#include "core/profile/interner.h"
#include "core/record/joining/stack_watch.h"

namespace prof {

// Completes the stacks that were cut for lack of memory, from looks at their threads while those run on. Every sample
// enters the profile through it. One that is cut waits here for the looks that follow it, and so that each thread's
// samples stay in order, the later ones of its thread wait behind it.
class LiveJoiner {
 public:
  static constexpr std::chrono::milliseconds read_interval{4};

  using FrameOf = std::function<Frame(const UnwoundFrame&)>;

  // Without `read`, every sample passes at once.
  LiveJoiner(Profile& profile, Interner& interner, TimePoint start, ReadLiveStack read, FrameOf frame_of)
      : profile_(profile), interner_(interner), start_(start), read_(std::move(read)), frame_of_(std::move(frame_of)) {}

  // For each sample of running time, before add(). It has so many kernel frames inside those that were unwound.
  void see(ThreadId thread, const UnwoundSample& sample, std::size_t kernel_frames, Unwinder& unwinder);
  void add(const Sample& sample);

  // Reads the stacks of the threads that need it, if that is due. Returns whether there are any.
  bool read_stacks(const TimeSource& time);
  // Lets through the samples that no event after that time can tell more about.
  void settle(Nanoseconds time);
  void settle_all();
  // For when the profile's stacks have been given other IDs.
  void renumber_stacks(const std::function<StackId(StackId)>& new_id);
  // Those that it knows anything of.
  std::vector<ThreadId> threads() const;

 private:
  struct CutSample {
    Nanoseconds time{};
    std::uint32_t own_frames = 0;
    std::vector<UnwoundFrame> outermost;
  };
  struct JoinedThread {
    StackWatch watch;
    std::deque<CutSample> cuts;
    std::deque<Sample> held;
  };

  void release(JoinedThread& thread, Nanoseconds until);
  void join(Sample& sample, const CutSample& cut, CallerEvidence& evidence);
  StackId callers_of(const CallerEvidence::Verdict& verdict);
  StackId with_callers(StackId stack, std::uint32_t own_frames, StackId callers);

  Profile& profile_;
  Interner& interner_;
  TimePoint start_;
  ReadLiveStack read_;
  FrameOf frame_of_;
  Chore reading_{
      {.shortest = read_interval, .max_share = 0.03, .longest = CallerEvidence::reach, .has_steady_cost = true}};
  Nanoseconds settled_{};
  std::map<ThreadId, JoinedThread> threads_;
  FlatMap<std::uint64_t, StackId> callers_by_hash_;
  std::vector<FrameId> own_frames_;
};

}  // namespace prof
