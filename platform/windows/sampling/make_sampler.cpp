#include "platform/make_sampler.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/record/polling/polling_sampler.h"
#include "core/record/polling/system_traits.h"
#include "platform/windows/processes/security.h"
#include "platform/windows/sampling/windows_process.h"

namespace prof::platform {
namespace {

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
    auto process = std::make_unique<WindowsProcess>(pid, tools_, files_, snapshot_);
    if (process->has_ended()) {
      throw Error(fmt::format("no such process: {}", number(pid)), "it has ended; `prof ps` lists those that run",
                  ErrorKind::NoSuchProcess);
    }
    return process;
  }

  std::vector<Stop> wait_until(TimePoint time) override {
    timer_.wait_until(time);
    snapshot_.forget();
    return tools_.workers.take_late_stops();
  }

  void release() override {
    tools_.workers.finish();
    snapshot_.forget();
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_NORMAL);
  }

 private:
  StopTools tools_;
  const PollingTraits traits_ = windows_traits(tools_.context->abilities.found());
  SnapshotClocks snapshot_;
  ImageFiles files_;
  Timer timer_;
};

}  // namespace

std::vector<SamplerOptions::Method> sampling_methods() { return {SamplerOptions::Method::Auto}; }

SamplingBackend make_sampler(const SamplerOptions& options, EventQueue& events) {
  if (options.method != SamplerOptions::Method::Auto)
    throw Error("Windows has only one sampler", "leave out --sampler", ErrorKind::Usage);
  if (!options.events.empty()) {
    throw Error(fmt::format("{} cannot be sampled on Windows, where events need a driver or a system trace",
                            options.events.front().name),
                "leave out -e to sample time; VTune and Windows Performance Recorder can sample events there");
  }
  return make_polling_sampler(std::make_unique<WindowsTarget>(), options, real_time(), events);
}

}  // namespace prof::platform
