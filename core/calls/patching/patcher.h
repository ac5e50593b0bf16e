#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/base/clock.h"
#include "core/calls/patching/local_stubs.h"
#include "core/calls/patching/target_memory.h"
#include "core/calls/prober.h"

namespace prof {

// Counts and times calls by jumps to stubs, which a plan's hooks describe.
//
// A function is left alone, with the reason in its reading, if its bytes in memory are not those of the file, or if a
// thread stays part of the way through them. A process keeps one set of stubs and tables for each build of a module,
// however often it loads that.
class Patcher final : public Prober {
 public:
  struct System {
    // Throws Error, with the reason, if that process cannot be patched.
    std::function<std::unique_ptr<TargetMemory>(Pid)> open;
    // Told where stubs are before any thread can enter one, so that samples in them can be recognised.
    std::function<void(Pid, AddressRange)> on_stubs_mapped = [](Pid, AddressRange) {};
    Pid own_pid{};
    unsigned cpus = 1;
  };

  Patcher(System system, TickClock clock, StubCosts costs, bool times_calls, TimeSource& time);
  ~Patcher() override;

  ProbeTechnique technique() const override { return ProbeTechnique::Patch; }
  std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override;
  std::unique_ptr<PlacedProbes> adopt(Pid pid, const LoadedCode& code) override;
  void forget_ended() override;

  bool times_calls() const override { return times_calls_; }
  std::uint64_t cost_ns() const override;
  std::uint64_t bias_ns() const override;

 private:
  struct Counters;
  class Patches;

  std::shared_ptr<Counters> reuse(Pid pid, const ProbePlan& plan, std::uint64_t load_bias);
  std::shared_ptr<Counters> make_counters(Pid pid, const LoadedCode& code, const ProbePlan& plan);

  System system_;
  TickClock clock_;
  StubCosts costs_;
  bool times_calls_;
  TimeSource& time_;
  std::vector<std::shared_ptr<Counters>> counters_;
};

}  // namespace prof
