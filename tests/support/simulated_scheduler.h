#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "core/record/polling/thread_inspector.h"
#include "tests/support/machine_script.h"

namespace prof::test {

// Seconds by place.
using TimeByPlace = std::map<std::string, double>;

inline double total_of(const TimeByPlace& times) {
  double total = 0;
  for (const auto& [place, seconds] : times) total += seconds;
  return total;
}

// A scripted thread as the simulated kernel sees it.
struct SimulatedThread {
  Pid pid{};
  Tid tid{};
  ThreadScript script;
  TimePoint birth;

  enum class Life { Unborn, Alive, Ended } life = Life::Unborn;
  std::size_t steps_done = 0;
  Nanoseconds left_of_step{};
  bool is_on_cpu = false;
  bool is_suspended = false;
  TimePoint queued_at;  // when it last joined the queue for a CPU
  // Set from the end of a system call until it has run again: its registers still show it in that call.
  const Step* returning_from = nullptr;

  CpuTime cpu;        // the truth, with what stops have cost it
  CpuTime cpu_clock;  // what the system's clock says, unless that is only the truth rounded down
  Nanoseconds ready{};
  Nanoseconds ready_clock{};  // brought up to date when it gets a CPU
  std::uint64_t switches = 0;

  const Step& step() const { return script.steps[steps_done % script.steps.size()]; }
  bool is_alive() const { return life == Life::Alive; }
  bool is_runnable() const { return is_alive() && !step().is_blocked(); }
};

// Runs scripted threads on a few CPUs, in turn when there are more threads than that, and keeps their clocks as the
// model says. It goes from one change to the next, so a long script costs little.
class SimulatedScheduler {
 public:
  SimulatedScheduler(SystemModel model, TimePoint start) : model_(std::move(model)), now_(start), start_(start) {}

  SimulatedThread& add(Pid pid, Tid tid, ThreadScript script, TimePoint birth);
  std::deque<SimulatedThread>& threads() { return threads_; }

  TimePoint now() const { return now_; }
  // Returns early if `is_done` says so after some change.
  void run_until(TimePoint until, const std::function<bool()>& is_done = {});
  // Takes a thread off its CPU, or lets it have one again.
  void set_suspended(SimulatedThread& thread, bool is_suspended);
  void end(SimulatedThread& thread);

  // What the threads really did, while the truth was being kept.
  void keep_truth(bool keeps) { keeps_truth_ = keeps; }
  const TimeByPlace& time_running() const { return running_; }
  const TimeByPlace& time_blocked() const { return blocked_; }
  // Whether it is the thread that prof would take a CPU from.
  bool would_be_displaced(const SimulatedThread& thread) const;

 private:
  TimePoint next_change() const;
  void pass(Nanoseconds length);
  void begin_steps();
  void assign_cpus();
  void leave_cpu(SimulatedThread& thread) const;
  void step_clocks();
  bool is_at_multiple_of(Nanoseconds interval) const { return (now_ - start_) % interval == Nanoseconds{}; }

  SystemModel model_;
  TimePoint now_;
  TimePoint start_;
  std::deque<SimulatedThread> threads_;
  bool keeps_truth_ = true;
  TimeByPlace running_;
  TimeByPlace blocked_;
};

}  // namespace prof::test
