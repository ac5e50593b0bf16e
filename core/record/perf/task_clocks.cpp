#include "core/record/perf/task_clocks.h"

#include <fmt/core.h>

namespace prof {
namespace {

// A process is also without events for the moment before the record of its exec.
constexpr int readings_to_be_sure = 3;

}  // namespace

void TaskClocks::leave_out_earlier_time(Pid pid, Tid tid) {
  thread_clocks_[tid] = read_thread_(pid, tid).value_or(Nanoseconds{});
}

void TaskClocks::read_processes(bool counts, bool is_last) {
  for (const Pid pid : tasks_.pids()) {
    if (!family_.is_recorded(pid)) family_.add(pid, EarlierTime::Counted);
  }
  const FamilyClock::Gains gains = family_.read_all();
  std::erase_if(without_events_,
                [&](const auto& entry) { return tasks_.knows(entry.first) || !gains.processes.contains(entry.first); });
  if (!counts) return;

  of_unread_children_ = of_unread_children_ + gains.unread_children;
  Nanoseconds in_kernel = gains.unread_children.system;
  for (const auto& [pid, process] : gains.processes) {
    gains_[pid] = gains_[pid] + process.time;
    if (without_events_.contains(pid) || (process.is_alive && !tasks_.knows(pid))) {
      add_time_without_events(pid, process.time, is_last);
    } else if (process.was_ending && !tasks_.knows(pid)) {
      out_of_sight_[UnseenCause::Exiting] += process.time.total();
    } else {
      in_kernel += process.time.system;
    }
  }
  if (!covers_kernel_) out_of_sight_[UnseenCause::KernelTime] += in_kernel;
}

void TaskClocks::add_time_without_events(Pid pid, CpuTime time, bool is_last) {
  WithoutEvents& process = without_events_[pid];
  process.time = process.time + time;
  if (++process.readings < readings_to_be_sure && !is_last) return;
  out_of_sight_[UnseenCause::Refused] += std::exchange(process.time, {}).total();
  if (std::exchange(process.is_refused, true)) return;
  events_.push(
      {{},
       Noted{fmt::format(
                 "process {} began a set-user-ID, file-capability or unreadable program, from which the kernel "
                 "removes perf events; attach to it with sudo once it runs, or record a copy without those rights",
                 number(pid)),
             Noted::Kind::Obstacle}});
}

CpuUsed TaskClocks::take_use(bool counts) {
  std::map<Pid, std::vector<CpuUsed::OfThread>> threads;
  const std::unordered_map<Tid, Nanoseconds> before = std::exchange(thread_clocks_, {});
  for (const auto& [pid, tid] : tasks_.threads()) {
    const Nanoseconds last = before.contains(tid) ? before.at(tid) : Nanoseconds{};
    const Nanoseconds clock = thread_clocks_[tid] = read_thread_(pid, tid).value_or(last);
    if (counts && clock > last) threads[pid].push_back({tid, clock - last});
  }

  CpuUsed used{.other_processes = std::exchange(of_unread_children_, {})};
  Nanoseconds all = used.other_processes.total();
  for (const auto& [pid, time] : std::exchange(gains_, {})) {
    used.processes.push_back({pid, time, std::move(threads[pid])});
    all += time.total();
  }
  if (tasks_.take_was_throttled()) out_of_sight_[UnseenCause::Throttled] += all;
  for (const auto& [cause, time] : std::exchange(out_of_sight_, {})) used.out_of_sight.emplace_back(cause, time);
  return used;
}

}  // namespace prof
