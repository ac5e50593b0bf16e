#include "core/record/live/live_window.h"

#include "core/profile/stack_copier.h"

namespace prof {
namespace {

// Gathers the samples of several profiles that share their module IDs, with just the stacks and threads that they use.
class SampleGatherer {
 public:
  explicit SampleGatherer(Profile& into) : into_(into), interner_(into) {}

  void add(const Profile& part) {
    StackCopier stacks(part.stacks, interner_, [&](FrameId frame) { return interner_.intern(part.frames[frame]); });
    std::map<ThreadId, ThreadId> threads;
    const auto copy_thread = [&](ThreadId id) {
      const auto [entry, is_new] = threads.try_emplace(id);
      if (is_new) entry->second = thread_like(part.threads[id], part.processes[part.threads[id].process]);
      return entry->second;
    };
    for (Sample sample : part.samples) {
      sample.stack = stacks.copy(sample.stack);
      sample.thread = copy_thread(sample.thread);
      into_.samples.push_back(sample);
    }
    for (const ReadyTime& ready : part.ready_times)
      into_.ready_times.push_back({ready.time, copy_thread(ready.thread), ready.length});
  }

 private:
  // A thread gets the last name that it has had.
  ThreadId thread_like(const Thread& thread, const Process& process) {
    const auto [known_process, is_new_process] = processes_.try_emplace({process.pid, process.name});
    if (is_new_process) known_process->second = into_.processes.add(process);
    const auto [known, is_new] = threads_.try_emplace({known_process->second, thread.tid});
    if (is_new) known->second = into_.threads.add({known_process->second, thread.tid});
    into_.threads[known->second].name = thread.name;
    return known->second;
  }

  Profile& into_;
  Interner interner_;
  std::map<std::pair<Pid, std::string>, ProcessId> processes_;
  std::map<std::pair<ProcessId, Tid>, ThreadId> threads_;
};

}  // namespace

void LiveWindow::add(const Profile& profile, Nanoseconds now,
                     const std::function<std::map<ModuleId, HeldFiles>()>& held_files) {
  auto slice = std::make_shared<Slice>();
  slice->profile.info = profile.info;
  slice->profile.totals = profile.totals;
  slice->profile.metrics = profile.metrics;
  slice->from = std::exchange(last_added_, now);
  slice->to = now;
  slice->lost_samples = profile.totals.lost_samples - std::exchange(lost_samples_, profile.totals.lost_samples);
  SampleGatherer(slice->profile).add(profile);
  names_.want(profile, slice->profile.frames, held_files);

  const std::lock_guard lock(mutex_);
  if (contents_.modules->size() != profile.modules.size())
    contents_.modules = std::make_shared<Table<ModuleId, Module>>(profile.modules);
  contents_.slices.push_back(std::move(slice));
  while (contents_.slices.front()->to <= now - length_) contents_.slices.pop_front();
}

void LiveWindow::set_runtime_names(const std::map<ModuleId, ModuleSymbols>& symbols) {
  auto copy = std::make_shared<const std::map<ModuleId, ModuleSymbols>>(symbols);
  const std::lock_guard lock(mutex_);
  contents_.runtime_names = std::move(copy);
}

LiveWindow::Snapshot LiveWindow::snapshot() const {
  const Contents contents = [&] {
    const std::lock_guard lock(mutex_);
    return contents_;
  }();
  if (contents.slices.empty()) return {};
  const Slice& last = *contents.slices.back();
  Snapshot result{
      {last.profile.info, last.profile.totals, last.profile.metrics}, contents.slices.front()->from, last.to};
  Profile& profile = result.profile;
  profile.modules = *contents.modules;
  // These are sums since the start, which the window's samples cannot be held against.
  profile.totals.cpu_clock.reset();
  for (const MetricId id : profile.metrics.ids()) profile.metrics[id].counted.reset();
  profile.totals.lost_samples = 0;
  profile.totals.duration = last.to;
  SampleGatherer gatherer(profile);
  for (const std::shared_ptr<const Slice>& slice : contents.slices) {
    gatherer.add(slice->profile);
    profile.totals.lost_samples += slice->lost_samples;
  }
  // A wait is told of when it ends, and can have begun long before the window did.
  for (Sample& sample : profile.samples) {
    if (sample.metric == waiting_time)
      sample.value = std::clamp(sample.time - result.from, Nanoseconds{}, sample.duration()).count();
  }
  std::erase_if(profile.samples, [](const Sample& sample) { return sample.value == 0; });

  if (contents.runtime_names) profile.symbols = *contents.runtime_names;
  const Table<FrameId, bool> is_pending = names_.name(profile);
  const auto pending = std::ranges::count_if(
      profile.samples, [&](const Sample& sample) -> bool { return is_pending[profile.stacks[sample.stack].frame]; });
  if (pending > 0) result.unnamed_share = static_cast<double>(pending) / static_cast<double>(profile.samples.size());
  return result;
}

}  // namespace prof
