#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/profile/profile.h"

// What happens on a SimulatedMachine. Times count from the machine's start, and places are written "module!function".
namespace prof::test {

struct Step {
  enum class Kind {
    Run,       // in user code, until it has had this much CPU time
    InKernel,  // likewise, in one system call
    Wait,      // blocked for this long, in a call that does nothing but wait
    ReadPipe,  // blocked for this long, in a call that could as well be busy
    Ready,     // runnable for this long while other programs have every CPU
  };

  Kind kind{};
  std::string place;
  Nanoseconds length{};
  bool starts_at_tick = false;  // its length counts from the next step of the system's clock

  bool needs_cpu() const { return kind == Kind::Run || kind == Kind::InKernel; }
  bool is_blocked() const { return kind == Kind::Wait || kind == Kind::ReadPipe; }
};

inline Step runs(std::string place, Nanoseconds length) { return {Step::Kind::Run, std::move(place), length}; }
inline Step in_kernel(std::string place, Nanoseconds length) {
  return {Step::Kind::InKernel, std::move(place), length};
}
inline Step waits(std::string place, Nanoseconds length) { return {Step::Kind::Wait, std::move(place), length}; }
// As a sleep on Windows, which ends with a clock interrupt.
inline Step waits_for_tick(std::string place, Nanoseconds phase) {
  return {Step::Kind::Wait, std::move(place), phase, true};
}
inline Step reads_pipe(std::string place, Nanoseconds length) {
  return {Step::Kind::ReadPipe, std::move(place), length};
}
inline Step is_ready(std::string place, Nanoseconds length) { return {Step::Kind::Ready, std::move(place), length}; }

inline constexpr Nanoseconds forever = std::chrono::hours(1000);

struct ThreadScript {
  std::vector<Step> steps;
  int rounds = 1;  // how often it goes through them before it ends
  Nanoseconds start{};
  std::string name;
};

struct ModuleScript {
  std::string name;
  std::uint64_t base = 0;
  Nanoseconds load{};
  Nanoseconds unload = forever;
};

// A process ends with its last thread. Its program is the module with its own name. That, and any other module that
// its steps name and `modules` does not, is loaded for all its life.
struct ProcessScript {
  Pid pid{};
  std::string name = "host";
  std::vector<ThreadScript> threads;  // their IDs are the process's, plus 0, 1 and so on
  std::vector<ModuleScript> modules;
  std::optional<Pid> parent;
  Nanoseconds start{};

  Nanoseconds starting_for{};  // opening it fails for this long, as it does under Wine
  bool is_denied = false;      // or for good
  bool leaves_job = false;
  int exit_status = 0;
};

// How a system counts and stops threads. The named ones below behave as the real systems were measured or are
// documented to, and tell the sampler nothing more than those do.
struct SystemModel {
  enum class CpuClock {
    LagsWhileRunning,  // exact, but brought up to date only at each step and when the thread leaves its CPU
    RoundedDown,       // to whole steps
    ChargedAtSteps,    // a whole step goes to whichever thread is running at that instant
  };

  std::string name;
  System system = System::Linux;  // Linux stops threads when they next run,. Windows waits for that
  CpuClock cpu_clock{};
  Nanoseconds clock_step{};
  bool counts_cycles = false;
  bool tells_state = false;
  Nanoseconds stop_length{};
  Nanoseconds cpu_per_stop{};    // on average. A stop runs on the thread itself, even on a blocked one
  Nanoseconds reading_cost{};    // for prof, of a thread's clocks
  Nanoseconds timer_lateness{};  // the most by which a sleep overruns
  // The most by which a target's running thread holds prof up, after a sleep or before a stop, as it does where the
  // scheduler keeps the two on one CPU. It ends when no thread runs.
  Nanoseconds longest_hold_up{};
  int cpus = 2;  // for the targets; prof has one of its own, though Windows' states show it taking one of these when
                 // all are busy
};

SystemModel linux_model();
SystemModel windows_model(bool counts_cycles = true, bool tells_state = true);
SystemModel wine_model();

}  // namespace prof::test
