#include "platform/doctor.h"

#include "core/base/error.h"
#include "platform/known_work.h"
#include "platform/make_sampler.h"
#include "platform/probe_tools.h"

namespace prof::platform {

using namespace std::chrono_literals;

TrialRun sample_busy_child(const std::string& own_program, SamplerOptions::Method method) {
  EventQueue events;
  const SamplingBackend backend = make_sampler({.method = method}, events);
  const std::unique_ptr<LaunchedCommand> child = make_launcher(events)->launch(
      {own_program, busy_helper}, [&](Pid pid) { backend.tracker->prepare_for_command(pid); });
  backend.tracker->follow_command(*child);
  while (!child->has_exited()) backend.sampler->advance(Clock::now() + 10ms);
  backend.sampler->stop();
  child->wait(1s);

  TrialRun run;
  backend.sampler->describe(run.info);
  while (const std::optional<Event> event = events.pop(0ms)) {
    if (const ThreadSnapshot* snapshot = snapshot_in(*event); snapshot && !snapshot->stack.empty()) ++run.samples;
  }
  if (run.samples == 0)
    throw Error("it started, but gave no sample with a stack", "a sandbox or security software may be in the way");
  return run;
}

std::string try_probes() {
  EventQueue events;
  const auto plan_nothing = [](const LoadedCode&, const std::map<std::string, stubs::Routine>&) { return ProbePlan{}; };
  const ProbeTools tools = make_probe_tools({ProbeTechnique::Patch, false, plan_nothing}, events);
  // Holding a command takes the same rights as patching it.
  tools.watcher->listen({[](const std::string&) { return false; }, [](Pid) {}});
  const std::unique_ptr<LaunchedCommand> child =
      make_launcher(events)->launch({own_program(), busy_helper}, [&](Pid pid) { tools.watcher->hold_command(pid); });
  tools.watcher->release();
  child->terminate();
  child->wait(1s);
  return "each counted call would cost about " + std::to_string(tools.prober->cost_ns()) + " ns";
}

int keep_busy() {
  for (const Clock::time_point end = Clock::now() + 300ms; Clock::now() < end;) {
  }
  return 0;
}

}  // namespace prof::platform
