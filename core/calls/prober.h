#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/calls/probe_plan.h"
#include "core/calls/probes.h"
#include "core/profile/ids.h"

namespace prof {

// A module in a process.
struct LoadedCode {
  std::string path;           // as the process knows it
  std::string readable_path;  // where prof can read it
  std::uint64_t key = 0;      // while it is the same, probes that were placed still hold: an inode, or an image's base
  std::uint64_t version = 0;  // tells the builds at one path apart
};

// One plan's probes in one process. Destroying it removes them.
class PlacedProbes {
 public:
  virtual ~PlacedProbes() = default;

  // False once the module has been unloaded in a way that takes the probes with it.
  virtual bool is_in_place() { return true; }
  // Empties the probes' buffers. It is called every few milliseconds, and counts stay exact if it is not.
  virtual void drain() {}
  // Removes them, and gives a reading for each of the plan's sites. It works after the process has ended too.
  virtual std::vector<SiteReading> take() = 0;
};

// One way of placing probes on one system. Making one throws Error if the user may not have them.
class Prober {
 public:
  // Called, on any thread, while a held process has just mapped a module. It returns whether that one was wanted.
  using OnLoad = std::function<bool(Pid, const LoadedCode&)>;

  virtual ~Prober() = default;

  // The kind of plan that place() takes.
  virtual ProbeTechnique technique() const = 0;

  // Stops a launched command, which must not have begun, whenever it loads a module and before that module's code
  // runs. It uses only means that the system undoes when prof dies.
  virtual void hold_at_loads(Pid pid, OnLoad on_load) = 0;
  // Ends that. Once this has returned, `on_load` is not running and will not be called again.
  virtual void release() = 0;

  // Empty if the process has ended.
  virtual std::vector<LoadedCode> loaded(Pid pid) = 0;
  // The plan must outlive the result. Throws Error if no probe can be placed.
  virtual std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) = 0;

  virtual bool times_calls() const { return false; }
  // What a probe adds to each call, and the part of that which falls inside a measured latency.
  virtual std::uint64_t cost_ns() const = 0;
  virtual std::uint64_t bias_ns() const { return 0; }
};

}  // namespace prof
