#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "core/record/live/live_names.h"

namespace prof {

// The last few seconds of a recording that goes on, in place of a file. Older samples are dropped with their stacks and
// threads, so its size depends on the rate of samples and not on how long it has run. The consumer's thread adds to it,
// and any other may take a snapshot.
class LiveWindow {
 public:
  // The names must outlive it.
  LiveWindow(Nanoseconds length, LiveNames& names) : length_(length), names_(names) {}

  // Takes the profile's samples and ready times, which the caller should then drop. Its modules are only ever added to;
  // its other tables may be renumbered between calls. `now` counts from the start of sampling.
  void add(const Profile& profile, Nanoseconds now, const std::function<std::map<ModuleId, HeldFiles>()>& held_files);
  // The names that the recorder itself has found: a runtime's, and those of JIT code.
  void set_runtime_names(const std::map<ModuleId, ModuleSymbols>& symbols);

  struct Snapshot {
    Profile profile;
    Nanoseconds from{};  // the times that it covers
    Nanoseconds to{};
    double unnamed_share = 0;  // of its samples, those whose innermost address has not been looked up yet
  };
  Snapshot snapshot() const;

 private:
  // The samples of one call to add(), with tables of their own. Frames have the recorder's module IDs.
  struct Slice {
    Profile profile;
    Nanoseconds from{};
    Nanoseconds to{};
    std::uint64_t lost_samples = 0;
  };
  // Each part is replaced whole, so that a snapshot needs the lock only to copy this.
  struct Contents {
    std::deque<std::shared_ptr<const Slice>> slices;
    std::shared_ptr<const Table<ModuleId, Module>> modules = std::make_shared<Table<ModuleId, Module>>();
    std::shared_ptr<const std::map<ModuleId, ModuleSymbols>> runtime_names;
  };

  Nanoseconds length_;
  LiveNames& names_;
  mutable std::mutex mutex_;
  Contents contents_;
  Nanoseconds last_added_{};
  std::uint64_t lost_samples_ = 0;
};

}  // namespace prof
