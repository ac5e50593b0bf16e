#pragma once

#include <string>
#include <vector>

#include "core/calls/probes.h"
#include "core/record/event_queue.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/suspension.h"

namespace prof::platform {

// Redirects each function's entry, in a process's memory, to a stub that adds one to a counter and runs the
// instructions that the jump replaced. The stubs and counters need nothing of prof and are never freed, so the process
// runs on if prof dies, and a thread can still be in one after the entries have been restored.
class Patches final : public PlacedProbes {
 public:
  // Throws Error if the process allows no new code, or there is no room for it near the module.
  Patches(Pid pid, std::uint64_t base, const ProbePlan& plan, bool may_be_running, Suspender& suspender,
          EventQueue& events);
  ~Patches() override;

  bool is_in_place() override;
  std::vector<SiteReading> take() override;

 private:
  void map_counters();
  std::uint64_t allocate_stubs(std::size_t size) const;
  std::string stub_of(std::size_t site, std::uint64_t address) const;
  // With every thread stopped, calls change(code, rips) on a copy of the module's code, and writes that back if it says
  // so.
  template <class Change>
  bool rewrite(bool stops_threads, const Change& change);
  void restore();

  RemoteProcess process_;
  std::uint64_t base_;
  const ProbePlan& plan_;
  Suspender& suspender_;
  const std::uint64_t* counters_ = nullptr;  // in memory that both processes map, so that they outlive the target
  std::uint64_t remote_counters_ = 0;
  std::vector<std::string> jumps_;  // by site; empty where there is none
  std::vector<SiteReading> readings_;
};

}  // namespace prof::platform
