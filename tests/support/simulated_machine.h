#pragma once

#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/record/descendants.h"
#include "core/record/launcher.h"
#include "core/record/polling/polled_target.h"
#include "core/record/process_directory.h"
#include "core/record/unwinder.h"
#include "tests/support/manual_time.h"
#include "tests/support/simulated_scheduler.h"

namespace prof::test {

// A machine that runs scripts, and shows them to prof through the interfaces that the real systems implement. Time
// passes only while prof sleeps or waits for a stop, and a run is the same every time. Stacks have one frame.
// Only now() may be called from a second thread, and the machine must outlive all that it makes.
class SimulatedMachine final : public TimeSource {
 public:
  SimulatedMachine(SystemModel model, std::vector<ProcessScript> processes);

  TimePoint now() const override { return time_.now(); }
  void sleep_until(TimePoint time) override { run_until(time); }
  Nanoseconds uptime() const { return now() - start_; }

  std::unique_ptr<PolledTarget> make_target();
  std::unique_ptr<ProcessDirectory> make_directory();
  std::vector<Descendant> list_descendants(Pid pid);
  // The program must be the name of a process's script, whose threads are taken to start then.
  std::unique_ptr<Launcher> make_launcher();
  static std::unique_ptr<Unwinder> make_unwinder();

  // A profile's time by place, to compare with the truth. Code in no module is at "[unknown]", and unseen time at
  // "[unseen]".
  TimeByPlace time_by_place(const Profile& profile, MetricId metric) const;
  SimulatedScheduler& scheduler() { return scheduler_; }

  // What prof has done to it.
  struct Counts {
    int stops = 0;
    int stops_of_blocked_threads = 0;
    int clock_readings = 0;
    int releases = 0;
  };
  Counts counts;

  // The rest is for the objects that it makes.
  const SystemModel& model() const { return model_; }
  const std::vector<ProcessScript>& scripts() const { return scripts_; }
  const ProcessScript* script_of(Pid pid) const;
  bool has_started(const ProcessScript& process) const { return uptime() >= process.start; }
  bool has_ended(Pid pid);
  std::vector<Pid> live_children_of(Pid pid);
  std::vector<ModuleScript> loaded_modules(const ProcessScript& process) const;
  std::uint64_t address_of(Pid pid, const std::string& place) const;
  void run_until(TimePoint time, const std::function<bool()>& is_done = {});
  Nanoseconds random_up_to(Nanoseconds most) { return Nanoseconds(random_() % (most.count() + 1)); }

  static constexpr std::uint64_t module_size = 0x10000;
  static constexpr std::uint64_t function_size = 0x100;

 private:
  void add_places(ProcessScript& process);

  SystemModel model_;
  std::vector<ProcessScript> scripts_;
  std::vector<std::string> functions_;  // each is at the same offset in whichever module has it
  ManualTime time_;
  TimePoint start_ = time_.now();
  SimulatedScheduler scheduler_;
  std::mt19937 random_{1};
};

}  // namespace prof::test
