#include "platform/doctor.h"

#include "core/base/error.h"
#include "platform/make_prober.h"
#include "platform/make_sampler.h"

namespace prof::platform {

using namespace std::chrono_literals;

TrialRun sample_busy_child(const std::string& own_program, SamplerOptions::Method method) {
  EventQueue events;
  const std::unique_ptr<Sampler> sampler = make_sampler({.method = method}, events);
  LaunchedCommand& child = sampler->launch({own_program, busy_helper}, {});
  while (sampler->is_attached(child.pid())) sampler->advance(Clock::now() + 10ms);
  sampler->stop();
  child.wait(1s);

  TrialRun run;
  sampler->describe(run.info);
  while (const std::optional<Event> event = events.pop(0ms)) {
    const auto* sample = std::get_if<ThreadSampled>(&event->what);
    if (sample && !sample->snapshot.stack.empty()) ++run.samples;
  }
  if (run.samples == 0)
    throw Error("it started, but gave no sample with a stack", "a sandbox or security software may be in the way");
  return run;
}

std::string try_probes() {
  EventQueue events;
  return "each counted call would cost about " + std::to_string(make_prober(false, events)->cost_ns()) + " ns";
}

int keep_busy() {
  for (const Clock::time_point end = Clock::now() + 300ms; Clock::now() < end;) {
  }
  return 0;
}

}  // namespace prof::platform
