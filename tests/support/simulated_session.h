#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "core/record/session.h"
#include "tests/support/scripted_input.h"
#include "tests/support/simulated_machine.h"

namespace prof::test {

// A whole recording on a SimulatedMachine: the real Session, polling sampler, recorder and writer, and a file in
// memory. Set it up, call run() once, and then look at what happened.
struct SimulatedSession {
  SimulatedSession(SystemModel model, std::vector<ProcessScript> processes)
      : machine(std::move(model), std::move(processes)) {}

  // Returns or throws as Session::run does.
  int run(const RecordPlan& plan);

  // Reads the file.
  Profile profile() const;
  TimeByPlace running() const { return machine.time_by_place(profile(), running_time); }
  TimeByPlace waiting() const { return machine.time_by_place(profile(), waiting_time); }

  SimulatedMachine machine;
  std::vector<ScriptedInput::Action> user;
  std::size_t disk_bytes = std::numeric_limits<std::size_t>::max();
  std::function<std::unique_ptr<CallCounter>(EventQueue&)> make_call_counter;
  LiveWindow* live = nullptr;  // in place of the file
  // Called before each round of sampling.
  std::function<void()> on_round;

  std::string file;
  // What the observer heard, a line each, without the calls that repeat.
  std::vector<std::string> heard;
};

}  // namespace prof::test
