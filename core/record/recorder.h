#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/calls/forked_heirs.h"
#include "core/calls/unheld_programs.h"
#include "core/profile/interner.h"
#include "core/record/event.h"
#include "core/record/joining/live_joiner.h"
#include "core/record/mixed_stacks.h"
#include "core/record/process_table.h"
#include "core/record/source_table.h"
#include "core/record/time_ledger.h"
#include "core/record/unwind_ahead.h"

namespace prof {

// Turns a sampler's events into a profile. It assumes that each process's events come in time order; a sample that
// overtakes its mapping shows as code in no file.
class Recorder {
 public:
  Recorder(Profile& profile, std::unique_ptr<Unwinder> unwinder, TimePoint start, ReadLiveStack read_live_stack = {});

  void handle(const Event& event);
  // The same for each in turn, with so many other threads to share the unwinding.
  void handle(std::span<const Event> events, std::size_t helpers);
  // Between events. While it returns true, it should be called every LiveJoiner::read_interval.
  bool read_live_stacks(const TimeSource& time) { return live_joiner_.read_stacks(time); }
  // After the last event, in this order. The second may wait for runtimes to list their code; others do so as they end.
  void settle_stacks() { live_joiner_.settle_all(); }
  void end_jit_requests() { sources_.end_jit_requests(); }
  void name_jit_code();
  // The same at any time before that, from what the runtimes have listed so far.
  void name_jit_code_so_far() { sources_.name_jit_code(profile_, start_, JitNaming::SoFar); }

  // Of each sampled module, for as long as this object lives.
  std::map<ModuleId, HeldFiles> held_files() const { return sources_.held_files(); }

  // For a profile whose tables have been written, and whose samples and ready times have been dropped: lets new threads
  // and processes take the IDs of ended ones. The second tells which have, since it was last called.
  void recycle_task_ids();
  TaskIds take_reused_task_ids() { return processes_.take_reused_ids(); }
  // For a profile that has no samples and goes to no file: drops the stacks that no sample in hand has.
  void forget_stacks();

 private:
  Nanoseconds since_start(TimePoint time) const;

  void apply(const CodeMapped& event, Nanoseconds time);
  void apply(const GeneratedCodeOpened& event, Nanoseconds time);
  void apply(const KernelCodeFound& event, Nanoseconds time);
  void apply(const Sampled& event, Nanoseconds time);
  void apply(const SamplesWeighed& event, Nanoseconds time);
  void apply(const SamplesLost& event, Nanoseconds time);
  void apply(const EventsCounted& event, Nanoseconds time);
  void apply(const CpuUsed& event, Nanoseconds time);
  void apply(const WasReady& event, Nanoseconds time);
  void apply(const ThreadEnded& event, Nanoseconds time);
  void apply(const PausedFor& event, Nanoseconds time);
  void apply(const ProcessEnded& event, Nanoseconds time);
  void apply(const ProbesPlaced& event, Nanoseconds time);
  void apply(const ProbeEdgesKnown& event, Nanoseconds time);
  void apply(const CountingBegan& event, Nanoseconds time);
  void apply(const CallsCounted& event, Nanoseconds time);
  void apply(const CommandHeld& /*event*/, Nanoseconds /*time*/) {}
  void apply(const CallsMissed& event, Nanoseconds time);
  void apply(const Noted& event, Nanoseconds time);
  template <class Change>
  void apply(const Change& event, Nanoseconds /*time*/) {
    processes_.apply(event);
  }

  void keep(const Sample& sample);
  StackId unseen_stack(UnseenCause cause);
  Frame frame_of(const UnwoundFrame& frame);
  Frame frame_at(const AddressSpace& space, std::uint64_t address);
  Sample locate(const Sampled& event, Nanoseconds time);
  void find_stack(const Sampled& event, const CapturedStack& captured, Sample& sample);
  std::optional<Cut> unwind(const AddressSpace& space, const ThreadSnapshot& snapshot, LastWalk& last_walk);
  void link_frames();
  std::optional<StackId> stack_with_interpreter(const InterpreterStack& python, bool is_whole);
  bool entered_kernel_for_probe(const CapturedStack& captured) const;
  bool is_in_probe(const UnwoundFrame& innermost);
  StackId lone_frame(StackId root, ModuleId module);

  Profile& profile_;
  TimePoint start_;
  Interner interner_;
  RuntimeNames runtime_names_{profile_, interner_};
  MixedStacks mixed_stacks_{interner_, runtime_names_};
  ProcessTable processes_;
  TimeLedger ledger_;
  LiveJoiner live_joiner_;
  SourceTable sources_;
  UnwindAhead ahead_;
  UnwoundStack* unwound_ahead_ = nullptr;  // of the event in hand
  std::unordered_map<Tid, std::vector<Sample>> unweighed_;
  std::unordered_map<Tid, std::map<std::uint8_t, Sample>> last_waits_;  // by Sampled::wait_group

  std::optional<ProbesPlaced> probes_;
  std::set<std::pair<ModuleId, std::uint64_t>> probe_edges_;
  struct CountedProcess {
    int modules = 0;          // whose counts are still to come
    AddressSpace last_space;  // once it has ended, for the callers in those counts
  };
  std::unordered_map<Pid, CountedProcess> counted_processes_;
  ForkedHeirs heirs_;
  UnheldPrograms unheld_;

  std::vector<UnwoundFrame> frames_;
  std::vector<StackJoiner::Link> links_;
};

}  // namespace prof
