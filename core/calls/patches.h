#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/calls/prober.h"
#include "core/calls/target_memory.h"

namespace prof {

class StoppedThreads;

// Redirects each function's entry, in a process's memory, to a stub that adds one to a counter and runs the
// instructions that the jump replaced. The stubs and counters need nothing of prof and are never freed. So the process
// runs on if prof dies, and a thread can still be in a stub after the entries have been restored.
//
// A function is left alone, with the reason in its reading, if its bytes in memory are not those of the file, or if a
// thread stays part of the way through them.
class Patches final : public PlacedProbes {
 public:
  struct LoadedModule {
    AddressRange image;          // in the process; the plan's addresses count from its start
    bool may_be_running = true;  // false while it is being loaded, when no thread needs to be stopped
  };
  // Told where the stubs are before any thread can enter one, so that samples in them can be recognised.
  using OnStubsMapped = std::function<void(AddressRange)>;

  // The plan must be one for patching. Throws Error if the process allows no new code, or has no room for it near the
  // module.
  Patches(std::unique_ptr<TargetMemory> target, const LoadedModule& module, const ProbePlan& plan, TimeSource& time,
          const OnStubsMapped& on_stubs_mapped);
  ~Patches() override;

  bool is_in_place() override;
  std::vector<SiteReading> take() override;

 private:
  struct Patch {
    std::size_t site_index = 0;
    std::uint64_t entry = 0;  // in the process
    std::string_view original;
    std::string jump;

    // A thread that is stopped here would resume in the middle of the jump. One at the entry itself is safe.
    AddressRange interior() const { return {entry + 1, entry + original.size()}; }
  };

  AddressRange write_stubs();
  void install(bool stops_threads, TimeSource& time);
  bool write_jumps(const StoppedThreads& threads);
  void restore();
  [[noreturn]] void fail_to(const char* action) const;

  std::unique_ptr<TargetMemory> target_;
  AddressRange image_;
  AddressRange code_;  // the plan's, in the process
  const ProbePlan& plan_;
  std::unique_ptr<SharedMemory> counters_;
  std::vector<Patch> patches_;
  std::vector<SiteReading> readings_;  // by site
};

}  // namespace prof
