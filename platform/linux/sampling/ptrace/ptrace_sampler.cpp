#include "platform/linux/sampling/ptrace/ptrace_sampler.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "platform/linux/processes/invoking_user.h"
#include "platform/linux/sampling/attach_errors.h"

namespace prof::platform {

using namespace std::chrono_literals;

PtraceSampler::PtraceSampler(const SamplerOptions& options, EventQueue& events)
    : options_(options),
      events_(events),
      period_(std::max<Nanoseconds>(Nanoseconds(1s) / options.rate_hz, 100us)),
      started_ticks_(read_status(static_cast<Pid>(getpid())).value_or(TaskStatus{}).start_ticks) {
  if (options.wall) waits_.emplace(options.rate_hz, events);
  if (!ThreadProbe(static_cast<Pid>(getpid()), static_cast<Tid>(getpid())).activity()) {
    throw Error("the ptrace sampler needs /proc/PID/schedstat, which this kernel lacks",
                "`prof doctor` shows what works on this machine");
  }
}

void PtraceSampler::describe(RecordingInfo& info) const {
  info.system = System::Linux;
  info.sampler = "ptrace";
}

// A stop would interrupt a thread that is blocked, so this asks for something that takes the same permission.
void PtraceSampler::check_traceable(Pid pid) {
  const std::string tracer = read_status_field(pid, "TracerPid");
  if (tracer != "0" && !tracer.empty()) throw attach_refusal(pid, "ptrace", EPERM);
  if (!read_file(proc_path(pid, "syscall")) && (errno == EPERM || errno == EACCES))
    throw attach_refusal(pid, "ptrace", errno);
  // A seccomp filter refuses the call itself; otherwise no process has this ID.
  if (const int reason = stopper_.request(Pid{}, Tid{0x7fffffff}); reason != ESRCH)
    throw attach_refusal(pid, "ptrace", reason);
}

LaunchedCommand& PtraceSampler::launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) {
  if (hold)
    throw Error("calls cannot be counted in a command that the ptrace sampler launches",
                "use the perf sampler, or attach with -p");
  command_.emplace(command, [&](Pid pid) { check_traceable(pid); });
  const Pid pid = command_->pid();
  stopper_.spare(pid);
  processes_.try_emplace(pid, pid, !options_.paused, files_, events_);
  system_time_.watch(pid, true);
  if (sudo_user()) events_.push({{}, Noted{runs_as_root}});
  return *command_;
}

void PtraceSampler::attach(Pid pid) {
  if (processes_.contains(pid)) return;
  check_attachable(pid);
  check_traceable(pid);
  processes_.try_emplace(pid, pid, false, files_, events_);
  system_time_.watch(pid, false);
}

bool PtraceSampler::is_attached(Pid pid) {
  return command_ && command_->pid() == pid ? !command_->has_exited() : processes_.contains(pid);
}

void PtraceSampler::set_paused(bool paused) {
  if (paused == options_.paused) return;
  if (waits_) waits_->forget([&](Event event) { hold_sample(std::move(event)); });
  refresh(true);
  options_.paused = paused;
  for (auto& entry : processes_) entry.second.restart();
}

void PtraceSampler::hold_sample(Event event) {
  const auto process = processes_.find(std::get<ThreadSampled>(event.what).pid);
  if (process == processes_.end()) {
    events_.push(std::move(event));
  } else {
    process->second.hold(std::move(event));
  }
}

void PtraceSampler::advance(Clock::time_point until) {
  // Timers are otherwise up to 50 µs late. It is set here, so that a launched command does not inherit it.
  if (next_tick_ == Clock::time_point{}) prctl(PR_SET_TIMERSLACK, 1000);
  stopper_.serve_until(options_.paused ? until : std::min(until, next_tick_),
                       [&](Tid tid, const Registers& registers, bool in_call) {
                         for (auto& entry : processes_) {
                           if (options_.paused || entry.second.sample(tid, registers, in_call)) return;
                         }
                       });
  // A thread that has stopped waits for prof, so the chores come before the next requests.
  refresh(false);
  if (!options_.paused && Clock::now() >= next_tick_) tick();
}

void PtraceSampler::tick() {
  if (waits_ && Clock::now() >= waits_->next_tick()) {
    std::vector<std::pair<Pid, Tid>> threads;
    for (const auto& [pid, process] : processes_) {
      for (const Tid tid : process.threads()) threads.emplace_back(pid, tid);
    }
    waits_->tick(threads, [&](Event event) { hold_sample(std::move(event)); });
  }
  next_tick_ = std::max(next_tick_ + period_, Clock::now() + period_ / 2);
  for (auto& [pid, process] : processes_) {
    if (const int reason = process.tick(stopper_)) {
      events_.push(
          {{},
           Noted{fmt::format(
               "process {} could not always be stopped ({}): it was traced by another, or had raised its privileges",
               number(pid), std::strerror(reason))}});
    }
  }
}

void PtraceSampler::refresh(bool is_forced) {
  std::vector<Pid> children;
  for (auto& entry : processes_) std::ranges::copy(entry.second.refresh(is_forced), std::back_inserter(children));
  std::erase_if(processes_, [&](const auto& entry) {
    if (entry.second.has_ended()) used_by_ended_ += entry.second.used();
    return entry.second.has_ended();
  });
  for (const Pid child : children) {
    const std::optional<TaskStatus> status =
        processes_.contains(child) || static_cast<pid_t>(child) == getpid() ? std::nullopt : read_status(child);
    if (status && !status->has_ended() && status->start_ticks >= started_ticks_)
      processes_.try_emplace(child, child, !options_.paused, files_, events_);
  }
  if (!is_forced && Clock::now() < next_clock_reading_) return;
  Nanoseconds used = used_by_ended_;
  for (const auto& entry : processes_) used += entry.second.used();
  const Nanoseconds system = std::min(system_time_.read(!options_.paused), used);
  events_.push({Clock::now(), CpuClockRead{{used - system, system}}});
  next_clock_reading_ = Clock::now() + 250ms;
}

void PtraceSampler::stop() {
  stopper_.release_all();
  set_paused(true);
}

}  // namespace prof::platform
