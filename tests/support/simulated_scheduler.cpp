#include "tests/support/simulated_scheduler.h"

#include <algorithm>
#include <vector>

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Life = SimulatedThread::Life;

constexpr Nanoseconds time_slice = 3100us;  // out of step with every model's clock

// Whether the passing of time brings it nearer to the end of its step.
bool makes_progress(const SimulatedThread& thread) {
  return thread.is_alive() && (thread.is_on_cpu || !thread.step().needs_cpu());
}

Nanoseconds& part_for_step(const SimulatedThread& thread, CpuTime& time) {
  return thread.step().kind == Step::Kind::InKernel ? time.system : time.user;
}

}  // namespace

SimulatedThread& SimulatedScheduler::add(Pid pid, Tid tid, ThreadScript script, TimePoint birth) {
  SimulatedThread& thread = threads_.emplace_back(SimulatedThread{pid, tid, std::move(script), birth});
  begin_steps();
  assign_cpus();
  return thread;
}

void SimulatedScheduler::run_until(TimePoint until, const std::function<bool()>& is_done) {
  while (now_ < until && !(is_done && is_done())) {
    pass(std::min(until, next_change()) - now_);
    if (is_at_multiple_of(model_.clock_step)) step_clocks();
    begin_steps();
    assign_cpus();
  }
}

TimePoint SimulatedScheduler::next_change() const {
  const auto next_multiple = [&](Nanoseconds interval) { return now_ + interval - (now_ - start_) % interval; };
  TimePoint next = std::min(next_multiple(model_.clock_step), next_multiple(time_slice));
  for (const SimulatedThread& thread : threads_) {
    if (thread.life == Life::Unborn) next = std::min(next, thread.birth);
    if (makes_progress(thread)) next = std::min(next, now_ + thread.left_of_step);
  }
  return next;
}

void SimulatedScheduler::pass(Nanoseconds length) {
  now_ += length;
  for (SimulatedThread& thread : threads_) {
    if (thread.is_runnable() && !thread.is_on_cpu && !thread.is_suspended) thread.ready += length;
    if (!makes_progress(thread)) continue;
    const Step& step = thread.step();
    thread.left_of_step -= length;
    if (keeps_truth_ && step.is_blocked()) blocked_[step.place] += to_seconds(length);
    if (!thread.is_on_cpu) continue;

    if (keeps_truth_) running_[step.place] += to_seconds(length);
    thread.returning_from = nullptr;
    part_for_step(thread, thread.cpu) += length;
  }
}

void SimulatedScheduler::step_clocks() {
  for (SimulatedThread& thread : threads_) {
    if (!thread.is_on_cpu) continue;
    if (model_.cpu_clock == SystemModel::CpuClock::ChargedAtSteps)
      part_for_step(thread, thread.cpu_clock) += model_.clock_step;
    if (model_.cpu_clock == SystemModel::CpuClock::LagsWhileRunning) thread.cpu_clock = thread.cpu;
  }
}

void SimulatedScheduler::begin_steps() {
  for (SimulatedThread& thread : threads_) {
    if (thread.life == Life::Unborn && thread.birth <= now_) {
      thread.life = Life::Alive;
    } else if (thread.is_alive() && thread.left_of_step == 0ns) {
      const Step& done = thread.step();
      if (done.kind != Step::Kind::Ready) thread.returning_from = done.kind == Step::Kind::Run ? nullptr : &done;
      if (++thread.steps_done == thread.script.steps.size() * thread.script.rounds) {
        end(thread);
        continue;
      }
    } else {
      continue;
    }
    thread.left_of_step = thread.step().length;
    if (thread.step().starts_at_tick) thread.left_of_step += model_.clock_step - (now_ - start_) % model_.clock_step;
    if (!thread.step().needs_cpu()) leave_cpu(thread);
    if (!thread.is_on_cpu) thread.queued_at = now_;
  }
}

void SimulatedScheduler::assign_cpus() {
  std::vector<SimulatedThread*> running;
  std::vector<SimulatedThread*> queue;
  for (SimulatedThread& thread : threads_) {
    if (thread.is_alive() && thread.step().needs_cpu() && !thread.is_suspended)
      (thread.is_on_cpu ? running : queue).push_back(&thread);
  }
  std::ranges::stable_sort(queue, {}, &SimulatedThread::queued_at);
  std::ranges::stable_sort(running, std::greater(), &SimulatedThread::queued_at);

  std::size_t free_cpus = model_.cpus - running.size();
  for (SimulatedThread* thread : queue) {
    if (free_cpus > 0) {
      --free_cpus;
    } else if (is_at_multiple_of(time_slice) && !running.empty()) {
      leave_cpu(*running.back());
      running.back()->queued_at = now_;
      running.pop_back();
    } else {
      break;
    }
    thread->is_on_cpu = true;
    thread->ready_clock = thread->ready;
    ++thread->switches;
  }
}

bool SimulatedScheduler::would_be_displaced(const SimulatedThread& thread) const {
  return std::ranges::count_if(threads_, &SimulatedThread::is_on_cpu) == model_.cpus &&
         &*std::ranges::find_if(threads_, &SimulatedThread::is_on_cpu) == &thread;
}

void SimulatedScheduler::leave_cpu(SimulatedThread& thread) const {
  thread.is_on_cpu = false;
  if (model_.cpu_clock == SystemModel::CpuClock::LagsWhileRunning) thread.cpu_clock = thread.cpu;
}

void SimulatedScheduler::set_suspended(SimulatedThread& thread, bool is_suspended) {
  thread.is_suspended = is_suspended;
  if (is_suspended) {
    leave_cpu(thread);
  } else {
    assign_cpus();
  }
}

void SimulatedScheduler::end(SimulatedThread& thread) {
  leave_cpu(thread);
  thread.life = Life::Ended;
}

}  // namespace prof::test
