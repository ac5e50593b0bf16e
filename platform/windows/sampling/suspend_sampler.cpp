#include "platform/windows/sampling/suspend_sampler.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "platform/make_sampler.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

Handle make_timer() {
  constexpr DWORD high_resolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, since Windows 10 1803
  Handle timer(CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  return timer ? std::move(timer) : Handle(CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS));
}

}  // namespace

std::unique_ptr<Sampler> make_sampler(const SamplerOptions& options, EventQueue& events) {
  if (options.method != SamplerOptions::Method::Auto)
    throw Error("Windows has only one sampler", "leave out --sampler", ErrorKind::Usage);
  return std::make_unique<SuspendSampler>(options, events);
}

SuspendSampler::SuspendSampler(const SamplerOptions& options, EventQueue& events)
    : options_(options),
      events_(events),
      tools_(Nanoseconds(1s) / options.rate_hz, options.wall),
      timer_(make_timer()) {
  enable_debug_privilege();
  // A thread stays stopped for as long as this one is kept from the CPU.
  SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
}

void SuspendSampler::describe(RecordingInfo& info) const {
  info.system = System::Windows;
  info.sampler = "suspend";
}

void SuspendSampler::watch(Pid pid, bool is_new) {
  if (is_attached(pid)) return;
  auto process = std::make_unique<WatchedProcess>(pid, is_new && !options_.paused, tools_, files_, events_);
  if (process->has_ended())
    throw Error(fmt::format("no such process: {}", number(pid)), "it has ended; `prof ps` lists those that run");
  if (options_.paused) process->pause();
  processes_[pid] = std::move(process);
}

LaunchedCommand& SuspendSampler::launch(const std::vector<std::string>& command, const std::function<void(Pid)>& hold) {
  if (hold) SetEnvironmentVariableW(L"_NO_DEBUG_HEAP", L"1");  // which a debugged program would otherwise get
  const auto before_start = [&](const Spawned& child) {
    watch(Pid{child.pid}, true);
    if (hold) hold(Pid{child.pid});
  };
  return command_.emplace(command, before_start, hold ? DEBUG_ONLY_THIS_PROCESS : 0);
}

void SuspendSampler::attach(Pid pid) {
  if (number(pid) == GetCurrentProcessId()) throw Error("prof cannot sample itself", "attach another prof to it");
  watch(pid, false);
}

bool SuspendSampler::is_attached(Pid pid) { return processes_.contains(pid); }

void SuspendSampler::set_paused(bool paused) {
  if (std::exchange(options_.paused, paused) == paused) return;
  for (auto& entry : processes_) paused ? entry.second->pause() : entry.second->resume();
}

void SuspendSampler::sleep_until(Clock::time_point time) {
  const LARGE_INTEGER due{.QuadPart = -Nanoseconds(time - Clock::now()).count() / 100};  // negative is from now
  if (due.QuadPart < 0 && SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE))
    WaitForSingleObject(timer_.get(), INFINITE);
}

void SuspendSampler::advance(Clock::time_point until) {
  sleep_until(options_.paused ? until : std::min(until, next_tick_));
  const Clock::time_point now = Clock::now();
  if (!options_.paused && now >= next_tick_) {
    const Nanoseconds period = tools_.governor.period();
    for (auto& entry : processes_) entry.second->tick(Clock::now() + period / (8 * processes_.size()));
    // After a late tick, a thread still gets most of a period to run in.
    next_tick_ = std::max(next_tick_ + period, now + period * 4 / 5);
  }
  if (now >= next_chores_) do_chores();
}

void SuspendSampler::do_chores() {
  const Clock::time_point start = Clock::now();
  for (const Pid pid : command_ ? command_->new_descendants() : std::vector<Pid>()) {
    try {
      watch(pid, true);
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with("no such process"))
        events_.push({start, Noted{fmt::format("a child is not sampled: {}", error.what())}});
    }
  }
  std::erase_if(processes_, [&](const auto& entry) {
    if (!entry.second->has_ended()) return false;
    entry.second->finish();
    used_by_ended_ = used_by_ended_ + entry.second->used();
    return true;
  });
  if (tools_.governor.has_lowered_rate() && !std::exchange(has_told_of_rate_, true)) {
    events_.push(
        {start,
         Noted{fmt::format(
             "the rate is lowered to about {:.0f} Hz, so that no thread is stopped for more than a fifth of its time",
             1 / to_seconds(tools_.governor.period()))}});
  }
  if (start >= next_clock_reading_) read_clocks();
  next_chores_ = start + std::clamp<Nanoseconds>(25 * (Clock::now() - start), 10ms, 100ms);
}

void SuspendSampler::read_clocks() {
  CpuTime used = used_by_ended_;
  for (const auto& entry : processes_) used = used + entry.second->used();
  events_.push({Clock::now(), CpuClockRead{used}});
  next_clock_reading_ = Clock::now() + 250ms;
}

void SuspendSampler::stop() {
  for (auto& entry : processes_) entry.second->finish();
  read_clocks();
  processes_.clear();
  SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_NORMAL);
}

}  // namespace prof::platform
