#include "platform/linux/sampling/ptrace/polled_process.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_stack_copy = 256 << 10;

}  // namespace

PolledProcess::PolledProcess(Pid pid, bool is_new, MappedFiles& files, EventQueue& events)
    : pid_(pid), files_(files), events_(events), start_ticks_(read_status(pid).value_or(TaskStatus{}).start_ticks) {
  read_mappings();
  list_threads(is_new, nullptr);
}

std::vector<Tid> PolledProcess::threads() const {
  std::vector<Tid> tids;
  tids.reserve(threads_.size());
  for (const auto& entry : threads_) tids.push_back(entry.first);
  return tids;
}

int PolledProcess::tick(ThreadStopper& stopper) {
  const Clock::time_point now = Clock::now();
  int refusal = 0;
  for (auto& [tid, thread] : threads_) {
    if (now < thread.due || stopper.is_pending(tid)) continue;
    const ThreadActivity activity = thread.probe.activity().value_or(thread.seen);
    used_ += activity.cpu_time - thread.seen.cpu_time;
    if (std::exchange(thread.seen, activity) != activity) thread.last_active = now;
    if (now - thread.last_active > 50ms) {
      thread.due = now + 10ms;
    } else if (thread.probe.is_runnable()) {
      if (const int reason = stopper.request(pid_, tid); reason != 0 && reason != ESRCH && thread.probe.is_runnable())
        refusal = reason;
    }
  }
  return refusal;
}

bool PolledProcess::sample(Tid tid, const Registers& registers, bool in_call) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return false;
  PolledThread& thread = found->second;
  const ThreadActivity activity = thread.probe.activity().value_or(thread.seen);
  // One that had just been woken, and was waiting for a CPU, did not use its time in that call.
  if (activity.cpu_time <= thread.charged || (in_call && activity.switches != thread.seen.switches)) return true;

  const std::uint64_t rsp = registers[Register::Rsp];
  const auto region = std::ranges::upper_bound(regions_, rsp, {}, &MemoryRegion::end);
  const bool is_known = region != regions_.end() && region->start <= rsp;
  ThreadSnapshot snapshot{
      registers, read_stack(tid, rsp, std::min(largest_stack_copy, is_known ? region->end - rsp : largest_stack_copy))};
  hold({Clock::now(), ThreadSampled{pid_, tid, activity.cpu_time - std::exchange(thread.charged, activity.cpu_time),
                                    running_time, std::move(snapshot)}});
  return true;
}

std::vector<Pid> PolledProcess::refresh(bool is_forced) {
  const Clock::time_point start = Clock::now();
  std::vector<Pid> children;
  if (has_ended_ || (start < next_refresh_ && !is_forced)) return children;
  const std::optional<TaskStatus> status = read_status(pid_);
  has_ended_ = !status || status->start_ticks != start_ticks_ || (status->has_ended() && status->threads <= 1);
  if (!has_ended_ && (!held_.empty() || is_forced)) read_mappings();
  for (Event& event : std::exchange(held_, {})) events_.push(std::move(event));
  if (has_ended_) {
    events_.push({start, ProcessEnded{pid_}});
  } else {
    list_threads(true, &children);
  }
  next_refresh_ = start + std::clamp<Nanoseconds>(30 * (Clock::now() - start), 4ms, 200ms);
  return children;
}

void PolledProcess::list_threads(bool are_new, std::vector<Pid>* children) {
  const Clock::time_point now = Clock::now();
  std::map<Tid, PolledThread> live;
  for (const Tid tid : platform::list_threads(pid_)) {
    if (auto known = threads_.extract(tid)) {
      live.insert(std::move(known));
    } else {
      ThreadProbe probe(pid_, tid);
      const ThreadActivity baseline = are_new ? ThreadActivity{} : probe.activity().value_or(ThreadActivity{});
      live.emplace(tid, PolledThread{std::move(probe), "", baseline, baseline.cpu_time, now});
    }
    PolledThread& thread = live.at(tid);
    if (now - thread.last_active > 250ms) continue;
    std::string name = read_file(proc_path(pid_, tid, "comm")).value_or("");
    if (name.ends_with('\n')) name.pop_back();
    if (!name.empty() && name != thread.name) events_.push({now, ThreadRenamed{pid_, tid, thread.name = name}});
    const std::string list = children ? read_file(proc_path(pid_, tid, "children")).value_or("") : "";
    for (std::string_view rest = list; const std::uint64_t child = take_number(rest);)
      children->push_back(static_cast<Pid>(child));
  }
  for (const auto& ended : threads_) events_.push({now, ThreadEnded{pid_, ended.first}});
  threads_ = std::move(live);
}

void PolledProcess::read_mappings() {
  const Clock::time_point now = Clock::now();
  std::vector<MemoryRegion> regions = read_regions(pid_).value_or(std::vector<MemoryRegion>{});
  if (regions.empty() || regions == regions_) return;

  std::error_code ignored;
  if (std::string program = std::filesystem::read_symlink(proc_path(pid_, "exe"), ignored);
      without_deleted_mark(program) != program_) {
    program_ = without_deleted_mark(program);
    for (Event& event : std::exchange(held_, {})) events_.push(std::move(event));
    events_.push({now, ProcessStarted{pid_, process_name(pid_, read_status(pid_).value_or(TaskStatus{}))}});
    for (auto& entry : threads_) entry.second.name.clear();
    regions_.clear();
  }

  // It is not known whether a change came before the samples or after. So code that has gone is taken away before
  // them, and code that took its place is added after them.
  const auto is_in = [](const std::vector<MemoryRegion>& list, const MemoryRegion& region) {
    const auto same = std::ranges::lower_bound(list, region.start, {}, &MemoryRegion::start);
    return same != list.end() && std::tie(same->start, same->end, same->inode, same->is_code) ==
                                     std::tie(region.start, region.end, region.inode, region.is_code);
  };
  std::vector<MemoryRegion> gone;
  std::ranges::copy_if(regions_, std::back_inserter(gone),
                       [&](const MemoryRegion& old) { return old.is_code && old.inode != 0 && !is_in(regions, old); });
  for (const MemoryRegion& old : gone) events_.push({now, CodeUnmapped{pid_, old.start, old.end}});
  for (const MemoryRegion& region : regions) {
    if (!region.is_code || is_in(regions_, region)) continue;
    Event mapped{now, CodeMapped{pid_, files_.mapping_of(pid_, region)}};
    if (std::ranges::any_of(
            gone, [&](const MemoryRegion& old) { return old.start < region.end && region.start < old.end; })) {
      hold(std::move(mapped));
    } else {
      events_.push(std::move(mapped));
    }
  }
  regions_ = std::move(regions);
}

void PolledProcess::restart() {
  list_threads(false, nullptr);
  for (auto& [tid, thread] : threads_) {
    thread.seen = thread.probe.activity().value_or(thread.seen);
    thread.charged = thread.seen.cpu_time;
    thread.last_active = Clock::now();
  }
}

}  // namespace prof::platform
