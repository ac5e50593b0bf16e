#include "platform/windows/sampling/stop_workers.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_workers = 64;
constexpr Nanoseconds patience_at_end = 200ms;

}  // namespace

struct StopWorkers::Worker {
  Handle start{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
  Handle done{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
  std::atomic<bool> has_result = false;
  std::atomic<bool> is_dismissed = false;
  // From `start` until `has_result`, only the worker touches these two.
  Job job;
  std::optional<Stop> result;
  std::optional<Tid> tid;  // until the result has been taken

  void work() {
    // A thread stays suspended for as long as this one is kept from the CPU.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    std::string buffer;
    while (WaitForSingleObject(start.get(), INFINITE) == WAIT_OBJECT_0 && !is_dismissed) {
      result = std::exchange(job, {})(buffer);
      has_result = true;
      SetEvent(done.get());
    }
  }

  // Once `done` has been waited for.
  std::optional<Stop> take_result() {
    tid.reset();
    has_result = false;
    return std::exchange(result, {});
  }
};

StopWorkers::~StopWorkers() {
  for (const std::shared_ptr<Worker>& worker : workers_) {
    worker->is_dismissed = true;
    SetEvent(worker->start.get());
  }
}

StopResult StopWorkers::run(Tid tid, Job job, Nanoseconds patience) {
  auto free = std::ranges::find_if(workers_, [](const std::shared_ptr<Worker>& worker) { return !worker->tid; });
  if (free == workers_.end()) {
    if (workers_.size() == most_workers) return StopFailed{};
    free = workers_.insert(free, std::make_shared<Worker>());
    std::thread([worker = *free] { worker->work(); }).detach();
  }
  Worker& worker = **free;
  worker.tid = tid;
  worker.job = std::move(job);
  if (!timer_.signal_and_wait(worker.start.get(), worker.done.get(), patience)) return StopRequested{};
  std::optional<Stop> stop = worker.take_result();
  return stop ? StopResult(std::move(*stop)) : StopFailed{};
}

bool StopWorkers::is_pending(Tid tid) const {
  return std::ranges::any_of(workers_, [&](const std::shared_ptr<Worker>& worker) { return worker->tid == tid; });
}

std::vector<Stop> StopWorkers::take_late_stops() {
  std::vector<Stop> stops;
  for (const std::shared_ptr<Worker>& worker : workers_) {
    if (!worker->has_result) continue;
    WaitForSingleObject(worker->done.get(), INFINITE);
    if (std::optional<Stop> stop = worker->take_result()) stops.push_back(std::move(*stop));
  }
  return stops;
}

void StopWorkers::finish() {
  const auto is_at_work = [](const std::shared_ptr<Worker>& worker) { return worker->tid && !worker->has_result; };
  for (const TimePoint end = Clock::now() + patience_at_end;
       std::ranges::any_of(workers_, is_at_work) && Clock::now() < end;)
    timer_.wait_until(Clock::now() + 1ms);
}

}  // namespace prof::platform
