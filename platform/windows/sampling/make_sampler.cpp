#include "platform/make_sampler.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/record/polling/polling_sampler.h"
#include "core/record/polling/system_traits.h"
#include "platform/windows/processes/security.h"
#include "platform/windows/sampling/windows_process.h"

namespace prof::platform {
namespace {

Handle make_timer() {
  constexpr DWORD high_resolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, since Windows 10 1803
  Handle timer(CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  return timer ? std::move(timer) : Handle(CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS));
}

// Windows' processes for the polling sampler. It needs no driver, and is no debugger.
class WindowsTarget final : public PolledTarget {
 public:
  WindowsTarget() {
    enable_debug_privilege();
    // A thread stays suspended for as long as this one is kept from the CPU.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
  }

  const PollingTraits& traits() const override { return traits_; }

  std::unique_ptr<PolledProcess> open(Pid pid, Relation /*relation*/) override {
    if (number(pid) == GetCurrentProcessId()) throw Error("prof cannot sample itself", "attach another prof to it");
    auto process = std::make_unique<WindowsProcess>(pid, context_, files_);
    if (process->has_ended()) {
      throw Error(fmt::format("no such process: {}", number(pid)), "it has ended; `prof ps` lists those that run",
                  ErrorKind::NoSuchProcess);
    }
    return process;
  }

  // Each stop is over when SuspendableThread::stop returns, so there are none to give here.
  std::vector<Stop> wait_until(TimePoint time) override {
    // In units of 100 ns, and negative for a time from now.
    const LARGE_INTEGER due{.QuadPart = -Nanoseconds(time - Clock::now()).count() / 100};
    if (due.QuadPart < 0 && SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE))
      WaitForSingleObject(timer_.get(), INFINITE);
    return {};
  }

  void release() override { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_NORMAL); }

 private:
  const PollingTraits traits_ = windows_traits();
  SamplingContext context_;
  ImageFiles files_;
  Handle timer_ = make_timer();
};

}  // namespace

SamplingBackend make_sampler(const SamplerOptions& options, EventQueue& events) {
  if (options.method != SamplerOptions::Method::Auto)
    throw Error("Windows has only one sampler", "leave out --sampler", ErrorKind::Usage);
  return make_polling_sampler(std::make_unique<WindowsTarget>(), options, real_time(), events);
}

}  // namespace prof::platform
