#include <stdexcept>

#include "platform/make_sampler.h"
#include "tests/support/sampled_events.h"

namespace prof::test {

std::vector<Event> events_of(const Arguments& command, const SamplerOptions& options, SamplerThread thread) {
  using namespace std::chrono_literals;
  EventQueue queue;
  const SamplingBackend backend = platform::make_sampler(options, queue);
  const std::unique_ptr<LaunchedCommand> child =
      platform::make_launcher(queue)->launch(command, [&](Pid pid) { backend.tracker->prepare_for_command(pid); });
  backend.tracker->follow_command(*child);
  do {
    backend.sampler->advance(Clock::now() + 10ms);
  } while (thread == SamplerThread::Free && !child->has_exited());
  const std::optional<int> status = child->wait(1min);
  backend.sampler->stop();
  if (status != 0) throw std::runtime_error(command.front() + " failed");
  std::vector<Event> events;
  while (std::optional<Event> event = queue.pop(0ms)) events.push_back(std::move(*event));
  return events;
}

}  // namespace prof::test
