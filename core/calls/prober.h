#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/calls/load_watcher.h"
#include "core/calls/probe_plan.h"
#include "core/calls/probes.h"

namespace prof {

// One plan's probes in one process. Destroying it removes them.
class PlacedProbes {
 public:
  virtual ~PlacedProbes() = default;

  // Whether they are on the module's file, so that they outlast its unloading, and count its next load too.
  virtual bool covers_every_load() const { return false; }
  // False once the module has been unloaded in a way that takes the probes with it.
  virtual bool is_in_place() { return true; }
  // Whether a forked child has copies of them that add to the same counts.
  virtual bool is_used_by_forks() { return false; }
  // An address that is ProbeCode in every such child.
  virtual std::optional<std::uint64_t> inheritable_code() const { return std::nullopt; }

  // Empties the probes' buffers. It is called every few milliseconds, and counts stay exact if it is not.
  virtual void drain() {}
  // Takes them out of this process, ahead of take().
  virtual void remove() {}
  // Removes them, and gives a reading for each of the plan's sites. It works after the process has ended too.
  virtual std::vector<SiteReading> take() = 0;
};

// For a plan in which every site is skipped.
class NoProbes final : public PlacedProbes {
 public:
  explicit NoProbes(const ProbePlan& plan) : sites_(plan.sites.size()) {}

  bool covers_every_load() const override { return true; }
  std::vector<SiteReading> take() override { return std::vector<SiteReading>(sites_); }

 private:
  std::size_t sites_;
};

// One way of placing probes on one system. Making one throws Error if the user may not have them.
// It must outlive the probes that it places.
class Prober {
 public:
  virtual ~Prober() = default;

  // The kind of plan that place() takes.
  virtual ProbeTechnique technique() const = 0;

  // The plan must outlive this object. Throws Error if no probe can be placed; its kind is StillStarting if that will
  // change in a moment.
  virtual std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) = 0;
  // The probes that a forked child has from its parent. Null if it has none.
  virtual std::unique_ptr<PlacedProbes> adopt(Pid /*pid*/, const LoadedCode& /*code*/) { return nullptr; }
  // Frees what it kept for processes that have ended.
  virtual void forget_ended() {}

  virtual bool times_calls() const { return false; }
  // What a probe adds to each call, and the part of that which falls inside a measured latency.
  virtual std::uint64_t cost_ns() const = 0;
  virtual std::uint64_t bias_ns() const { return 0; }
};

}  // namespace prof
